#include "util/probe/fetch.h"

#include <gelf.h>
#include <inttypes.h>
#include <limits.h>

#include "util/base/parse.h"
#include "util/event/trace-format.h"
#include "util/probe/arrival.h"
#include "util/probe/describe.h"
#include "util/probe/lookup.h"
#include "util/probe/name.h"

#define RESULT "$retval"

/* See util/event/read-checks.h. */
struct read_check {
	size_t argument; /* its index */
	struct value last_byte;
};

struct fetcher {
	struct probe_site *site;
	struct image *image;
	bool is_return;
	struct feedback *feedback;
	struct words names; /* that are taken */
	VEC(struct read_check) checks;
	struct strbuf *out;
};

const char *location__obstacle(const struct location *location, const struct probe_site *site,
			       struct image *image)
{
	if (location->kind == LOCATION_OPTIMISED_OUT)
		return "is optimised out here";
	if (location->kind == LOCATION_THREAD_LOCAL)
		return "is thread-local, which probes cannot read";
	if (location->kind == LOCATION_COMPUTED)
		return "is not stored anywhere here, and probes cannot work it out";
	if (location->kind == LOCATION_REGISTER && location->base != RETURN_REGISTER) {
		if (!image->arch)
			return "needs registers of an architecture that we do not know";
		if (location->base >= image->arch->registers->count)
			return "is in a floating-point register, which probes cannot read";
	}
	if (location->load_count > 1 && image->kind == IMAGE_USER &&
	    gelf_getclass(image->elf) == ELFCLASS32 && sizeof(void *) > sizeof(uint32_t))
		return "lies behind a 32-bit pointer in memory, which a 64-bit kernel cannot follow";
	if (location->needs_prologue && probe_site__is_in_prologue(site, image))
		return "is not yet stored here, within the prologue";
	return NULL;
}

/* At a return instruction, the result is still in its register, which DWARF numbers 0. */
static void add_result(const struct fetcher *fetcher, struct strbuf *out)
{
	if (fetcher->site->exit)
		strbuf__printf(out, "%%%s", fetcher->image->arch->registers->by_number[0].name);
	else
		strbuf__puts(out, RESULT);
}

/* Appends the innermost part of a recipe. Returns how many of its loads that includes. */
static uint32_t add_base(const struct fetcher *fetcher, const struct value *value,
			 struct strbuf *out)
{
	const struct location *location = &value->location;
	struct image *image = fetcher->image;
	uint64_t probed = fetcher->site->address, offset = 0;

	if (location->kind == LOCATION_CONSTANT) {
		strbuf__printf(out, "\\%" PRId64, (int64_t)location->base);
		return 0;
	}
	if (location->kind == LOCATION_REGISTER) {
		if (location->base == RETURN_REGISTER)
			add_result(fetcher, out);
		else
			strbuf__printf(out, "%%%s",
				       image->arch->registers->by_number[location->base].name);
		return 0;
	}
	if (image->kind != IMAGE_USER) {
		strbuf__printf(out, "@%s%+" PRId64, value->symbol, location->loads[0]);
		return 1;
	}
	/* The kernel counts from where the file would start if it were mapped as the code is. */
	dso__offset(image->dso, probed, &offset);
	strbuf__printf(out, "@+%#" PRIx64, location->base + location->loads[0] - (probed - offset));
	return 1;
}

static void add_recipe(const struct fetcher *fetcher, const struct value *value, struct strbuf *out)
{
	SCOPED(strbuf) struct strbuf base = { 0 };
	const struct location *location = &value->location;
	uint32_t done = add_base(fetcher, value, &base);

	for (uint32_t i = location->load_count; i-- > done;)
		strbuf__printf(out, "%+" PRId64 "(", location->loads[i]);
	strbuf__puts(out, strbuf__text(&base));
	strbuf__repeat(out, ')', location->load_count - done);
}

static bool is_string_cast(const char *cast)
{
	return !strcmp(cast, "string") || !strcmp(cast, "ustring");
}

