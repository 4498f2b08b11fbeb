/*
 * Extras are tagged fields that our recorder adds to a sample: what the kernel does not say, such
 * as who ended a wait. They lie in the sample's AUX field, which perf passes over, and a reader
 * passes over the tags that it does not know. See Documentation/file-format.md.
 *
 *	sample__add_number(&record->sample, &state->room, EXTRA_LOCK, address);
 *	address = sample__number(&record->sample, EXTRA_LOCK, 0);
 */
#pragma once

#include "util/base/vec.h"
#include "util/data/record.h"

/* Recordings hold these numbers. Never change what one means: add another. */
enum extra_tag {
	EXTRA_WAKER_NAME = 1, /* text with its terminator, for a waker that was not recorded */
	EXTRA_WAKER = 2, /* pid << 32 | tid, and then the waker's call chain in user space */
	EXTRA_LOCK = 3, /* a number: the address of the futex that was waited for */
	EXTRA_LANGUAGE = 4, /* edits to the call chain; see language.h */
	/* Its address; for an allocation, then how many blocks it stands for. */
	EXTRA_HEAP_BLOCK = 6,
	EXTRA_HEAP_LOST_FREES = 7, /* a number */
	EXTRA_SPAN_ARGUMENTS = 8, /* text */
	EXTRA_SPAN_ENDING = 9, /* a number; see span.h, for the next too */
	EXTRA_SPAN_PIECES = 10,
	EXTRA_SPAN_RAW_START = 11, /* the tracepoint's own data; never in a recording */
	EXTRA_SPAN_START_TIME = 12, /* a number; likewise */
	EXTRA_SPAN_ABI = 13, /* PERF_SAMPLE_REGS_ABI_*; likewise */
};

/* A record has 64 KB for everything. An extra that would pass this, in bytes, is left out. */
enum { LARGEST_EXTRAS = 32 << 10 };

/* The first word of a sample's extras, which tells them from a hardware trace: "PROF", version 1 */
#define EXTRAS_MAGIC UINT64_C(0x00000001464f5250)

struct extra {
	const uint64_t *words; /* NULL if the sample has no such extra */
	uint32_t size; /* in bytes; zeros fill the last word */
};

/* The first extra with @tag. */
struct extra sample__extra(const struct sample *sample, enum extra_tag tag);

/* The first word of that extra. */
uint64_t sample__number(const struct sample *sample, enum extra_tag tag, uint64_t otherwise);

/*
 * Both move the sample's extras into @room, unless they are there already, and append one. So they
 * last until @room is used for another sample.
 */
void sample__add_extra(struct sample *sample, struct u64_vec *room, enum extra_tag tag,
		       const void *bytes, size_t size);
void sample__add_number(struct sample *sample, struct u64_vec *room, enum extra_tag tag,
			uint64_t number);
