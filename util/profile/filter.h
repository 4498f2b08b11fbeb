/* Which tallies and functions a view shows. */
#pragma once

#include <regex.h>

#include "util/base/parse.h"
#include "util/profile/trace-fields.h"

/* What one attribute's value must be, or must not be. */
struct condition {
	const struct attribute *attribute;
	struct words values; /* as they are shown; a number may also be given plainly */
	bool negated;
};

/* Some of a profile's functions: a flag for each handle. */
struct function_set VEC_MEMBERS(bool);

static inline bool function_set__has(const struct function_set *set, uint32_t function)
{
	return function < set->len && set->items[function];
}

/* A zeroed filter passes everything, and so does each empty list. */
struct filter {
	struct words comms;
	struct u32_vec pids, tids;
	VEC(struct condition) conditions;

	struct words dsos; /* names or paths */
	struct words symbols; /* demangled or not */
	bool only_named; /* no function that is known by its address alone */
	const char *symbol_part; /* a piece of the name */
	const struct function_set *functions; /* borrowed; or NULL */

	const struct filter *within; /* NULL, or a borrowed one that the above only narrow */

	regex_t *parent; /* picks each stack's parent: its innermost function that matches */
	bool needs_parent; /* drops stacks that have none */
};

struct error *filter__set_parent(struct filter *filter, const char *pattern);

/* Adds a condition such as "cpu=0,1" or "sched_switch.prev_state!=R". @fields may be NULL. */
struct error *filter__add_condition(struct filter *filter, const char *text,
				    const struct trace_fields *fields);

void filter__deinit(struct filter *filter);

static inline bool filter__picks_functions(const struct filter *filter)
{
	return filter->dsos.len || filter->symbols.len || filter->symbol_part ||
	       filter->only_named || filter->functions ||
	       (filter->within && filter__picks_functions(filter->within));
}

/* False if it passes every sample. */
bool filter__narrows(const struct filter *filter);

bool filter__passes_tally(const struct filter *filter, const struct profile *profile,
			  const struct tally *tally);

/* The same answers for many tallies: what depends on the task alone is worked out once. */
struct tally_sieve {
	const struct filter *filter;
	const struct profile *profile;
	bool *tasks; /* those that pass */
	bool goes_by_task; /* nothing else about a tally matters */
};

struct tally_sieve tally_sieve__of(const struct filter *filter, const struct profile *profile);
void tally_sieve__deinit(struct tally_sieve *sieve);

static inline bool tally_sieve__passes(const struct tally_sieve *sieve, const struct tally *tally)
{
	return sieve->tasks[tally->key.task] &&
	       (sieve->goes_by_task || filter__passes_tally(sieve->filter, sieve->profile, tally));
}

bool filter__passes_function(const struct filter *filter, const struct profile *profile,
			     const struct function *function);
bool filter__is_parent(const struct filter *filter, const struct function *function);

/* An extended regular expression, for the names of functions. */
struct error *regex__new(const char *pattern, regex_t **result);
void regex__free(regex_t *regex);
