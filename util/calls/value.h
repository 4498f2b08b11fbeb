/* Arguments and results as a recording holds them, and as text. */
#pragma once

#include "util/calls/format.h"
#include "util/dwarf/type.h"

struct value_type {
	enum value_kind kind;
	uint8_t size; /* in the recording; 0 for a string */
	const char *name; /* of an opaque type */
	struct enumerators enumerators;
};

enum { FUNCTION_VALUE_SIZE = sizeof(uint64_t) + sizeof(uint32_t) };

/* Whether values of @kind can have @size. */
bool value_kind__allows(unsigned int kind, unsigned int size);

/* The size of the value at @bytes, which may be more than the @available. */
static inline size_t value__size(const struct value_type *type, const uint8_t *bytes,
				 size_t available)
{
	if (type->kind != VALUE_STRING)
		return type->size;
	if (!available)
		return 1;
	return 1 + (*bytes == STRING_UNREADABLE ? sizeof(uint64_t) : *bytes % STRING_CUT);
}

/* The number of the function that a VALUE_FUNCTION points to. */
uint32_t value__function(const uint8_t *bytes);

/* Appends printable text. A function pointer comes out as its address. */
void value__format(const struct value_type *type, const uint8_t *bytes, struct strbuf *out);
