#include "util/symbol/symtab.h"

#include "util/symbol/aliases.h"
#include "util/symbol/demangle.h"

/* A symbol with an absurd size must not make every miss a long walk. */
enum { MOST_OVERLAP = 64 };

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

/* Where "never" and "really" are twins, "__really" is no third. In a crowd it does not matter. */
static bool has_better_spelling(const struct candidate *candidate, const struct candidate *first,
				const struct candidate *end)
{
	enum { CROWD = 64 };

	if (end - first > CROWD || candidate->symbol.name[0] != '_' ||
	    name__is_mangled(candidate->symbol.name))
		return false;
	for (; first < end; first++)
		if (candidate__is_better(first, candidate) &&
		    !candidate__is_twin(candidate, first, false))
			return true;
	return false;
}

/* Chooses among the candidates from @first to @end, which have one address. */
static const struct candidate *choose(struct symtab *symtab, const struct candidate *first,
				      const struct candidate *end)
{
	const struct candidate *best = first;

	for (const struct candidate *each = first + 1; each < end; each++)
		if (candidate__is_better(each, best))
			best = each;
	for (const struct candidate *each = first; each < end; each++)
		if (each != best && candidate__is_twin(each, best, !symtab->is_dynamic_program) &&
		    !has_better_spelling(each, first, end))
			vec__push(&symtab->twins, each->symbol);
	return best;
}

void symtab__build(struct symtab *symtab)
{
	size_t count = symtab->candidates.len;
	size_t outer = 0; /* the symbol that reaches furthest so far */
	uint64_t covered = 0;
	uint32_t unit = 0;

	sort_candidates(symtab);
	vec__reserve(&symtab->symbols, count);
	for (size_t next = 0; next < count;) {
		const struct candidate *all = symtab->candidates.items, *first = &all[next];

		while (next < count && all[next].symbol.start == first->symbol.start)
			next++;

		const struct candidate *best = first + 1 == &all[next] ?
						       first :
						       choose(symtab, first, &all[next]);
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
		if (best->unit != unit)
			vec__push(&symtab->unit_changes,
				  (struct u64_entry){ symbol.start, best->unit });
		unit = best->unit;
		vec__push(&symtab->symbols, symbol);
		vec__push(&symtab->sizeless, best->sizeless);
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

const char *symtab__unit(const struct symtab *symtab, const struct symbol *symbol)
{
	size_t after = vec__upper_bound(&symtab->unit_changes, key, symbol->start);
	uint64_t unit = after ? symtab->unit_changes.items[after - 1].value : 0;

	return unit ? symtab->units.items[unit - 1] : NULL;
}

const struct symbol *symtab__twins(const struct symtab *symtab, const struct symbol *symbol,
				   size_t *count)
{
	size_t end = vec__upper_bound(&symtab->twins, start, symbol->start);

	for (*count = 0;
	     *count < end && symtab->twins.items[end - *count - 1].start == symbol->start;)
		++*count;
	return *count ? &symtab->twins.items[end - *count] : NULL;
}

void symtab__deinit(struct symtab *symtab)
{
	vec__free(&symtab->sizeless);
	vec__free(&symtab->twins);
	vec__free(&symtab->units);
	vec__free(&symtab->unit_changes);
	vec__free(&symtab->symbols);
	vec__free(&symtab->candidates);
	arena__deinit(&symtab->names);
}
