/*
 * Follows a target's system calls. Each is a span between the kernel's two tracepoints for them
 * all.
 */
#pragma once

#include "util/base/parse.h"
#include "util/record/sampler.h"
#include "util/trace/names.h"

enum { SYSCALL_ARGUMENTS = 6 };

struct syscall {
	struct syscall_id id;
	uint32_t pid, tid;
	const char *comm;

	/* One that began before we looked has no start, and one that never returns has no end. */
	bool has_start, has_end;
	uint64_t time; /* of its start, if it has one and an end */
	uint64_t duration; /* 0 unless it has both */
	uint64_t arguments[SYSCALL_ARGUMENTS];
	int64_t result;
	/* The data of the call's own tracepoint, which holds copies of its strings; or empty. */
	const struct strbuf *details;
};

struct syscall_tracer_options {
	struct target_options target;
	struct sampler_options sampler;
	struct words calls; /* patterns of names, which "!" in front negates; all calls if empty */
	bool with_details;
	struct feedback *feedback;

	/* Calls come in the order of their ends. */
	void (*take)(void *context, const struct syscall *call);
	struct error *(*end_batch)(void *context);
	void *context;
};

void syscall_tracer_options__deinit(struct syscall_tracer_options *options);

/* Traces to the end. @lost counts records. @status is the one for us to exit with. */
struct error *syscall_tracer__run(struct syscall_tracer_options *options, uint64_t *lost,
				  int *status);
