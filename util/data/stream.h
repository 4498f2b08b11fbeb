/* The records of one file in the order in which they were written, decompressed on the way. */
#pragma once

#include <zstd.h>

#include "util/data/format.h"
#include "util/data/input.h"

enum { READ_AHEAD = 2048 };

/* A zeroed stream is closed. */
struct stream {
	struct input input;
	bool swapped;
	const char *trouble; /* why the stream ended early, or NULL */

	ZSTD_DCtx *zstd;
	ZSTD_inBuffer compressed;
	bool inflating; /* @zstd may have more to give */
	struct strbuf inflated;
	size_t inflated_at;
};

struct framed_record {
	struct perf_event_header header; /* in our byte order */
	const uint8_t *bytes; /* all of it as written, at any alignment */
	bool lasting; /* @bytes stay valid after the next call */
};

bool stream__next_slowly(struct stream *stream, struct framed_record *record);

/* False at the end. Compressed records are given too, before what they hold. */
static inline bool stream__next(struct stream *stream, struct framed_record *record)
{
	struct input *input = &stream->input;

	if (unlikely(stream->zstd || stream->swapped || !input->map ||
		     input->end - input->next <= UINT16_MAX))
		return stream__next_slowly(stream, record);
	__builtin_prefetch(input->next + READ_AHEAD); /* the CPU's own stops at each page */
	memcpy(&record->header, input->next, sizeof(record->header));
	if (unlikely(record->header.type >= TYPE_FIRST_OF_TOOLS ||
		     record->header.size < sizeof(record->header)))
		return stream__next_slowly(stream, record);
	record->bytes = input->next;
	record->lasting = true;
	input->next += record->header.size;
	return true;
}

/* Ends the stream because it has too little for what was announced. Returns false. */
bool stream__cut_short(struct stream *stream);

void stream__deinit(struct stream *stream);
