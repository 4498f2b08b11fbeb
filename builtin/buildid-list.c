/* profiler buildid-list: the binaries behind a recording, and where their names come from. */
#include "builtin/recorded-dsos.h"
#include "builtin/symbol-options.h"
#include "util/base/text.h"
#include "util/symbol/running-kernel.h"

struct list_args {
	struct session session;
	bool verbose, kernel;
};

#define ARG(...) OPTION_FIELD(struct list_args, __VA_ARGS__)

static const struct option_spec options[] = {
	{ 'v', "verbose", NULL, "show each place that was tried, and what came of it",
	  ARG(verbose) },
	{ 'k', "kernel", NULL, "show the running kernel's build id", ARG(kernel) },
	{ 'H', "with-hits", NULL, "as in perf; only binaries with samples are ever listed",
	  .parse = option__ignore },
	{ .help = "", .group = input_options, ARG(session, NULL) },
	{ .help = "Finding symbols", .group = symbol_options, ARG(session.symbol_config, NULL) },
	{ 0 },
};

static void put_printable(const char *before, const char *text)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };

	printf("%s%s", before, text__printable(&scratch, text));
}

static void print_search(struct dso *dso)
{
	const char *explanation;
	size_t count;
	const struct dso_attempt *attempts = dso__attempts(dso, &count);

	for (size_t i = 0; i < count; i++) {
		put_printable(attempts[i].used ? "    used  " : "    tried ", attempts[i].place);
		put_printable(": ", attempts[i].outcome);
		putchar('\n');
	}
	if (dso__trouble(dso, &explanation) != DSO_FINE) {
		put_printable("    note: ", explanation);
		putchar('\n');
	}
	if (dso__doubt(dso))
		printf("    unverified: %s\n", dso__doubt(dso));
}

static struct error *print_id(const struct build_id *id, const char *whose)
{
	if (!id->size)
		return error__new("%s has no build id", whose);
	puts(build_id__text(id).hex);
	return NULL;
}

/* As in perf, the input may be a binary. */
static struct dso *input_as_binary(const struct session *session, struct dsos *dsos)
{
	struct dso *dso = NULL;

	if (session->inputs.len == 1)
		error__free(dsos__open_file(dsos, session->inputs.items[0], &dso));
	return dso;
}

static void list_args__deinit(struct list_args *args)
{
	session__deinit(&args->session);
}

static struct error *run(struct invocation *call)
{
	SCOPED(list_args) struct list_args args = { 0 };
	AUTO_VEC struct dso_vec sampled = { 0 };

	TRY(invocation__parse(call, &args));
	if (args.kernel) {
		struct build_id id = running_kernel__build_id();

		return print_id(&id, "the running kernel");
	}

	AUTO(dsos) struct dsos *named = dsos__new(&args.session.symbol_config, NULL);
	struct dso *binary = input_as_binary(&args.session, named);

	if (binary && !args.verbose)
		return print_id(dso__build_id(binary), dso__path(binary));
	if (binary)
		vec__push(&sampled, binary);
	else
		TRY(session__read_sampled_dsos(&args.session, &sampled));
	vec__for_each(dso, &sampled) {
		printf("%-*s", 2 * BUILD_ID_MAX_SIZE, build_id__text(dso__build_id(*dso)).hex);
		put_printable(" ", dso__path(*dso));
		putchar('\n');
		if (args.verbose)
			print_search(*dso);
	}
	return NULL;
}

const struct command buildid_list_command = {
	.name = "buildid-list",
	.usage = "[OPTIONS]",
	.summary = "List the binaries in a recording",
	.options = options,
	.run = run,
};
