#include "builtin/command.h"

#include <getopt.h>

#include "builtin/help.h"
#include "builtin/perf-options.h"
#include "util/base/arena.h"
#include "util/base/text.h"

enum { FIRST_LONG_CODE = 256 };

/* One way to spell an option. */
struct option_binding {
	const struct option_spec *spec;
	void *field;
	const char *name;
	bool negated;
	enum { ROLE_OPTION, ROLE_HELP, ROLE_NEEDLESS, ROLE_ABSENT } role;
};

/* A command's tables, flattened into what getopt_long() takes. */
struct grammar {
	VEC(struct option_binding) bindings;
	VEC(struct option) long_options;
	struct strbuf letters;
	struct arena names;
};

static int argument_kind(const struct option_spec *spec)
{
	if (!spec->value)
		return no_argument;
	return spec->value[0] == '[' ? optional_argument : required_argument;
}

static void grammar__bind(struct grammar *grammar, struct option_binding binding)
{
	int kind = argument_kind(binding.spec);
	int code = FIRST_LONG_CODE + (int)grammar->bindings.len;

	if (binding.name)
		vec__push(&grammar->long_options,
			  (struct option){ binding.name, kind, NULL, code });
	if (binding.spec->letter && !binding.negated) {
		strbuf__putc(&grammar->letters, binding.spec->letter);
		strbuf__repeat(&grammar->letters, ':', kind);
	}
	vec__push(&grammar->bindings, binding);
}

static void grammar__add(struct grammar *grammar, const struct option_spec *table, void *args)
{
	for (const struct option_spec *spec = table; spec && spec->help; spec++) {
		void *field = (char *)args + spec->offset;

		if (spec->group) {
			grammar__add(grammar, spec->group, field);
			continue;
		}
		grammar__bind(grammar, (struct option_binding){ spec, field, .name = spec->name });
		if (spec->name && spec->parse == option__flag) {
			const char *opposite = text__starts_with(spec->name, "no-") ?
						       spec->name + strlen("no-") :
						       arena__printf(&grammar->names, "no-%s",
								     spec->name);

			grammar__bind(grammar, (struct option_binding){ spec, field, opposite,
									.negated = true });
		}
	}
}

static bool grammar__has(const struct grammar *grammar, const char *name)
{
	vec__for_each(binding, &grammar->bindings)
		if (binding->name && !strcmp(binding->name, name))
			return true;
	return false;
}

static void grammar__add_from_perf(struct grammar *grammar, const struct command *command,
				   const struct perf_option *table, int role)
{
	for (const struct perf_option *option = table; option->commands; option++) {
		const struct option_spec *spec = &option->spec;

		if (perf_option__is_of(option, command) && !grammar__has(grammar, spec->name))
			grammar__bind(grammar, (struct option_binding){ spec, .name = spec->name,
									.role = role });
	}
}

static void grammar__init(struct grammar *grammar, const struct command *command, void *args)
{
	strbuf__puts(&grammar->letters, command->operands == OPERANDS_END_OPTIONS ? "+:" : ":");
	grammar__add(grammar, command->options, args);
	for (const struct option_spec *spec = help_options; spec->help; spec++)
		grammar__bind(grammar, (struct option_binding){ spec, .name = spec->name,
								.role = ROLE_HELP });
	grammar__add_from_perf(grammar, command, needless_options, ROLE_NEEDLESS);
	grammar__add_from_perf(grammar, command, absent_options, ROLE_ABSENT);
	vec__extend(&grammar->long_options, 1);
}

static void grammar__deinit(struct grammar *grammar)
{
	vec__free(&grammar->bindings);
	vec__free(&grammar->long_options);
	strbuf__deinit(&grammar->letters);
	arena__deinit(&grammar->names);
}

/* The binding for a code from getopt_long(), or NULL. */
static const struct option_binding *grammar__find(const struct grammar *grammar, int code)
{
	if (code >= FIRST_LONG_CODE)
		return &grammar->bindings.items[code - FIRST_LONG_CODE];
	vec__for_each(binding, &grammar->bindings)
		if (code && binding->spec->letter == code)
			return binding;
	return NULL;
}

