/* The types of a program's values, as far as reading and showing those values needs them. */
#pragma once

#include <elfutils/libdw.h>

#include "util/base/strbuf.h"

enum type_kind {
	TYPE_VOID,
	TYPE_INTEGER,
	TYPE_BOOL,
	TYPE_CHAR,
	TYPE_ENUM,
	TYPE_FLOAT,
	TYPE_COMPLEX,
	TYPE_POINTER,
	TYPE_STRING, /* a pointer to char */
	TYPE_FUNCTION_POINTER,
	TYPE_REFERENCE,
	TYPE_STRUCT, /* or a class */
	TYPE_UNION,
	TYPE_ARRAY,
	TYPE_VECTOR, /* SIMD */
	TYPE_FUNCTION,
	TYPE_OTHER, /* such as a pointer to a member, or a description that is corrupt */
};

/* Valid, like the names that it leads to, as long as its Dwarf. A zeroed type is void. */
struct type {
	enum type_kind kind;
	bool is_signed;
	bool incomplete; /* declared in its unit, but not defined there */
	uint64_t size; /* 0 if unknown */
	Dwarf_Die written; /* with its typedefs and qualifiers */
	Dwarf_Die die; /* without them */
	uint32_t indexed; /* in an array of arrays, how many of @die's dimensions are gone */
};

/* The type of a variable, parameter or member; of a function, the type that it returns. */
struct type type__of(Dwarf_Die *owner);

/* What a pointer or reference leads to, or the element of an array or vector. */
struct type type__target(const struct type *type);

/* Whether values of @type are addresses. */
bool type__is_pointer(const struct type *type);

/* How many elements an array or vector has; 0 if that is not fixed. */
uint64_t type__length(const struct type *type);

/* Appends @type as source code would write it, such as "const struct node*" or "int[2][3]". */
void type__spell(const struct type *type, struct strbuf *out);

struct member {
	const char *name; /* NULL for a base class, and for an anonymous struct or union */
	struct type type;
	uint64_t offset; /* in bytes; for a bitfield, of the aligned word that holds it */
	uint32_t word_size; /* of that word; 0 unless this is a bitfield */
	uint32_t bit_offset, bit_size; /* from that word's least significant bit */
	bool is_base;
};

struct members VEC_MEMBERS(struct member);

/* Appends what lies at fixed offsets in a struct or union: no static member or virtual base. */
void type__members(const struct type *type, struct members *members);

/* The same, with the members of bases and of anonymous members in the place of those. */
void type__named_members(const struct type *type, struct members *members);

struct enumerator {
	const char *name;
	int64_t value;
};

struct enumerators VEC_MEMBERS(struct enumerator);

void type__enumerators(const struct type *type, struct enumerators *enumerators);
