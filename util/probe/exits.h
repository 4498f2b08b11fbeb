/*
 * The instructions by which a function is left.
 *
 * The kernel's return probes replace the return address. That aborts a program that throws through
 * the function or moves its stack, as Go does, and it hides the callers from an unwinder. Ordinary
 * probes on the function's exits do none of that.
 */
#pragma once

#include "util/probe/image.h"

struct function_exit {
	uint64_t address;
	enum {
		EXIT_RETURN,
		EXIT_TAIL_CALL, /* a jump to another function, which returns in this one's place */
		EXIT_TAIL_BRANCH, /* the same under a condition, which a probe cannot test */
	} kind;
	uint64_t callee; /* of a tail call, if it is fixed and in the same file; else 0 */
};

struct function_exits {
	VEC(struct function_exit) list;
	bool may_lack_some; /* nothing tells its tail calls from the jumps of its switches */
	struct u64_vec calls; /* their targets; 0 for a call through a pointer */
	bool makes_tail_calls, reads_return_address;
	bool loops_to_entry; /* so a probe there can fire more than once in a call */
	uint64_t changed; /* a bit for each register that its own instructions are seen to write */
};

/* Fills a zeroed @exits for the function that starts at @entry, with its parts that lie apart. */
struct error *function_exits__find(struct function_exits *exits, struct image *image,
				   uint64_t entry);
void function_exits__deinit(struct function_exits *exits);

/*
 * Whether all the code that a call of @entry can run is in sight, and none of it recurses or looks
 * at a return address. The kernel drops the returns of calls that are nested too deeply.
 */
bool image__is_self_contained(struct image *image, uint64_t entry);

/* Whether the caller of @entry is sure to count on losing what it had in the register @number. */
bool image__changes_register(struct image *image, uint64_t entry, unsigned int number);

/* Appends where the direct calls of @entry in @image return to. */
void image__find_return_sites(struct image *image, uint64_t entry, struct u64_vec *sites);

/*
 * A Go function starts by checking its stack, and starts again after growing it or being preempted.
 * Returns the instruction after that check; for other code, @entry.
 */
uint64_t image__skip_stack_check(struct image *image, uint64_t entry);
