/* The fields of `script` that describe branches and memory accesses. */
#pragma once

#include "ui/stdio/script-fields.h"
#include "util/profile/sample-context.h"

/* Appends the branches of the context's sample, once in each form that @fields has. */
void script__put_branches(struct sample_context *context, unsigned int fields, struct strbuf *out);

void script__put_data_source(uint64_t source, struct strbuf *out);