/* The kernel takes a string from the place that a recipe's last load would read. */
static struct error *aim_at_string(struct value *value)
{
	struct type target = type__target(&value->type);
	bool is_pointer = type__is_pointer(&value->type);

	if ((!is_pointer && value->type.kind != TYPE_ARRAY) ||
	    (target.kind != TYPE_CHAR && target.kind != TYPE_VOID))
		return error__new("is no pointer to characters, nor an array of them");
	if (is_pointer)
		location__load(&value->location, 0);
	else if (location__is_known(&value->location) && !value->location.load_count)
		value->location.kind = LOCATION_COMPUTED;
	return NULL;
}

static struct error *check_cast(const char *cast, const struct type *type)
{
	static const char *const known[] = { "u8",  "u16", "u32",  "u64",    "s8",
					     "s16", "s32", "s64",  "x8",     "x16",
					     "x32", "x64", "char", "symbol", "symstr" };
	size_t length = strcspn(cast, "[");

	/* The kernel would take in whatever lies beside the value. */
	if (type->size && !cast[length] && strtoul(cast + 1, NULL, 10) > type->size * CHAR_BIT)
		return error__new("has only %" PRIu64 " bits", type->size * CHAR_BIT);
	array__for_each(name, known)
		if (strlen(*name) == length && !strncmp(*name, cast, length))
			return NULL;
	return error__new("cannot be shown as '%s'; we have string, and u, s or x with an optional "
			  "8, 16, 32 or 64",
			  cast);
}

static struct error *add_type(const struct value *value, const char *cast, struct strbuf *out)
{
	const struct type *type = &value->type;
	bool only_a_style = !cast[0] || (strchr("usx", cast[0]) && !cast[1]);

	if (!only_a_style && !is_string_cast(cast))
		TRY(check_cast(cast, type));
	if (value->bit_size && type->is_signed && cast[0] != 'u' && cast[0] != 'x')
		return error__new(
			"is a signed bitfield, and probes drop the sign; add :u for its bits");
	if (value->bit_size) {
		strbuf__printf(out, ":b%u@%u/%u", value->bit_size, value->bit_offset,
			       value->word_size * CHAR_BIT);
		return NULL;
	}
	if (!only_a_style) {
		strbuf__printf(out, ":%s", cast);
		return NULL;
	}
	if (type->kind == TYPE_ARRAY)
		return error__new("is an array; give an index");
	if (!type->size || type->size > sizeof(uint64_t) || !powerof2(type->size))
		return error__new("does not fit a probe's 64 bits%s",
				  type->kind == TYPE_STRUCT || type->kind == TYPE_UNION ?
					  "; name a member" :
					  "");
	strbuf__printf(out, ":%c%" PRIu64,
		       cast[0]		       ?:
			       type->is_signed ? 's' :
						 'x',
		       type->size * CHAR_BIT);
	return NULL;
}

/* A recipe for the kernel ends in a load or a plain base; it has no sums and no bare addresses. */
static void fit_to_kernel(struct location *location)
{
	if (location->kind == LOCATION_CONSTANT && !location->load_count)
		location->base += location->addend;
	else if (location__is_known(location) &&
		 (location->addend ||
		  (location->kind == LOCATION_ADDRESS && !location->load_count)))
		location->kind = LOCATION_COMPUTED;
}

static struct error *encode(const struct fetcher *fetcher, struct value *value, const char *cast,
			    struct strbuf *out)
{
	struct location *location = &value->location;
	SCOPED(strbuf) struct strbuf type = { 0 };

	if (!*cast && value->type.kind == TYPE_ARRAY &&
	    type__target(&value->type).kind == TYPE_CHAR)
		cast = "string";
	if (!*cast && fetcher->site->for_people && value->type.kind == TYPE_STRING)
		cast = "string";
	if (!*cast && fetcher->site->for_people && !value->type.is_signed &&
	    value->type.kind >= TYPE_INTEGER && value->type.kind <= TYPE_ENUM)
		cast = "u";
	if (is_string_cast(cast))
		TRY(aim_at_string(value));
	TRY(add_type(value, cast, &type));
	fit_to_kernel(location);

