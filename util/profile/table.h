/*
 * One view of a profile: the tallies that pass its filter, summed into rows. A table copies no
 * stack, but reads the profile's, so the profile must not change while it is in use. To change the
 * view, build another.
 *
 * A row is one combination of the sort keys' values, and the keys are of two sorts:
 *
 *   - A *context* is a combination of those that hold for a whole stack, such as comm or cpu.
 *   - A *part* is a combination of those that depend on one site, such as dso or srcline.
 *
 * So a row is a pair of a context and a part. With `--sort comm,dso`, the stack main;parse;strlen
 * of the command cc has the context "cc", and passes through the parts "cc", "cc" and "libc". It
 * adds once to the totals of the rows "cc, cc" and "cc, libc", and to the self weight of the last.
 */
#pragma once

#include "util/profile/call-path.h"
#include "util/profile/events.h"
#include "util/profile/filter.h"
#include "util/profile/reshape.h"
#include "util/profile/sort.h"

struct view {
	uint32_t event;
	struct sort_order order;
	const struct filter *filter; /* never NULL */
	const struct tallies
		*tallies; /* in place of the profile's own, as from time-zoom.h; or NULL */
	const struct reshape_steps *steps; /* for each stack that passed; or NULL */
	bool inlines;
	bool by_line; /* sites have their lines, whatever the rows are */
	bool branches_by_line; /* and call trees have a branch for each */
	bool without_rows; /* for those who only ask which tallies count, and for their paths */
	bool with_call_trees; /* they will be asked for, so their work may as well start early */
	bool children; /* rows for callers too, ordered by total and not by self */
	bool relative; /* percentages are of what the filter passed, not of all the tallies */
	bool without_kernel, without_user; /* leave out the samples that were taken there */
	const char *metric; /* the name of a second metric, for the events that have it; or NULL */
};

/* @view turned to @event, which without stacks has no children to show. */
struct view view__of_event(struct view view, const struct profile *profile, uint32_t event);

/*
 * For a comparison with @event, leaves out what that could not see, as cpu-clock:u cannot see the
 * kernel. A wait is seen either way.
 */
void view__limit_to(struct view *view, const struct profile_event *event);

/* What @view weighs its event by. */
const struct metric *view__metric(const struct view *view, const struct profile *profile);

/* Whether its rows come in the order of time, and only then by weight. */
bool view__is_chronological(const struct view *view);

/* What @view asks of profile__naming(). */
int view__naming_detail(const struct view *view);

struct row {
	struct weight total; /* with all that it called, and recursion counted once */
	uint32_t tally_count; /* of those in its total */
	uint32_t last_tally; /* the latest of them */
	struct weight self;
	uint64_t longest; /* of the durations by which it is ranked; 0 for other metrics */
	struct tally_key tally; /* with its site and its context's parent, its sort_subject */
	uint32_t context, site;
};

struct table_context {
	struct weight weight;
	uint32_t parent; /* as in a sort_subject */
	uint32_t last_tally;
};

struct table {
	const struct profile *profile;
	struct view view;
	const struct metric *metric;
	VEC(struct row) rows;
	struct u32_vec ranking; /* the rows to show, heaviest first, or earliest */
	struct weight passed; /* all that the filter passed */
	struct weight whole; /* what 100% is */

	VEC(struct table_context) contexts;
	struct u32_vec tally_contexts; /* by tally; NO_HANDLE if the view leaves it out */
	struct u32_vec
		parts; /* by site, as the first site that has it; NO_HANDLE if it is hidden */
	/* One more than the row of each context and part. Only the first contexts fit the array. */
	struct u32_vec row_array;
	struct u64_map row_map;
	const struct naming *naming;
	struct u32_vec lone_sites;
	struct frame_names names; /* made of those two */
	struct reshaped_stacks *reshaped; /* NULL unless the view has steps */
	struct function_set start_up; /* which call trees leave out; see start-up.h */
	struct stack_tree *tree; /* shared by all its call trees; NULL without rows */
};

/* Names the profile's frames as the view needs. @profile must outlive the table. */
struct table *table__new(struct profile *profile, const struct view *view);
void table__free(struct table *table);
DEFINE_AUTO(table);

