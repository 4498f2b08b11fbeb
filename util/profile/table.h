/*
 * One view of a profile: its stacks merged from the outermost frame inwards into a tree, and that
 * tree summed into rows. A table is a snapshot; to change the view, build another.
 */
#pragma once

#include "util/profile/events.h"
#include "util/profile/filter.h"
#include "util/profile/reshape.h"
#include "util/profile/sort.h"

struct view {
	uint32_t event;
	struct sort_order order;
	const struct filter *filter; /* never NULL */
	const struct tallies *tallies; /* in place of the profile's own; or NULL */
	const struct reshape_steps *steps; /* for each stack that passed; or NULL */
	bool inlines;
	bool by_line; /* each line of a function is a node of its own, whatever the rows are */
	bool without_callers; /* a stack that passed counts as its innermost frame alone */
	bool children; /* rows for callers too, ordered by total and not by self */
	bool relative; /* percentages are of what the filter passed, not of all the tallies */
	const char *metric; /* the name of a second metric, for the events that have it; or NULL */
};

/* @view turned to @event, which without stacks has no children to show. */
struct view view__of_event(struct view view, const struct profile *profile, uint32_t event);

/* What @view weighs its event by. */
const struct metric *view__metric(const struct view *view, const struct profile *profile);

/* Whether its rows come in the order of time, and only then by weight. */
bool view__is_chronological(const struct view *view);

/* What @view asks of profile__naming(). */
int view__naming_detail(const struct view *view);

/*
 * A function as reached by one path. A parent precedes its children. Nodes with no parent are no
 * function: there is one for each combination of the sort keys that do not depend on the site.
 */
struct node {
	uint32_t parent, first_child, next_sibling; /* or NO_HANDLE */
	uint32_t function; /* NO_HANDLE for a root */
	uint32_t site; /* one of its sites; NO_HANDLE for a root */
	uint32_t row; /* NO_HANDLE for a root, or if it has none in this view */
	uint32_t next_of_row;
	bool starts_up; /* so call trees leave it out; see table__mark_start_up() */
	bool outermost; /* no ancestor has the same row */
	struct weight self, total;
};

struct row {
	struct weight self;
	struct weight total; /* with all that it called, and recursion counted once */
	uint64_t longest; /* of the durations by which it is ranked; 0 for other metrics */
	struct tally_key tally; /* these three make its sort_subject */
	uint32_t parent, site;
	uint32_t first_node;
};

struct table {
	const struct profile *profile;
	struct view view;
	const struct metric *metric;
	VEC(struct node) nodes;
	VEC(struct row) rows;
	struct u32_vec leaves; /* for each tally, its node; NO_HANDLE if the view leaves it out */
	struct u32_vec ranking; /* the rows to show, heaviest first, or earliest */
	struct weight passed; /* all that the filter passed */
	struct weight whole; /* what 100% is */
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
	return (struct sort_subject){ table->profile, row->tally, row->parent, row->site };
}

/* Appends @row's text under the view's key number @column. */
void table__format_cell(const struct table *table, const struct row *row, size_t column,
			struct strbuf *out);
