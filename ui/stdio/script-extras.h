/* The fields of `script` that few ask for. They are made at once, while the maps are as they were.
 */
#pragma once

#include "ui/stdio/script-fields.h"
#include "util/profile/sample-context.h"

/* Where on a sample's line they stand. */
enum extras_place { BEFORE_TIME, BEFORE_IP, BEFORE_BRANCHES, AT_END };

/* Appends those of @fields that stand at @place. */
void script__put_extras(struct sample_context *context, unsigned int fields,
			enum extras_place place, struct strbuf *out);
