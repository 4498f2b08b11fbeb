/*
 * Reads Python's frames with no privilege but that of a debugger.
 *
 * Each thread of a Python process gets an event of its own, which sends it SIGURG. As its tracer
 * we hear of the signal first, while the thread is stopped at the very instruction that was
 * sampled. We take the whole sample there, cancel the signal, and let the thread go on.
 *
 * The events count only in user space, so no system call is interrupted. If we are killed they go
 * with us, the kernel lets the threads go, and a signal that was on its way is one that programs
 * ignore by default.
 */
#pragma once

#include "util/record/python/reader.h"
#include "util/record/python/stopped.h"

/* The tracer has begun to sample a thread, or could not. */
struct python_thread_news {
	struct python_message head;
	uint64_t time;
	enum { PYTHON_THREAD_TRACED, PYTHON_THREAD_LEFT, PYTHON_THREAD_REFUSED } change;
	int error; /* why it was refused */
};

struct python_tracer;

/*
 * Threads will be sampled as @attr says. If that does not inherit, only @tids will be. Both are
 * copied.
 */
struct error *python_tracer__new(const struct perf_event_attr *attr, const struct u32_vec *tids,
				 struct python_tracer **result);

/* Lets all threads go. Messages can still be taken. Call it before waiting for a child. */
void python_tracer__stop(struct python_tracer *tracer);
void python_tracer__free(struct python_tracer *tracer);

/* Soon traces @pid, unless that has another @key by then; and its later threads and forks. */
void python_tracer__follow(struct python_tracer *tracer, uint32_t pid,
			   const struct python_process_key *key,
			   const struct python_process *process);

/* Swaps @messages, which are done with, for those that have come. Later walks use @salt. */
void python_tracer__take(struct python_tracer *tracer, struct python_messages *messages,
			 uint64_t salt);

/* Fails if the process has gone or is closed to us; or, with only a stack, is within an exec. */
bool python_process_key__read(struct python_process_key *key, uint32_t pid);
