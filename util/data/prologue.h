/* Everything in a perf.data but its records: the file header, attrs, preamble and features. */
#pragma once

#include "util/data/header.h"
#include "util/data/stream.h"

struct file_prologue {
	bool pipe_mode; /* the header is still to come, as records */
	bool is_directory; /* more records are in data.N beside it */
	bool unfinished; /* ours, and without its features */
	bool has_damaged_feature;
	const char *trouble; /* why records may be missing at its end, or NULL */
};

/* Fills in @header, and narrows the newly opened @stream to its records. */
struct error *file_prologue__read(struct file_prologue *prologue, struct stream *stream,
				  struct header *header);
