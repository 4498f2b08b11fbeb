#include "util/probe/filter.h"

#include <fnmatch.h>
#include <string.h>

#include "util/base/mem.h"

enum { DEEPEST_FILTER = 64 };

/* Filters are so short that they are parsed anew, and evaluated on the way, for each name. */
struct evaluation {
	const char *at;
	const char *name, *qualified_name;
	int depth;
	bool malformed;
};

static bool any_of(struct evaluation *state);

static bool accept(struct evaluation *state, char token)
{
	state->at += strspn(state->at, " \t");
	if (*state->at != token)
		return false;
	state->at += token != '\0';
	return true;
}

static bool glob(struct evaluation *state)
{
	const char *end = state->at;

	/* Inside a class of characters, ! is the glob's own. */
	while (*end && (!strchr("!&|() \t", *end) || (end > state->at && end[-1] == '[')))
		end++;

	AUTO_FREE char *pattern = mem__strndup(state->at, end - state->at);

	state->malformed |= end == state->at;
	state->at = end;
	return !fnmatch(pattern, strchr(pattern, ':') ? state->qualified_name : state->name, 0);
}

static bool term(struct evaluation *state)
{
	bool negated = false;

	while (accept(state, '!'))
		negated = !negated;
	if (state->depth == DEEPEST_FILTER || !accept(state, '('))
		return glob(state) != negated;
	state->depth++;

	bool value = any_of(state);

	state->depth--;
	state->malformed |= !accept(state, ')');
	return value != negated;
}

static bool all_of(struct evaluation *state)
{
	bool value = term(state);

	while (accept(state, '&'))
		value &= term(state);
	return value;
}

static bool any_of(struct evaluation *state)
{
	bool value = all_of(state);

	while (accept(state, '|'))
		value |= all_of(state);
	return value;
}

struct error *name_filter__check(const char *filter)
{
	struct evaluation state = { filter, .name = "", .qualified_name = "" };

	any_of(&state);
	if (state.malformed || !accept(&state, '\0'))
		return error__new("'%s' is not a filter such as 'str* & !*cpy'", filter);
	return NULL;
}

bool name_filter__accepts(const char *filter, const char *name)
{
	return !filter || any_of(&(struct evaluation){ filter, name, .qualified_name = name });
}

bool name_filter__accepts_event(const char *filter, const char *group, const char *event)
{
	AUTO_FREE char *both = mem__printf("%s:%s", group, event);

	return !filter || any_of(&(struct evaluation){ filter, event, .qualified_name = both });
}
