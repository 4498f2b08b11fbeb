/*
 * Steps that change each stack before a view counts it, in the order in which the user took them.
 * From the stack main;parse;lex;parse;hash, outermost first:
 *
 *	focus on parse		parse;lex;parse;hash	a stack without parse is dropped
 *	fold parse		main;lex;hash		its own cost goes to its callers
 *	collapse recursion	main;parse;hash		a function takes the stack back to itself
 *	drop parse's callees	main;parse		their cost becomes its own
 *
 * Keeping to own code folds every function that is not the user's.
 *
 * A stack that would be left empty keeps its innermost frame. The page takes the first three, in
 * util/export/page/tree.js.
 */
#pragma once

#include <regex.h>

#include "util/profile/call-path.h"

enum reshape_kind {
	RESHAPE_FOCUS,
	RESHAPE_FOLD,
	RESHAPE_OWN_CODE,
	RESHAPE_COLLAPSE_RECURSION,
	RESHAPE_DROP_CALLEES,
};

struct reshape_step {
	enum reshape_kind kind;
	bool of_dso; /* @name is a binary's, and not a function's */
	const char *name; /* as --dsos or --symbols takes it; borrowed */
	regex_t *pattern; /* for functions, in place of @name; or NULL */
};

struct reshape_steps VEC_MEMBERS(struct reshape_step);

/* Whether a focus or a fold is about @function. */
bool reshape_step__means(const struct reshape_step *step, const struct profile *profile,
			 const struct function *function);

/*
 * A profile's stacks after the steps. A step can take an inlined function from its frame, so here
 * each site is a frame of its own, with the site's handle.
 */
struct reshaped_stacks {
	struct frame_names names;
	struct u32_vec words; /* for each stack its depth, and then its frames */
	size_t *starts; /* by the profile's stack, where its frames are; 0 until it is added */
	struct reshaper *reshaper;
};

/* @names are of the profile's frames. All arguments are borrowed. */
struct reshaped_stacks *reshaped_stacks__new(const struct reshape_steps *steps,
					     const struct profile *profile,
					     const struct frame_names *names);
void reshaped_stacks__free(struct reshaped_stacks *reshaped);

/* Reshapes the profile's @stack, unless that has been done. Returns false if it is dropped. */
bool reshaped_stacks__add(struct reshaped_stacks *reshaped, uint32_t stack);

/* What became of @stack, which was added and not dropped. */
static inline struct stack reshaped_stacks__at(const struct reshaped_stacks *reshaped,
					       uint32_t stack)
{
	const uint32_t *frames = &reshaped->words.items[reshaped->starts[stack]];

	return stack__of(frames, frames[-1]);
}