static struct error *name_option(const struct option_binding *binding, struct error *error)
{
	if (binding->name)
		return error__wrap(error, "--%s", binding->name);
	return error__wrap(error, "-%c", binding->spec->letter);
}

static struct error *unsupported(const struct option_spec *spec)
{
	if (spec->letter)
		return error__new("perf's -%c (--%s) is not supported; %s", spec->letter,
				  spec->name, spec->help);
	return error__new("perf's --%s is not supported; %s", spec->name, spec->help);
}

/* Explains why getopt_long() refused the word that it just read. */
static struct error *refusal(const struct grammar *grammar, const struct invocation *call)
{
	const struct option_binding *known = grammar__find(grammar, optopt);

	if (known && known->role == ROLE_ABSENT)
		return unsupported(known->spec);
	if (known && known->spec->value)
		return name_option(known, error__new("needs a value (%s)", known->spec->value));
	if (known)
		return name_option(known, error__new("takes no value"));

	const char *word = call->argv[optind - 1];
	AUTO_FREE char *typed = optopt ? mem__printf("-%c", optopt) :
					 mem__strndup(word, strcspn(word, "="));
	AUTO_FREE char *advice = mem__printf("see 'profiler %s --help'", call->command->name);
	SCOPED(arena) struct arena spellings = { 0 };
	struct suggestion suggestion = { .typed = typed };

	vec__for_each(binding, &grammar->bindings)
		if (binding->name && binding->role != ROLE_ABSENT)
			suggestion__consider(&suggestion,
					     arena__printf(&spellings, "--%s", binding->name));
	return suggestion__error(&suggestion, "option", advice);
}

static bool takes_several(const struct option_spec *spec, const struct command *command)
{
	return spec->value && text__ends_with(spec->value, "...") &&
	       command->operands == OPERANDS_NONE;
}

static struct error *apply(const struct option_binding *binding, struct invocation *call)
{
	const struct option_spec *spec = binding->spec;
	const char *value = optarg, *next = call->argv[optind];

	if (binding->role == ROLE_ABSENT)
		return unsupported(spec);
	if (binding->negated) {
		*(bool *)binding->field = false;
		return NULL;
	}
	if (!spec->parse) {
		*(int *)binding->field = spec->constant;
		return NULL;
	}
	if (argument_kind(spec) == optional_argument && spec->value[1] != '=' && !value && next &&
	    next[0] != '-')
		value = call->argv[optind++];
	TRY(name_option(binding, spec->parse(binding->field, value)));
	while (takes_several(spec, call->command) && call->argv[optind] &&
	       call->argv[optind][0] != '-')
		TRY(name_option(binding, spec->parse(binding->field, call->argv[optind++])));
	return NULL;
}

static void list_options(const struct grammar *grammar)
{
	vec__for_each(binding, &grammar->bindings)
		if (binding->name && binding->role != ROLE_ABSENT)
			printf("--%s\n", binding->name);
}

struct error *invocation__parse(struct invocation *call, void *args)
{
	SCOPED(grammar) struct grammar grammar = { 0 };
	int code;

	grammar__init(&grammar, call->command, args);
	if (call->argc == 2 && !strcmp(call->argv[1], "--list-opts")) {
		list_options(&grammar);
		exit(EXIT_SUCCESS);
	}
	optind = 0;
	while ((code = getopt_long(call->argc, call->argv, strbuf__text(&grammar.letters),
				   grammar.long_options.items, NULL)) != -1) {
		const struct option_binding *binding = grammar__find(&grammar, code);

		if (!binding)
			return refusal(&grammar, call);
		if (binding->role == ROLE_HELP) {
			command__print_help(call->command, binding->name != NULL);
			exit(EXIT_SUCCESS);
		}
		TRY(apply(binding, call));
	}
	call->argc -= optind;
	call->argv += optind;
	if (call->argc && call->command->operands == OPERANDS_NONE)
		return error__new("unexpected argument '%s'; see 'profiler %s -h'", call->argv[0],
				  call->command->name);
	return NULL;
}
