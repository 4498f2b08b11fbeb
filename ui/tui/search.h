/* The pattern that the user is looking for, and the functions that match it. */
#pragma once

#include "util/profile/pattern.h"
#include "util/profile/table.h"

/* A zeroed one looks for nothing. */
struct name_search {
	char *text; /* or NULL */
	struct pattern pattern;
	struct function_set found; /* emptied when the profile is replaced */
	size_t sites_seen;
};

/* A blank @text ends the search. */
void name_search__set(struct name_search *search, const char *text);
void name_search__deinit(struct name_search *search);

/* Brings @search->found up to date, for the functions that @view can show. */
void name_search__update(struct name_search *search, struct profile *profile,
			 const struct view *view);

/* The weight of the stacks that hold a match. Each counts once, however many it holds. */
struct weight name_search__weigh(const struct name_search *search, const struct table *table);
