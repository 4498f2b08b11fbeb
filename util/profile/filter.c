#include "util/profile/filter.h"

static void forget_parent(struct filter *filter)
{
	if (filter->parent)
		regfree(filter->parent);
	free(TAKE(filter->parent));
}

struct error *filter__set_parent(struct filter *filter, const char *pattern)
{
	AUTO_FREE regex_t *regex = NEW(regex_t);
	int code = regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB);
	char cause[128];

	if (code) {
		regerror(code, regex, cause, sizeof(cause));
		return error__new("'%s' is not a regular expression: %s", pattern, cause);
	}
	forget_parent(filter);
	filter->parent = TAKE(regex);
	return NULL;
}

void filter__deinit(struct filter *filter)
{
	words__deinit(&filter->comms);
	vec__free(&filter->pids);
	vec__free(&filter->tids);
	words__deinit(&filter->dsos);
	words__deinit(&filter->symbols);
	forget_parent(filter);
}

bool filter__narrows(const struct filter *filter)
{
	return filter->comms.len || filter->pids.len || filter->tids.len || filter->start_time ||
	       filter->end_time || filter->within || filter->needs_parent ||
	       filter__picks_functions(filter);
}

static bool passes_number(const struct u32_vec *wanted, uint32_t number)
{
	vec__for_each(each, wanted)
		if (*each == number)
			return true;
	return !wanted->len;
}

bool filter__passes_tally(const struct filter *filter, const struct profile *profile,
			  const struct tally *tally)
{
	const struct task *task = &profile->tasks.items[tally->key.task];

	if (filter->within && !filter__passes_tally(filter->within, profile, tally))
		return false;
	if (tally->time < filter->start_time ||
	    (filter->end_time && tally->time >= filter->end_time))
		return false;
	return passes_number(&filter->pids, task->pid) && passes_number(&filter->tids, task->tid) &&
	       (!filter->comms.len || words__contain(&filter->comms, task->comm));
}

static bool passes_dso(const struct words *wanted, const struct profile *profile,
		       const struct function *function)
{
	if (!wanted->len || words__contain(wanted, function->dso_name))
		return true;

	const struct dso *dso = profile__dso(profile, function->dso);

	return dso && words__contain(wanted, dso__path(dso));
}

static bool answers_to(const struct profile *profile, const struct function *function,
		       const char *name)
{
	if (!strcmp(function->name, name) || !strcmp(function->bare_name, name))
		return true;
	if (!function->mangled)
		return false;
	return !strcmp(function->mangled, name) ||
	       (strchr(name, '(') &&
		!strcmp(dso__signature(profile__dso(profile, function->dso), function->mangled),
			name));
}

static bool passes_symbol(const struct words *wanted, const struct profile *profile,
			  const struct function *function)
{
	vec__for_each(name, wanted)
		if (answers_to(profile, function, *name))
			return true;
	return !wanted->len;
}

bool filter__passes_function(const struct filter *filter, const struct profile *profile,
			     const struct function *function)
{
	if (filter->within && !filter__passes_function(filter->within, profile, function))
		return false;
	if (filter->symbol_part && !strstr(function->name, filter->symbol_part))
		return false;
	return passes_dso(&filter->dsos, profile, function) &&
	       passes_symbol(&filter->symbols, profile, function);
}

bool filter__is_parent(const struct filter *filter, const struct function *function)
{
	return filter->parent && !regexec(filter->parent, function->name, 0, NULL, 0);
}
