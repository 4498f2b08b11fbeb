#include "util/symbol/symtab.h"

/* A symbol with an absurd size must not make every miss a long walk. */
enum { MOST_OVERLAP = 64 };

/* "cfree@GLIBC_2.2.5" is kept for old programs; "free@@GLIBC_2.2.5" would be the current name. */
static bool is_old_version(const char *name)
{
	const char *at = strchr(name, '@');

	return at && at[1] != '@';
}

/* What counts against a name, the gravest in the highest bits. */
static uint32_t demerits(const struct candidate *candidate)
{
	const char *name = candidate->symbol.name;
	uint32_t sum = candidate->sizeless;

	sum = sum << 1 | (candidate->binding == BINDING_LOCAL);
	sum = sum << 1 | is_old_version(name);
	sum = sum << 8 | MIN(strspn(name, "_"), UINT8_MAX);
	return sum << 1 | (candidate->binding == BINDING_WEAK);
}

bool candidate__is_better(const struct candidate *a, const struct candidate *b)
{
	if (demerits(a) != demerits(b))
		return demerits(a) < demerits(b);
	/* Among sizeless equals the first stays, as in the kernel's own backtraces. */
	return !a->sizeless && strlen(a->symbol.name) > strlen(b->symbol.name);
}

/* A stable radix sort, over only the bits in which the addresses differ. */
static void sort_candidates(struct symtab *symtab)
{
	enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };
	struct candidate *from = symtab->candidates.items;
	size_t count = symtab->candidates.len;
	uint64_t varying = 0;
	bool sorted = true;

	for (size_t i = 1; i < count; i++) {
		varying |= from[i].symbol.start ^ from[0].symbol.start;
		sorted &= from[i - 1].symbol.start <= from[i].symbol.start;
	}
	if (sorted)
		return;

	struct candidate *to = mem__resize(NULL, count, sizeof(*to));

	for (int shift = 0; shift < 64 && varying >> shift; shift += DIGIT_BITS) {
		uint32_t next[DIGITS + 1] = { 0 };
		struct candidate *spent = from;

		for (size_t i = 0; i < count; i++)
			next[(from[i].symbol.start >> shift) % DIGITS + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			next[digit] += next[digit - 1];
		for (size_t i = 0; i < count; i++)
			to[next[(from[i].symbol.start >> shift) % DIGITS]++] = from[i];
		from = to;
		to = spent;
	}
	free(to);
	symtab->candidates.items = from;
}

void symtab__settle(struct symtab *symtab)
{
	size_t count = symtab->candidates.len;
	size_t outer = 0; /* the symbol that reaches furthest so far */
	uint64_t covered = 0;

	sort_candidates(symtab);
	vec__reserve(&symtab->symbols, count);
	for (size_t next = 0; next < count;) {
		const struct candidate *all = symtab->candidates.items, *best = &all[next];

		while (++next < count && all[next].symbol.start == best->symbol.start)
			if (candidate__is_better(&all[next], best))
				best = &all[next];

		struct symbol symbol = best->symbol;

		if (best->sizeless && symbol.start < covered)
			continue; /* a label inside a function */
		if (best->sizeless && next < count)
			symbol.end = MIN(symbol.end, all[next].symbol.start);
		if (symbol.end <= symbol.start)
			continue;
		if (symbol.start < covered)
			symtab->deepest_overlap = MAX(symtab->deepest_overlap,
						      symtab->symbols.len - outer);
		if (symbol.end > covered) {
			covered = symbol.end;
			outer = symtab->symbols.len;
		}
		vec__push(&symtab->symbols, symbol);
	}
	vec__free(&symtab->candidates);
}

const struct symbol *symtab__find(const struct symtab *symtab, uint64_t address)
{
	size_t after = vec__upper_bound(&symtab->symbols, start, address);
	size_t reach = MIN(MIN(symtab->deepest_overlap, MOST_OVERLAP) + 1, after);

	for (size_t back = 1; back <= reach; back++)
		if (address < symtab->symbols.items[after - back].end)
			return &symtab->symbols.items[after - back];
	return NULL;
}

void symtab__deinit(struct symtab *symtab)
{
	vec__free(&symtab->symbols);
	vec__free(&symtab->candidates);
	arena__deinit(&symtab->names);
}
