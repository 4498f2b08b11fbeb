#include "util/probe/fetch.h"

#include <limits.h>

#include "util/base/parse.h"
#include "util/event/trace-format.h"
#include "util/probe/arrival.h"
#include "util/probe/describe.h"
#include "util/probe/lookup.h"
#include "util/probe/name.h"
#include "util/probe/recipe.h"

/* See util/event/read-checks.h. */
struct read_check {
	size_t argument; /* its index */
	char *recipe; /* for its last byte, as a string */
};

struct fetcher {
	struct probe_site *site;
	struct image *image;
	struct feedback *feedback;
	struct words names; /* that are taken */
	VEC(struct read_check) checks;
	struct strbuf *out;
};

/* As in perf: the last member, or else the variable with any cast. NULL leaves it to the kernel. */
static char *name_for(const struct probe_argument *argument)
{
	if (argument->name)
		return mem__strdup(argument->name);
	for (uint32_t i = argument->step_count; i--;)
		if (argument->steps[i].name)
			return mem__strdup(argument->steps[i].name);
	if (argument->variable && argument->cast && !argument->step_count)
		return mem__printf("%s_%s", argument->variable, argument->cast);
	return argument->variable ? mem__strdup(argument->variable) : NULL;
}

static struct error *add_argument(struct fetcher *fetcher, const struct probe_argument *argument,
				  const char *text)
{
	enum { SUFFIX_ROOM = sizeof("_127") - 1 };
	AUTO_FREE char *wanted = name_for(argument);
	SCOPED(strbuf) struct strbuf name = { 0 };

	if (argument->name && words__contain(&fetcher->names, wanted))
		return error__new("two arguments are named %s", wanted);
	if (fetcher->names.len == PROBE_MOST_ARGUMENTS)
		return error__new("a probe has at most %d arguments", PROBE_MOST_ARGUMENTS);
	if (wanted)
		name__as_identifier(wanted, PROBE_LONGEST_ARGUMENT_NAME, &name);
	for (size_t n = 1, stem = MIN(name.len, PROBE_LONGEST_ARGUMENT_NAME - SUFFIX_ROOM);
	     wanted && words__contain(&fetcher->names, strbuf__text(&name)); n++) {
		name.len = stem;
		strbuf__printf(&name, "_%zu", n);
	}
	strbuf__printf(fetcher->out, " %s%s%s", strbuf__text(&name), wanted ? "=" : "", text);
	vec__push(&fetcher->names, strbuf__take(&name));
	return NULL;
}

/*
 * @text, such as +8(%di):s32, is the next argument's. A number's last byte is mostly 0, which ends
 * the string at once.
 */
static void plan_read_check(struct fetcher *fetcher, const char *text)
{
	const char *type = strrchr(text, ':') ?: ":x64", *word = strchr(type, '/') ?: type + 1;
	bool in_user_memory = text[1] == 'u';
	char *rest;
	long long offset = strtoll(text + 1 + in_user_memory, &rest, 0);
	long long size = MAX(strtoll(word + 1, NULL, 10) / CHAR_BIT, 1);

	if (!strchr("+-", *text) || *rest != '(' || strstr(type, "string"))
		return;
	offset = (*text == '-' ? -offset : offset) + size - 1;
	vec__push(&fetcher->checks,
		  (struct read_check){ fetcher->names.len,
				       mem__printf("%+lld%.*s:%s", offset, (int)strcspn(rest, ":"),
						   rest, in_user_memory ? "ustring" : "string") });
}

static struct error *add_read_checks(const struct fetcher *fetcher)
{
	if (fetcher->names.len + fetcher->checks.len > PROBE_MOST_ARGUMENTS)
		return error__new("a probe has at most %d arguments, and a number behind a pointer "
				  "takes two",
				  PROBE_MOST_ARGUMENTS);
	vec__for_each(check, &fetcher->checks)
		strbuf__printf(fetcher->out, " _%zu" READ_CHECK_SUFFIX "=%s",
			       fetcher->names.len - check->argument, check->recipe);
	return NULL;
}

static struct error *add_value(struct fetcher *fetcher, const struct probe_argument *argument,
			       struct value *value)
{
	SCOPED(strbuf) struct strbuf text = { 0 };
	AUTO(error)
	struct error *error = value__encode(value, fetcher->site, fetcher->image,
					    argument->cast ?: "", &text);

	if (error)
		return error__new("%s %s", argument->text, error__message(error));
	if (value->is_behind_pointer)
		plan_read_check(fetcher, strbuf__text(&text));
	return add_argument(fetcher, argument, strbuf__text(&text));
}

static void leave_out(const struct fetcher *fetcher, struct error *error)
{
	SCOPED(strbuf) struct strbuf place = { 0 };

	if (!error)
		return;
	image__describe(fetcher->image, fetcher->site->address, fetcher->site->is_return, &place);
	feedback__warn_of(fetcher->feedback,
			  error__wrap(error, "left out at %s", strbuf__text(&place)));
}

static struct error *add_variable(struct fetcher *fetcher, const struct probe_argument *argument,
				  struct variable *variable, bool may_be_missing)
{
	struct value value;

