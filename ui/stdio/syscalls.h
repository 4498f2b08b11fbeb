/* The output of `profiler trace`, in perf's layout. */
#pragma once

#include "util/trace/signature.h"
#include "util/trace/summary.h"

/* Start with the first three members. */
struct syscall_printer {
	FILE *out;
	uint64_t origin; /* of the times that are shown; 0 for the first call's */
	bool absolute_times;
	struct syscall_signatures signatures;
	struct strbuf line;
};

void syscall_printer__print(struct syscall_printer *printer, const struct syscall *call);
void syscall_printer__deinit(struct syscall_printer *printer);

/* @summary is sorted. */
void syscall_summary__print(const struct syscall_summary *summary, bool with_errors, FILE *out);
