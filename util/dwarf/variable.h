/* The variables that code can see. See location.h for where their values are. */
#pragma once

#include "util/dwarf/type.h"

struct variable {
	const char *name; /* NULL for a parameter that has none */
	Dwarf_Die die; /* for type__of() and location__of() */
};

struct variables VEC_MEMBERS(struct variable);

/*
 * Appends the parameters of a function, or of an inlined instance, in the order of the source.
 * That includes `this` and those that were optimised out. Returns whether `...` follows them.
 * The return type is type__of(@function).
 */
bool variables__add_parameters(struct variables *variables, Dwarf_Die *function);

/*
 * Appends the parameters and variables that @scope itself declares, unless their names are there
 * already. Adding scopes from the innermost out to the unit therefore gives what is visible.
 * Variables that were optimised out are included.
 */
void variables__add_scope(struct variables *variables, Dwarf_Die *scope);

/* NULL if there is none. */
struct variable *variables__find(const struct variables *variables, const char *name);
