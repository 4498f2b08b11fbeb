/* Pairs the starts and ends of one kind of span. */
#pragma once

#include "util/base/hash.h"
#include "util/base/strbuf.h"
#include "util/data/span.h"
#include "util/record/span-definition.h"

/* A start, while it waits for its end. */
struct open_span {
	uint32_t pid, tid;
	uint32_t input; /* the event of its record */
	uint8_t cpumode, abi;
	uint64_t time, ip;
	uint64_t depth, caller; /* which call it is; a deeper one has the greater depth */
	struct strbuf raw;
	VEC(struct span_piece) pieces; /* of a goroutine's; the last has no end while it runs */
};

/* @start is NULL for an end that had none. @end is NULL for a start that will have none. */
typedef void span_sink(void *context, const struct open_span *start, const struct record *end,
		       enum span_ending ending);

/* Start with the first three members. */
struct span_pairer {
	const struct span_definition *definition;
	span_sink *sink;
	void *context;

	struct u64_map numbers; /* of @owners: the threads and goroutines */
	VEC(struct span_owner) owners;
	struct u64_map running; /* by thread, the key of its goroutine */
};

/* Follows a sample of one of the definition's events. */
void span_pairer__take(struct span_pairer *pairer, const struct record *record,
		       const struct span_fields *fields);

/* Gives up on the open spans of a thread, or of all. */
void span_pairer__drop_thread(struct span_pairer *pairer, uint32_t tid);
void span_pairer__drop_all(struct span_pairer *pairer);

/* Forgets the threads that have no open span. */
void span_pairer__trim(struct span_pairer *pairer);
void span_pairer__deinit(struct span_pairer *pairer);