static inline const struct profile_event *table__event(const struct table *table)
{
	return &table->profile->events.items[table->view.event];
}

static inline const struct tallies *table__tallies(const struct table *table)
{
	return table->view.tallies ?: &table->profile->tallies;
}

/* Whether the view counts the tally of this index. Those below are only for tallies that it does.
 */
static inline bool table__counts(const struct table *table, size_t tally)
{
	return table->tally_contexts.items[tally] != NO_HANDLE;
}

/* @tally is the index of each that the view counts. */
#define table__for_each_tally(tally, table)                                    \
	for (uint32_t tally = 0; tally < (table)->tally_contexts.len; tally++) \
		if (table__counts(table, tally))

static inline struct weight table__weight(const struct table *table, uint32_t tally)
{
	return table__tallies(table)->items[tally].weight;
}

/* @moment is each of those tallies' moments. The view must be of the profile's own tallies. */
#define table__for_each_moment(moment, table) \
	moments__for_each(moment,             \
			  &(table)->profile->moments) if (table__counts(table, moment->tally))

/* Of the frames in its paths. */
static inline const struct frame_names *table__names(const struct table *table)
{
	return table->reshaped ? &table->reshaped->names : &table->names;
}

static inline struct call_path table__path(const struct table *table, uint32_t tally)
{
	uint32_t handle = table__tallies(table)->items[tally].key.stack;

	return call_path__of(table__names(table),
			     table->reshaped ? reshaped_stacks__at(table->reshaped, handle) :
					       profile__stack_at(table->profile, handle));
}

static inline uint32_t table__function_at(const struct table *table, struct call_path path,
					  struct call_depth at)
{
	return profile__site(table->profile, call_path__site(path, at))->function;
}

/* The site that gets the self time: see struct function's @gives_self. */
static inline struct call_depth table__self_depth(const struct table *table, struct call_path path)
{
	struct call_depth at = call_path__innermost(path);

	while (table->view.inlines && (at.frame || at.level) &&
	       profile__function(table->profile, table__function_at(table, path, at))->gives_self)
		at = call_path__outer(path, at);
	return at;
}

/* The first site that is not among @path's start-up frames. The path may not reach it. */
static inline struct call_depth table__after_start_up(const struct table *table,
						      struct call_path path)
{
	struct call_depth at = { 0 };

	while (table->start_up.len && call_path__reaches(path, at) &&
	       function_set__has(&table->start_up, table__function_at(table, path, at)))
		at = call_path__inner(path, at);
	return at;
}

/* The row that @site has in @context, or NO_HANDLE. */
static inline uint32_t table__find_row(const struct table *table, uint32_t context, uint32_t site)
{
	uint32_t part = table->parts.items[site];
	uint64_t cell = (uint64_t)context * table->parts.len + part;

	if (part == NO_HANDLE)
		return NO_HANDLE;
	if (likely(cell < table->row_array.len))
		return table->row_array.items[cell] - 1;

	const uint64_t *row = u64_map__find(&table->row_map, cell);

	return row ? *row - 1 : NO_HANDLE;
}

static inline uint64_t table__value(const struct table *table, const struct weight *weight)
{
	return metric__amount(table->metric, weight);
}

/* The weight by which @row is ranked. */
static inline const struct weight *table__rank_weight(const struct table *table,
						      const struct row *row)
{
	return table->view.children ? &row->total : &row->self;
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

static inline double table__percent(const struct table *table, const struct weight *weight)
{
	return percent_of(table__value(table, weight), table__value(table, &table->whole));
}

static inline struct sort_subject table__subject(const struct table *table, const struct row *row)
{
	return (struct sort_subject){ table->profile, row->tally,
				      table->contexts.items[row->context].parent, row->site };
}

/* The row at @rank. For a loop that names them in order, it fetches those to come into the cache.
 */
const struct row *table__ranked_row(const struct table *table, size_t rank);

/* Appends @row's text under the view's key number @column. */
void table__format_cell(const struct table *table, const struct row *row, size_t column,
			struct strbuf *out);
