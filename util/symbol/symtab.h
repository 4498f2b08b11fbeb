/* One dso's symbols by address: gathered in any order, built once, then searched. */
#pragma once

#include "util/base/hash.h"
#include "util/base/strbuf.h"
#include "util/symbol/dso.h"

enum binding { BINDING_GLOBAL, BINDING_WEAK, BINDING_LOCAL };

struct candidate {
	struct symbol symbol;
	uint32_t unit; /* of a static symbol: its number in the symtab's units, from 1 */
	uint8_t binding;
	bool sizeless; /* it reaches to the next symbol, and at most to its end */
};

/* A zeroed one is empty. */
struct symtab {
	VEC(struct symbol) symbols;
	VEC(bool) sizeless; /* by symbol: its end is a guess */
	VEC(struct symbol) twins; /* by start; see aliases.h */
	struct string_vec units; /* source files */
	struct u64_entries unit_changes; /* from each address on, symbols are of that unit */
	bool has_ada, is_dynamic_program;
	size_t deepest_overlap; /* the most symbols that start inside another */
	VEC(struct candidate) candidates;
	struct arena names; /* for those that are in no file */
};

static inline void symtab__add(struct symtab *symtab, struct candidate candidate)
{
	vec__push(&symtab->candidates, candidate);
}

/* Turns the candidates into symbols: one for each address, and each with an end. */
void symtab__build(struct symtab *symtab);

/* The innermost symbol that covers @address, or NULL. */
const struct symbol *symtab__find(const struct symtab *symtab, uint64_t address);

/* The source file of a static @symbol, or NULL. */
const char *symtab__unit(const struct symtab *symtab, const struct symbol *symbol);

/* As dso__twins(). */
const struct symbol *symtab__twins(const struct symtab *symtab, const struct symbol *symbol,
				   size_t *count);

void symtab__deinit(struct symtab *symtab);
