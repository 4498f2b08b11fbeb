/*
 * Turns context switches into samples of time blocked. The stack that a thread has when it leaves
 * its CPU is held until it runs again, and then becomes a sample whose period is the time between.
 * A thread that was preempted was not blocked, and gives none.
 */
#pragma once

#include "util/base/hash.h"
#include "util/data/record.h"

/* A zeroed one is empty. */
struct off_cpu {
	VEC(struct sleeper) sleepers;
	struct u64_map by_tid;
	struct record sample; /* the latest result */
};

/* Holds on to a sample, with its stack unwound, that was taken as a thread left its CPU. */
void off_cpu__hold(struct off_cpu *off_cpu, const struct record *sample);

/* Follows any other record. Returns the sample that it completes, valid until the next call. */
struct record *off_cpu__follow(struct off_cpu *off_cpu, const struct record *record);

/* The sample up to @time of some thread that is still blocked, or NULL. Start @cursor at 0. */
struct record *off_cpu__settle_next(struct off_cpu *off_cpu, uint64_t time, size_t *cursor);

/* Forgets the threads that are not blocked. */
void off_cpu__trim(struct off_cpu *off_cpu);
void off_cpu__deinit(struct off_cpu *off_cpu);
