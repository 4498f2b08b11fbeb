/*
 * Puts a thread's Python frames among its native ones.
 *
 * Native frames in the interpreter come in *runs*. A run that holds the evaluator is replaced by
 * the Python frames that it was running. Any other run is a callee of foreign code, and stays:
 *
 *	PyLong_FromLong  ext_sum  [cfunction_call  evaluator  PyEval_EvalCode]  main
 *	PyLong_FromLong  ext_sum  [total  <module>]                             main
 */
#pragma once

#include "util/record/python/inbox.h"
#include "util/record/python/interpreter.h"

struct native_frame {
	enum python_role role;
	bool in_interpreter; /* in its binary, whatever the role */
	uint64_t sp; /* 0 if unknown */
};

/* A group of Python frames, and the native frame that runs it. */
struct python_group {
	uint32_t first, end; /* in the stack's frames */
	uint64_t anchor; /* an address in that native frame; 0 if unknown */
	uint32_t native; /* its index; the count of native frames if it lies beyond them */
};

/* Fill in the first three members for each sample. A zeroed one is empty. */
struct python_splice {
	VEC(struct native_frame) natives; /* in user space, innermost first */
	bool is_truncated;
	bool evaluator_starts; /* the sampled instruction is among its first */

	VEC(struct python_group) groups;
	struct language_edits edits;
};

/* Whether any native frame is the evaluator's, so that Python frames are to be expected. */
bool python_splice__expects_frames(const struct python_splice *splice);

/* Makes the edits. Fails if the two stacks do not fit together, or if @inbox lacks some code. */
bool python_splice__merge(struct python_splice *splice, const struct python_stack *stack,
			  const struct python_inbox *inbox);

/* The same for a sample with no stack: the innermost Python frame replaces the one native frame. */
bool python_splice__name_leaf(struct python_splice *splice, const struct python_stack *stack,
			      const struct python_inbox *inbox);

/* Makes edits that only mark the stack with the function @gap, outside its evaluators. */
void python_splice__mark(struct python_splice *splice, uint32_t gap);

void python_splice__deinit(struct python_splice *splice);