	TRY(error__wrap(value__of_variable(&value, fetcher->site, fetcher->image, variable,
					   argument),
			"%s", argument->text));

	struct error *error = add_value(fetcher, argument, &value);

	if (may_be_missing && location__obstacle(&value.location, fetcher->site, fetcher->image))
		leave_out(fetcher, TAKE(error));
	return error;
}

static struct error *add_raw(struct fetcher *fetcher, const struct probe_argument *argument,
			     const char *recipe)
{
	SCOPED(strbuf) struct strbuf text = { 0 };
	const char *result = fetcher->site->is_return ? strstr(recipe, RESULT) : NULL;

	if (result) {
		strbuf__add(&text, recipe, result - recipe);
		probe_site__add_result(fetcher->site, fetcher->image, &text);
		recipe = result + strlen(RESULT);
	}
	strbuf__printf(&text, "%s%s%s", recipe, argument->cast ? ":" : "", argument->cast ?: "");
	plan_read_check(fetcher, strbuf__text(&text));
	return add_argument(fetcher, argument, strbuf__text(&text));
}

static struct error *add_return_value(struct fetcher *fetcher,
				      const struct probe_argument *argument)
{
	bool is_string = argument->cast && cast__is_string(argument->cast);
	struct value value;

	if (!fetcher->site->is_return)
		return error__new("$retval needs a point that ends in %%return");
	if (!argument->step_count && is_string)
		return add_raw(fetcher, argument, "+0(" RESULT ")");
	/* With a cast of a given size, the user answers for what the register holds. */
	if (!argument->step_count &&
	    (!fetcher->site->scopes.len || (argument->cast && argument->cast[1])))
		return add_raw(fetcher, argument, argument->text);
	TRY(probe_site__need_debuginfo(fetcher->site, fetcher->image));
	TRY(error__wrap(value__of_return(&value, fetcher->site, fetcher->image, argument), "%s",
			argument->text));
	return add_value(fetcher, argument, &value);
}

/* The variables that @argument stands for, if any. */
static struct error *list_variables(struct fetcher *fetcher, const struct probe_argument *argument,
				    struct variables *variables)
{
	if (argument->kind == ARGUMENT_RAW || argument->kind == ARGUMENT_RETURN_VALUE)
		return NULL;
	TRY(probe_site__need_debuginfo(fetcher->site, fetcher->image));
	if (argument->kind == ARGUMENT_VARIABLE)
		return probe_site__find_variable(fetcher->site, fetcher->image, argument->variable,
						 vec__extend(variables, 1));
	if (argument->kind == ARGUMENT_PARAMETERS)
		variables__add_parameters(variables, probe_site__function(fetcher->site));
	else
		probe_site__variables(fetcher->site, variables);
	return NULL;
}

/* Why there is no result to read at this return; or NULL. */
static const char *result_obstacle(const struct fetcher *fetcher)
{
	const struct probe_site *site = fetcher->site;

	if (site->exit && site->exit->kind != EXIT_RETURN)
		return "does not exist yet at a tail call; probe the callee's return";
	if (site->scopes.len && !probe_site__has_result(site, fetcher->image))
		return "may be optimised out, as no caller is seen to use it";
	return NULL;
}

static struct error *fetch(struct fetcher *fetcher, const struct probe_argument *argument)
{
	AUTO_VEC struct variables variables = { 0 };
	bool wants_result = fetcher->site->is_return && strstr(argument->text, RESULT);
	const char *obstacle = wants_result ? result_obstacle(fetcher) : NULL;

	if (obstacle) {
		leave_out(fetcher, error__new(RESULT " %s", obstacle));
		return NULL;
	}
	if (argument->kind == ARGUMENT_RAW)
		return add_raw(fetcher, argument, argument->text);
	if (argument->kind == ARGUMENT_RETURN_VALUE)
		return add_return_value(fetcher, argument);
	TRY(list_variables(fetcher, argument, &variables));
	if (argument->kind == ARGUMENT_VARIABLE)
		return add_variable(fetcher, argument, variables.items, fetcher->site->one_of_many);
	vec__for_each(variable, &variables) {
		struct probe_argument one = { .text = variable->name, .variable = variable->name };

		if (variable->name)
			leave_out(fetcher, add_variable(fetcher, &one, variable, false));
	}
	return NULL;
}

struct error *probe_site__fetch_arguments(struct probe_site *site, struct image *image,
					  const struct probe_spec *spec, struct feedback *feedback,
					  struct strbuf *out)
{
	struct fetcher fetcher = { site, image, feedback, .out = out };
	AUTO_VEC struct variables wanted = { 0 };
	struct error *error = NULL;

	site->is_return = spec->point.kind == POINT_RETURN;
	vec__for_each(argument, &spec->arguments)
		TRY(list_variables(&fetcher, argument, &wanted));
	vec__for_each(variable, &wanted)
		if (!site->is_return)
			probe_site__wait_for(site, image, variable);
	vec__for_each(argument, &spec->arguments)
		error = error ?: fetch(&fetcher, argument);
	error = error ?: add_read_checks(&fetcher);
	vec__for_each(check, &fetcher.checks)
		free(check->recipe);
	vec__free(&fetcher.checks);
	words__deinit(&fetcher.names);
	return error;
}
