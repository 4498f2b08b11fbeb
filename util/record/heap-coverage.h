/* Finds the programs whose heaps the agent sees little or nothing of, and says why, once each. */
#pragma once

#include "util/heap/channel.h"
#include "util/record/stage.h"

/* Start with the first two. */
struct heap_coverage {
	struct feedback *feedback;
	bool is_exact; /* every allocation is recorded */
	VEC(struct heap_process) processes; /* those that live */
	struct intern_table said;
	uint32_t command; /* the first process, which ends with the recording */
	uint64_t last_look, samples;
};

/* Follows forks, execs and exits. */
void heap_coverage__follow(struct heap_coverage *coverage, const struct record *record);

/* The agent has started in a process, and knows of these heap_blind_spots. */
void heap_coverage__add_process(struct heap_coverage *coverage, uint32_t pid, uint64_t blind_spots);

/* A sample of a process stood for @bytes. */
void heap_coverage__count(struct heap_coverage *coverage, uint32_t pid, uint64_t bytes);

/* Now and then, notes how much memory the processes really have. Records have come up to @time. */
void heap_coverage__look(struct heap_coverage *coverage, uint64_t time);

/* Judges the processes that are left. Returns whether any will outlive the recording. */
bool heap_coverage__finish(struct heap_coverage *coverage);

void heap_coverage__deinit(struct heap_coverage *coverage);
