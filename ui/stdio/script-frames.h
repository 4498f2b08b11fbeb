/* The text of one frame in `script`: its function, binary and source line. */
#pragma once

#include "ui/stdio/script-fields.h"
#include "util/base/parse.h"
#include "util/profile/naming.h"

/* Not a field: for a stack copy, perf gives a caller's address as that of its call. */
#define UNWOUND (1U << 31)
#define PLACE_FIELDS (FIELD_SYM | FIELD_SYMOFF | FIELD_DSO | FIELD_DSOFF | FIELD_SRCLINE | UNWOUND)

/* What follows a frame's address. With inlines it is several lines, with a tab between them. */
struct frame_text {
	const char *text;
	uint32_t length;
	uint32_t fields; /* for which it was made */
	bool has_inlines, steps_back;
	bool is_line; /* its address is a line, as in Python */
	bool ends_stack;
};

struct frame_writer {
	struct profile *profile;
	const struct naming *naming;
	const struct words *last_functions; /* their callers are left out */
	struct arena texts;
	struct strbuf scratch;
};

/* The text lives as long as @writer. */
struct frame_text frame_writer__describe(struct frame_writer *writer, uint32_t frame,
					 unsigned int fields);

void frame_writer__deinit(struct frame_writer *writer);
