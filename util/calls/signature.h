/* What a function takes and returns, and where to find those values. */
#pragma once

#include "arch/convention.h"
#include "util/calls/value.h"
#include "util/dwarf/passing.h"

struct parameter {
	struct value_type type;
	struct value_place place;
	bool is_constant; /* the compiler passes nothing, since it is always @constant */
	bool is_address; /* and that is an address in the file */
	uint64_t constant;
};

/* How many of a place's pieces hold a value of @type. */
static inline size_t value_type__pieces(const struct value_type *type)
{
	return type->size > PLACE_PIECE_SIZE && type->kind != VALUE_FUNCTION ? 2 : 1;
}

/* A zeroed signature has nothing to show. */
struct signature {
	VEC(struct parameter) arguments;
	struct parameter result;
	bool has_result;
};

void signature__deinit(struct signature *signature);

/* One compiled body of a function. */
struct function_body {
	struct callee callee;
	uint64_t hook_site; /* where its call of the agent returns to */
	const uint8_t *prologue; /* the code up to there, or NULL */
	size_t prologue_size;
};

void signature__from_dwarf(struct signature *signature, const struct arch_convention *convention,
			   const struct function_body *body);

/* For the common functions of the C library. Leaves @signature alone if @name is not one. */
void signature__of_import(struct signature *signature, const struct arch_convention *convention,
			  const char *name);

/* The type that @letter stands for in those prototypes. The caller frees its enumerators. */
struct value_type value_type__of_letter(char letter);
