/* Where a calling convention puts arguments and results. */
#pragma once

#include "util/base/compiler.h"

enum scalar_kind {
	SCALAR_INTEGER, /* or a pointer */
	SCALAR_FLOAT, /* or a vector */
	SCALAR_LONG_DOUBLE,
};

struct scalar {
	enum scalar_kind kind;
	uint32_t offset, size;
};

/* No convention spreads more than this over registers. */
enum { SHAPE_LARGEST_DETAILED = 64 };

/* All that a convention needs to know about a type. A zeroed shape is void. */
struct shape {
	uint64_t size;
	uint32_t alignment;
	bool is_aggregate;
	bool is_packed; /* some member is not aligned */
	bool by_reference; /* a C++ class that may not be copied bit by bit */
	bool is_in_doubt; /* compilers pass it differently, or its description leaves that open */
	/* Those in the first SHAPE_LARGEST_DETAILED bytes. The members of a union overlap. */
	struct scalar scalars[SHAPE_LARGEST_DETAILED];
	uint32_t scalar_count;
};

enum { PLACE_PIECES = 2, PLACE_PIECE_SIZE = 8 };

/* Where the first 16 bytes of a value are, at a function's entry or at its return. */
struct value_place {
	enum { PLACE_NOWHERE, PLACE_REGISTERS, PLACE_STACK } kind;
	struct {
		uint8_t reg; /* a DWARF number */
		uint8_t offset; /* within it */
	} pieces[PLACE_PIECES];
	int64_t stack_offset; /* from the canonical frame address */
};

/* What the arguments so far have used up. Starts zeroed. */
struct argument_cursor {
	uint32_t integers, floats;
	uint64_t stack;
	bool is_lost; /* one of them was in doubt, and so is the place of each later one */
};

struct arch_convention {
	/* The result comes first, since it may take an argument's register. */
	struct value_place (*place_result)(struct argument_cursor *cursor,
					   const struct shape *shape);
	struct value_place (*place_argument)(struct argument_cursor *cursor,
					     const struct shape *shape);
	bool (*is_argument_register)(unsigned int number);
	/* Where what came in an argument's register is, once the start of a function has run. */
	struct value_place (*follow_prologue)(const uint8_t *code, size_t size,
					      unsigned int number);
	/* Whether the code that a call returns to is certain to read an integer result. */
	bool (*reads_result)(const uint8_t *code, size_t size);
	uint8_t stack_pointer, frame_pointer, result_register;
};
