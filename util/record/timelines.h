/*
 * Divides each thread's life into stretches in which it was running, runnable or blocked:
 *
 *	switch out       waking        switch in     sample  sample  switch out (preempted)
 *	     |--- blocked ---|-- runnable --|--- running ---|-------|---|--- runnable ---
 *
 * A wait has the stack with which the thread left its CPU. Time on a CPU is measured by the
 *switches and shared out among the thread's samples. A stretch whose start or end was lost is left
 *out.
 */
#pragma once

#include "util/base/hash.h"
#include "util/data/record.h"

enum thread_state { THREAD_RUNNING, THREAD_RUNNABLE, THREAD_BLOCKED };

struct stretch {
	enum thread_state state;
	uint32_t pid, tid, cpu;
	uint64_t end, length;
	const struct record *stack; /* a sample, or NULL */
	bool is_first; /* the thread has never run */
	/* Of a blocked one. */
	uint64_t lock; /* or 0 */
	const struct waker *waker; /* or NULL */
};

/* Start with `{ .listener = ..., .context = ... }`. Records must come in time order. */
struct timelines {
	void (*listener)(void *context, const struct stretch *stretch);
	void *context;
	/* A thread that is forked earlier, or while this is 0, is not seen to start. */
	uint64_t start_time;
	/* The most time on a CPU between two samples; beyond it, some were missed. */
	uint64_t longest_unsampled;
	uint64_t unpaired; /* the stretches that were left out */

	VEC(struct thread_timeline) threads;
	struct u64_map by_tid;
};

/* A thread that was there at the start. Its first record may prove @state wrong. */
void timelines__add(struct timelines *timelines, uint32_t pid, uint32_t tid,
		    enum thread_state state);

/* Gives such a thread a stack, unless it has moved since. */
void timelines__locate(struct timelines *timelines, const struct record *sample);

/* A sample that was taken as its thread left a CPU, perhaps to wait for @lock. */
void timelines__hold(struct timelines *timelines, const struct record *sample, uint64_t lock);

/* A sample of a running thread, which can stand for @most nanoseconds. */
void timelines__sample(struct timelines *timelines, const struct record *sample, uint64_t most);

/* Any record but a sample. */
void timelines__follow(struct timelines *timelines, const struct record *record);

/* Ends every thread's current stretch at @time, and begins another like it. */
void timelines__cut(struct timelines *timelines, uint64_t time);

/* Frees the memory of threads that have exited. */
void timelines__trim(struct timelines *timelines);
void timelines__deinit(struct timelines *timelines);
