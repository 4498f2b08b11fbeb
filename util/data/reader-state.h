/* Shared by reader-open.c, which opens a recording, and reader.c, which goes through it. */
#pragma once

#include "util/data/joiner.h"
#include "util/data/prologue.h"
#include "util/data/reader.h"

struct record_source {
	struct stream stream;
	const uint8_t *round_start, *last_round_start;
	uint64_t time; /* that it has got to */
	bool ended;
};

struct reader {
	char *name;
	bool is_standard_input;
	struct feedback *feedback;
	struct header header;
	struct file_prologue prologue;
	VEC(struct record_source) sources;
	uint64_t total_bytes;

	struct record_queue *queue;
	const struct queue_traffic *traffic;
	uint64_t next_release; /* in bytes of records, queued and popped */
	uint64_t queued_bytes;
	bool has_rounds;
	size_t round_size;
	bool drained, finished;

	struct joiner *joiner;
	bool joining;
	struct record record;

	uint64_t samples; /* counted apart from the rest, for speed */
	struct u64_map counts;
	struct error *first_damage;
	uint64_t damaged;
};

/* Queues up to @size bytes of @source's records, and tells whether a round ended among them. */
bool reader__take_turn(struct reader *reader, struct record_source *source, size_t size);
