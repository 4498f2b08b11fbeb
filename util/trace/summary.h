/* Counts, errors and times of system calls, by thread. */
#pragma once

#include "util/base/column.h"
#include "util/base/hash.h"
#include "util/trace/tracer.h"

struct syscall_row {
	uint32_t tid;
	struct syscall_id id;
	uint64_t calls, errors;
	/* Of the calls that were seen whole. */
	uint64_t timed, total, least, most;
	double squares;
	struct u64_map by_error; /* how often each came */
};

struct syscall_thread {
	uint32_t tid;
	char *comm;
	uint64_t calls;
};

/* A zeroed one is empty. */
struct syscall_summary {
	VEC(struct syscall_row) rows;
	VEC(struct syscall_thread) threads;
	struct u64_map row_numbers, thread_numbers;
	uint64_t calls;
};

void syscall_summary__add(struct syscall_summary *summary, const struct syscall *call);

/* Puts the busiest thread last, as perf does, and the rows in the order of threads and of time. */
void syscall_summary__sort(struct syscall_summary *summary);
void syscall_summary__deinit(struct syscall_summary *summary);

/* For rows that are a struct syscall_row. Times are shown in milliseconds. */
void syscall_row__add_columns(struct columns *columns);
