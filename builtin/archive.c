/* profiler archive: what a recording needs for its names on another machine. */
#include "util/symbol/archive.h"

#include <errno.h>

#include "builtin/recorded-dsos.h"
#include "builtin/symbol-options.h"
#include "ui/stdio/console.h"

struct archive_args {
	struct session session;
	const char *output;
};

#define ARG(...) OPTION_FIELD(struct archive_args, __VA_ARGS__)

static const struct option_spec options[] = {
	{ 'o', "output", "FILE", "the archive, compressed by its suffix (default: INPUT.tar.bz2)",
	  ARG(output) },
	{ .help = "", .group = input_options, ARG(session, NULL) },
	{ .help = "Finding symbols", .group = symbol_options, ARG(session.symbol_config, NULL) },
	{ 0 },
};

static struct error *add(struct archive *archive, const struct session *session, struct dso *dso)
{
	AUTO(error)
	struct error *error = archive__add(archive, dso, reader__header(session->readers.items[0]));
	const char *why;

	if (!error || error__code(error) != ENOENT)
		return TAKE(error);
	if (dso__trouble(dso, &why) == DSO_FINE)
		why = "the recording holds no id by which to find it there";
	feedback__warn(session->feedback, "%s is left out: %s", dso__path(dso), why);
	return NULL;
}

static void archive_args__deinit(struct archive_args *args)
{
	session__deinit(&args->session);
}

static struct error *run(struct invocation *call)
{
	SCOPED(archive_args) struct archive_args args = { 0 };
	SCOPED(archive) struct archive archive = { 0 };
	AUTO_VEC struct dso_vec sampled = { 0 };
	struct session *session = &args.session;

	TRY(invocation__parse(call, &args));
	vec__append(&session->inputs, call->argv, call->argc);
	if (session->inputs.len <= 1)
		TRY(session__read_sampled_dsos(session, &sampled));
	/* A folder turns out to be several only as it is read. */
	if (session->inputs.len > 1)
		return error__new("archive takes one recording");

	const char *input = session->inputs.items[0];
	AUTO_FREE char *beside = mem__printf("%s.tar.bz2",
					     strcmp(input, "-") ? input : "perf.data");

	TRY(session__check_output(session, args.output ?: beside));
	TRY(archive__begin(&archive, args.output ?: beside));
	vec__for_each(dso, &sampled) {
		feedback__progress(session->feedback, "Packing", dso - sampled.items, sampled.len);
		TRY(add(&archive, session, *dso));
	}
	if (!archive.count)
		return error__new("%s has no binaries to pack", input);
	TRY(archive__finish(&archive));
	feedback__progress_done(session->feedback);
	printf("Packed %zu of %zu binaries. Copy both files to the other machine, and there run:\n\n"
	       "    mkdir -p ~/.debug && tar xf %s -C ~/.debug\n",
	       archive.count, sampled.len, archive.path);
	return NULL;
}

const struct command archive_command = {
	.name = "archive",
	.usage = "[OPTIONS] [RECORDING]",
	.summary = "Pack the binaries that a recording needs on another machine",
	.options = options,
	.operands = OPERANDS_ANYWHERE,
	.run = run,
};
