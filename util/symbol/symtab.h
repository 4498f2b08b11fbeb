/* One dso's symbols by address: gathered in any order, settled once, then searched. */
#pragma once

#include "util/base/strbuf.h"
#include "util/symbol/dso.h"

enum binding { BINDING_GLOBAL, BINDING_WEAK, BINDING_LOCAL };

struct candidate {
	struct symbol symbol;
	uint8_t binding;
	bool sizeless; /* it reaches to the next symbol, and at most to its end */
};

/* A zeroed one is empty. */
struct symtab {
	VEC(struct symbol) symbols;
	size_t deepest_overlap; /* the most symbols that start inside another */
	VEC(struct candidate) candidates;
	struct arena names; /* for those that are in no file */
};

/* Whether @a is a better name than @b for the same code. */
bool candidate__is_better(const struct candidate *a, const struct candidate *b);

static inline void symtab__add(struct symtab *symtab, struct candidate candidate)
{
	vec__push(&symtab->candidates, candidate);
}

/* Turns the candidates into symbols: one for each address, and each with an end. */
void symtab__settle(struct symtab *symtab);

/* The innermost symbol that covers @address, or NULL. */
const struct symbol *symtab__find(const struct symtab *symtab, uint64_t address);

void symtab__deinit(struct symtab *symtab);
