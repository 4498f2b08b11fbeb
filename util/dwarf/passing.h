/*
 * How a compiled function gets its arguments and gives its result.
 *
 * The calling convention says so from the types alone, but it does not always hold. The optimiser
 * changes a function whose callers it can all see, and compilers disagree over some types. What is
 * in doubt here has the place PLACE_NOWHERE.
 */
#pragma once

#include "arch/convention.h"
#include "util/dwarf/location.h"
#include "util/dwarf/type.h"
#include "util/dwarf/variable.h"

struct callee {
	struct code_point entry;
	const char *symbol;
	bool is_global; /* its symbol is; link-time optimisation makes public functions local */
};

struct passed_parameter {
	struct variable variable;
	struct type type; /* as it arrives */
	struct value_place place;
};

struct passing {
	struct value_place result;
	VEC(struct passed_parameter) parameters;
	/* Otherwise a place holds only if that parameter and those before it have locations. */
	bool has_every_argument;
	bool has_other_convention; /* such as ms_abi */
};

/* Fills a zeroed @passing. */
void passing__find(struct passing *passing, const struct callee *callee,
		   const struct arch_convention *convention);
void passing__deinit(struct passing *passing);

/* A result that no caller uses may not be computed at all. */
enum result_fate {
	RESULT_KEPT,
	RESULT_IN_DOUBT, /* this compiler would not say that it had dropped it */
	RESULT_REWRITTEN, /* the compiler says that it changed the function's signature */
};

enum result_fate callee__result_fate(const struct callee *callee);
