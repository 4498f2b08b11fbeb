#include "ui/tui/search.h"

void name_search__deinit(struct name_search *search)
{
	free(search->text);
	pattern__deinit(&search->pattern);
	vec__free(&search->found);
	*search = (struct name_search){ 0 };
}

void name_search__set(struct name_search *search, const char *text)
{
	name_search__deinit(search);
	pattern__init(&search->pattern, text);
	search->text = search->pattern.count ? mem__strdup(text) : NULL;
}

/* Many functions have one binary or file, and a profile keeps one copy of each name. */
static bool place_matches(const struct pattern *pattern, struct u64_map *known, const char *dso,
			  const char *file)
{
	enum { UNTRIED, MISSES, MATCHES };
	uint64_t *verdict = u64_map__at(known, (uintptr_t)(dso ?: file));

	if (*verdict == UNTRIED)
		*verdict = pattern__matches_function(pattern, NULL, dso, file) ? MATCHES : MISSES;
	return *verdict == MATCHES;
}

void name_search__update(struct name_search *search, struct profile *profile,
			 const struct view *view)
{
	const struct names *names = profile->names;
	SCOPED(u64_map) struct u64_map places = { 0 };

	if (!search->text)
		return;
	profile__naming(profile, view__naming_detail(view));
	profile__naming(profile, view__naming_detail(view) | PROFILE_LINES);
	if (!search->found.len)
		search->sites_seen = 0;
	while (search->found.len < names->functions.len) {
		const struct function *function = profile__function(profile, search->found.len);

		vec__push(&search->found,
			  place_matches(&search->pattern, &places, function->dso_name, NULL) ||
				  pattern__matches(&search->pattern, function->name));
	}
	while (search->sites_seen < names->sites.len) {
		const struct site *site = profile__site(profile, search->sites_seen++);

		if (site->file && place_matches(&search->pattern, &places, NULL, site->file))
			search->found.items[site->function] = true;
	}
}

static bool has_match(const struct name_search *search, const struct table *table,
		      struct call_path path)
{
	call_path__for_each(at, path)
		if (function_set__has(&search->found, table__function_at(table, path, at)))
			return true;
	return false;
}

struct weight name_search__weigh(const struct name_search *search, const struct table *table)
{
	struct weight sum = { 0 };

	if (!search->text)
		return sum;
	table__for_each_tally(tally, table) {
		struct weight weight = table__weight(table, tally);

		if (has_match(search, table, table__path(table, tally)))
			weight__add(&sum, &weight);
	}
	return sum;
}
