#include "util/profile/filter.h"

void regex__free(regex_t *regex)
{
	if (regex)
		regfree(regex);
	free(regex);
}

struct error *regex__new(const char *pattern, regex_t **result)
{
	AUTO_FREE regex_t *regex = NEW(regex_t);
	int code = regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB);
	char cause[128];

	if (code) {
		regerror(code, regex, cause, sizeof(cause));
		return error__new("'%s' is not a regular expression: %s", pattern, cause);
	}
	*result = TAKE(regex);
	return NULL;
}

struct error *filter__set_parent(struct filter *filter, const char *pattern)
{
	regex__free(TAKE(filter->parent));
	return regex__new(pattern, &filter->parent);
}

struct error *filter__add_condition(struct filter *filter, const char *text,
				    const struct trace_fields *fields)
{
	const char *equals = strchr(text, '=');
	bool negated = equals && equals > text && equals[-1] == '!';
	AUTO_FREE char *left = mem__strndup(text, equals ? equals - text - negated : 0);
	SCOPED(words) struct words names = { 0 };
	AUTO_VEC struct sort_keys keys = { 0 };

	words__split(&names, left, " ");
	if (!equals || names.len != 1)
		return error__new("'%s' is not a condition such as cpu=0,1 or cpu!=0", text);
	TRY(sort_keys__find(names.items[0], fields, &keys));
	if (keys.len > 1)
		return error__new("'%s' stands for several fields; name one", names.items[0]);
	if (!sort_key__attribute(keys.items[0]))
		return error__new("'%s' is not an attribute of samples; "
				  "use --comms, --pid, --tid, --dsos, --symbols or --parent",
				  keys.items[0]->name);

	struct condition *condition = vec__extend(&filter->conditions, 1);

	condition->attribute = sort_key__attribute(keys.items[0]);
	condition->negated = negated;
	words__split_list(&condition->values, equals + 1 + (equals[1] == '='));
	return condition->values.len ? NULL : error__new("'%s' gives no value", text);
}

void filter__deinit(struct filter *filter)
{
	vec__for_each(condition, &filter->conditions)
		words__deinit(&condition->values);
	vec__free(&filter->conditions);
	words__deinit(&filter->comms);
	vec__free(&filter->pids);
	vec__free(&filter->tids);
	words__deinit(&filter->dsos);
	words__deinit(&filter->symbols);
	regex__free(TAKE(filter->parent));
}

bool filter__narrows(const struct filter *filter)
{
	return filter->comms.len || filter->pids.len || filter->tids.len || filter->within ||
	       filter->needs_parent || filter->conditions.len || filter__picks_functions(filter);
}

static bool passes_number(const struct u32_vec *wanted, uint32_t number)
{
	vec__for_each(each, wanted)
		if (*each == number)
			return true;
	return !wanted->len;
}

/* Whether @text is @number, or a range such as 0-3 that holds it. */
static bool names_number(const char *text, int64_t number)
{
	char *end;
	int64_t first = strtoll(text, &end, 10), last = first;

	if (end > text && *end == '-' && end[1])
		last = strtoll(end + 1, &end, 10);
	return end > text && !*end && first <= number && number <= last;
}

static bool meets(const struct condition *condition, const struct profile *profile,
		  const struct tally *tally)
{
	struct sort_subject subject = { profile, tally->key, NO_HANDLE, NO_HANDLE };
	SCOPED(strbuf) struct strbuf scratch = { 0 };
	struct cell cell = sort_key__cell(&condition->attribute->key, &subject, &scratch);

	vec__for_each(wanted, &condition->values) {
		bool is_its_number = cell.kind == CELL_INTEGER &&
				     names_number(*wanted, cell.integer);

		if (is_its_number || !strcmp(*wanted, cell.shown) ||
		    (cell.kind == CELL_TEXT && !strcmp(*wanted, cell.text)))
			return !condition->negated;
	}
	return condition->negated;
}

static bool passes_task(const struct filter *filter, const struct task *task)
{
	return passes_number(&filter->pids, task->pid) && passes_number(&filter->tids, task->tid) &&
	       (!filter->comms.len || words__contain(&filter->comms, task->comm));
}

bool filter__passes_tally(const struct filter *filter, const struct profile *profile,
			  const struct tally *tally)
{
	if (filter->within && !filter__passes_tally(filter->within, profile, tally))
		return false;
	vec__for_each(condition, &filter->conditions)
		if (!meets(condition, profile, tally))
			return false;
	return passes_task(filter, &profile->tasks.items[tally->key.task]);
}

struct tally_sieve tally_sieve__of(const struct filter *filter, const struct profile *profile)
{
	struct tally_sieve sieve = { filter, profile, NEW_ARRAY(bool, profile->tasks.len), true };

	memset(sieve.tasks, true, profile->tasks.len);
	for (; filter; filter = filter->within) {
		sieve.goes_by_task &= !filter->conditions.len;
		for (size_t i = 0; i < profile->tasks.len; i++)
			sieve.tasks[i] &= passes_task(filter, &profile->tasks.items[i]);
	}
	return sieve;
}

void tally_sieve__deinit(struct tally_sieve *sieve)
{
	free(sieve->tasks);
}

static bool passes_dso(const struct words *wanted, const struct profile *profile,
		       const struct function *function)
{
	if (!wanted->len || words__contain(wanted, function->dso_name))
		return true;

	const struct dso *dso = profile__dso(profile, function->dso);

	/* The functions of several JITs are merged, so no one of their maps can be picked. */
	return dso && words__contain(wanted, dso__path(dso)) && strcmp(function->dso_name, "[JIT]");
}

static bool passes_symbol(const struct words *wanted, const struct profile *profile,
			  const struct function *function)
{
	vec__for_each(name, wanted)
		if (profile__function_answers_to(profile, function, *name))
			return true;
	return !wanted->len;
}

bool filter__passes_function(const struct filter *filter, const struct profile *profile,
			     const struct function *function)
{
	if (filter->within && !filter__passes_function(filter->within, profile, function))
		return false;
	if (filter->only_named && function->kind != FUNCTION_NAMED)
		return false;
	if (filter->symbol_part && !strstr(function->name, filter->symbol_part))
		return false;
	if (filter->functions &&
	    !function_set__has(filter->functions, function - profile->names->functions.items))
		return false;
	return passes_dso(&filter->dsos, profile, function) &&
	       passes_symbol(&filter->symbols, profile, function);
}

bool filter__is_parent(const struct filter *filter, const struct function *function)
{
	return filter->parent && !regexec(filter->parent, function->name, 0, NULL, 0);
}
