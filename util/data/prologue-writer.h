/* What comes before a recording's records, as bytes. All of these append to @out. */
#pragma once

#include "util/data/format.h"
#include "util/data/header.h"

/* The file header, the attrs and the preamble. @layout gets a copy of the file header. */
void file_prologue__write(const struct header *header, struct file_header *layout,
			  struct strbuf *out);

/* A pipe says the same in records. */
struct error *pipe_prologue__write(const struct header *header, struct strbuf *out);
void pipe_feature__write(uint64_t id, const struct header *header, struct strbuf *out);

/* A record of a type that the kernel does not have, unless @body is too long for one. */
void tool_record__write(struct strbuf *out, uint32_t type, const struct strbuf *body);
