/*
 * Steps that change each stack before a view counts it, in the order in which the user took them.
 * From the stack main;parse;lex;parse;hash, outermost first:
 *
 *	focus on parse		parse;lex;parse;hash	a stack without parse is dropped
 *	fold parse		main;lex;hash		its own cost goes to its callers
 *	collapse recursion	main;parse;hash		a function takes the stack back to itself
 *
 * Keeping to own code folds every function that is not the user's.
 *
 * A stack that would be left empty keeps its innermost frame. The page takes the same steps, in
 * util/export/page/tree.js.
 */
#pragma once

#include "util/profile/naming.h"

enum reshape_kind { RESHAPE_FOCUS, RESHAPE_FOLD, RESHAPE_OWN_CODE, RESHAPE_COLLAPSE_RECURSION };

struct reshape_step {
	enum reshape_kind kind;
	bool of_dso; /* @name is a binary's, and not a function's */
	const char *name; /* as --dsos or --symbols takes it; borrowed */
};

struct reshape_steps VEC_MEMBERS(struct reshape_step);

/* Whether a focus or a fold is about @function. */
bool reshape_step__means(const struct reshape_step *step, const struct profile *profile,
			 const struct function *function);

/* Takes the steps on many stacks of one profile, whose frames must have been named. */
struct reshaper;

struct reshaper *reshaper__new(const struct reshape_steps *steps, const struct profile *profile);
void reshaper__free(struct reshaper *reshaper);

/* @sites is a stack, outermost first. It is left empty if it is dropped. */
void reshaper__apply(struct reshaper *reshaper, struct u32_vec *sites);
