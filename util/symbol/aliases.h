/*
 * Several symbols at one address. Most are *aliases*, spellings of one function, of which the one
 * that a programmer would call is shown. The others are *twins*: different functions whose code
 * came out the same, so that the compiler or linker kept one copy. Any of them may have run.
 */
#pragma once

#include "util/symbol/symtab.h"

/* Whether @a is a better name than @b for the same code. */
bool candidate__is_better(const struct candidate *a, const struct candidate *b);

/*
 * Whether @other is a function of its own beside @best. Where a binary @has_libraries in it, a weak
 * or reserved name is taken for an alias.
 */
bool candidate__is_twin(const struct candidate *other, const struct candidate *best,
			bool has_libraries);