	const char *obstacle = location__obstacle(location, fetcher->site, fetcher->image);

	if (obstacle)
		return error__new("%s", obstacle);
	if (fetcher->is_return && location->kind == LOCATION_REGISTER &&
	    location->base != RETURN_REGISTER)
		return error__new("is gone when the function has returned");
	add_recipe(fetcher, value, out);
	strbuf__puts(out, strbuf__text(&type));
	return NULL;
}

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

/* A number's last byte is mostly 0, which ends the string at once. */
static void plan_read_check(struct fetcher *fetcher, struct value value)
{
	uint64_t size = value.word_size ?: value.type.size;

	if (size && size <= sizeof(uint64_t))
		value.location.loads[value.location.load_count - 1] += (int64_t)size - 1;
	vec__push(&fetcher->checks, (struct read_check){ fetcher->names.len, value });
}

static struct error *add_read_checks(const struct fetcher *fetcher)
{
	if (fetcher->names.len + fetcher->checks.len > PROBE_MOST_ARGUMENTS)
		return error__new("a probe has at most %d arguments, and a number behind a pointer "
				  "takes two",
				  PROBE_MOST_ARGUMENTS);
	vec__for_each(check, &fetcher->checks) {
		strbuf__printf(fetcher->out, " _%zu" READ_CHECK_SUFFIX "=",
			       fetcher->names.len - check->argument);
		add_recipe(fetcher, &check->last_byte, fetcher->out);
		strbuf__puts(fetcher->out, ":string");
	}
	return NULL;
}

static struct error *add_value(struct fetcher *fetcher, const struct probe_argument *argument,
			       struct value *value)
{
	SCOPED(strbuf) struct strbuf text = { 0 };
	AUTO(error) struct error *error = encode(fetcher, value, argument->cast ?: "", &text);

	if (error)
		return error__new("%s %s", argument->text, error__message(error));
	if (value->is_behind_pointer && value->location.load_count &&
	    !strstr(strbuf__text(&text), "string"))
		plan_read_check(fetcher, *value);
	return add_argument(fetcher, argument, strbuf__text(&text));
}

static void leave_out(const struct fetcher *fetcher, struct error *error)
{
	SCOPED(strbuf) struct strbuf place = { 0 };

	if (!error)
		return;
	image__describe(fetcher->image, fetcher->site->address, fetcher->is_return, &place);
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
	const char *result = fetcher->is_return ? strstr(recipe, RESULT) : NULL;

	if (result) {
		strbuf__add(&text, recipe, result - recipe);
		add_result(fetcher, &text);
		recipe = result + strlen(RESULT);
	}
	strbuf__printf(&text, "%s%s%s", recipe, argument->cast ? ":" : "", argument->cast ?: "");
	return add_argument(fetcher, argument, strbuf__text(&text));
}

static struct error *add_return_value(struct fetcher *fetcher,
				      const struct probe_argument *argument)
{
	bool is_string = argument->cast && is_string_cast(argument->cast);
	struct value value;

	if (!fetcher->is_return)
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
	bool wants_result = fetcher->is_return && strstr(argument->text, RESULT);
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
	struct fetcher fetcher = { site, image, spec->point.kind == POINT_RETURN, feedback,
				   .out = out };
	AUTO_VEC struct variables wanted = { 0 };
	struct error *error = NULL;

	vec__for_each(argument, &spec->arguments)
		TRY(list_variables(&fetcher, argument, &wanted));
	vec__for_each(variable, &wanted)
		if (!fetcher.is_return)
			probe_site__wait_for(site, image, variable);
	vec__for_each(argument, &spec->arguments)
		error = error ?: fetch(&fetcher, argument);
	error = error ?: add_read_checks(&fetcher);
	vec__free(&fetcher.checks);
	words__deinit(&fetcher.names);
	return error;
}
