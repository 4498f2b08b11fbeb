#include "util/profile/partial-name.h"

#include "util/base/text.h"
#include "util/profile/pattern.h"

enum { MOST_LISTED = 10 };

struct name_candidate {
	const struct function *function;
	double percent; /* with children, in the first event that has it */
};

struct name_candidates VEC_MEMBERS(struct name_candidate);

static bool is_whole_name(struct profile *profile, int detail, const char *typed)
{
	profile__naming(profile, detail);
	vec__for_each(function, &profile->names->functions)
		if (profile__function_answers_to(profile, function, typed))
			return true;
	return false;
}

static struct name_candidates find_candidates(struct profile *profile, struct view view,
					      const char *typed)
{
	SCOPED(u64_map) struct u64_map seen = { 0 };
	SCOPED(pattern) struct pattern pattern;
	struct name_candidates candidates = { 0 };

	pattern__init(&pattern, typed);
	view.children = true;
	for (view.event = 0; view.event < profile->events.len; view.event++) {
		AUTO(table) struct table *table = table__new(profile, &view);

		vec__for_each(rank, &table->ranking) {
			const struct row *row = &table->rows.items[*rank];
			const struct function *function = profile__function(
				profile, profile__site(profile, row->site)->function);

			if (!(*u64_map__at(&seen, (uintptr_t)function->name))++ &&
			    pattern__matches(&pattern, function->name))
				vec__push(&candidates,
					  (struct name_candidate){
						  function, table__percent(table, &row->total) });
		}
	}
	return candidates;
}

/* As "json::parse" and "Parser.parse" are for "parse". */
static bool is_in_a_scope(const char *name, const char *typed)
{
	return strlen(name) > strlen(typed) && text__ends_with(name, typed) &&
	       strchr(":.", name[strlen(name) - strlen(typed) - 1]);
}

static struct error *list_candidates(const struct name_candidates *candidates, const char *typed)
{
	SCOPED(strbuf) struct strbuf list = { 0 };

	for (size_t i = 0; i < MIN(candidates->len, MOST_LISTED); i++) {
		const struct name_candidate *candidate = &candidates->items[i];

		strbuf__printf(&list, "%s'%s' (%.2f%%)", i ? ", " : "", candidate->function->name,
			       candidate->percent);
	}
	if (candidates->len > MOST_LISTED)
		strbuf__printf(&list, " and %zu more", candidates->len - MOST_LISTED);
	return error__new("'%s' matches %zu functions; name one: %s", typed, candidates->len,
			  strbuf__text(&list));
}

struct error *profile__complete_name(struct profile *profile, struct view view, const char *typed,
				     const char **whole)
{
	*whole = NULL;
	if (is_whole_name(profile, 0, typed))
		return NULL;
	/* Debug info has better names, but a function keeps the one that it first got. */
	profile__forget_names(profile);
	if (is_whole_name(profile, view__naming_detail(&view), typed))
		return NULL;

	AUTO_VEC struct name_candidates candidates = find_candidates(profile, view, typed);
	size_t scoped = 0;

	vec__for_each(candidate, &candidates) {
		if (candidates.len == 1 || is_in_a_scope(candidate->function->name, typed)) {
			*whole = candidate->function->name;
			scoped++;
		}
	}
	return candidates.len && scoped != 1 ? list_candidates(&candidates, typed) : NULL;
}
