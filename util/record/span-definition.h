/*
 * A span is a stretch of one thread's time between two events: a function's call and its return, a
 * pair of markers, a system call. The recorder pairs the events, and makes one sample of each pair,
 * whose period is its duration. A start or an end that has no partner is a sample with no period.
 */
#pragma once

#include "util/base/vec.h"

enum span_role {
	SPAN_START,
	SPAN_START_OR_LOOP, /* the function also jumps back here */
	SPAN_END,

	/* The kernel fires two probes of one instruction in any order, so these stand for both. */
	SPAN_START_AND_END,
	SPAN_START_AND_TAIL_CALL,

	/* A function that ends in a tail call returns from somewhere else. */
	SPAN_CALLEE_RETURN, /* in the function that it jumps to, which others may call too */
	SPAN_RETURN_SITE, /* in a caller, just after the call */
	SPAN_TAIL_CALL, /* to code with no probe: the end, unless the return site has one */

	SPAN_CATCH, /* ends the calls that an exception has left */
	SPAN_SWITCH, /* from now on, the thread runs the goroutine in @task, or none */
};

/* The first arguments of every probe that is set for a span. */
struct span_fields {
	uint64_t role;
	uint64_t address; /* of the point, in its file */
	uint64_t skipped; /* the bytes from there to the probe, past instructions that take none */
	uint64_t stack_pointer;
	uint64_t caller; /* the return address, where the function has no frame */
	/*
	 * A goroutine moves between threads, and its stack moves in memory. Both 0 in other code.
	 */
	uint64_t task, stack_top;
};

/* Of an argument that is the next one again, fetched as a string in case it is one. */
#define GUESSED_TEXT_SUFFIX "__text"

struct span_event {
	char *spec; /* one tracepoint, as -e takes it */
	bool has_fields; /* if not, its role is always @role */
	enum span_role role;
	char *filter; /* for the kernel; or NULL */
	bool with_registers; /* enough of them to tell a 32-bit process */
};

struct span_definition {
	char *name;
	VEC(struct span_event) events;
	bool keeps_raw; /* its samples hold both events' own data, and not arguments as text */

	/*
	 * Calls nest, and an end belongs to the start with the same frame. Other spans do not nest.
	 */
	bool is_call;
	uint64_t caller_mask; /* the bits of a return address that are the address */
	uint8_t call_depth; /* how many bytes a call pushes */
	struct u64_vec return_sites; /* the addresses of those that have a probe */
};

struct span_definitions VEC_MEMBERS(struct span_definition);

void span_definitions__deinit(struct span_definitions *definitions);
