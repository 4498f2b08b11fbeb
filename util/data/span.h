/* What a span's sample holds in its extras. See Documentation/file-format.md. */
#pragma once

#include "util/data/extras.h"

/* Of a span's event, before the span's name. */
#define SPAN_EVENT_PREFIX "span:"

/* EXTRA_SPAN_ENDING. Recordings hold these numbers. */
enum span_ending {
	ENDING_USUAL,
	ENDING_EXCEPTION, /* it lasted until the exception was caught */
	ENDING_TAIL_CALL, /* it lasted at least until it jumped to another function */
};

/* EXTRA_SPAN_PIECES is an array of these: where and when a goroutine ran during its span. */
struct span_piece {
	uint64_t tid, start, end;
};
