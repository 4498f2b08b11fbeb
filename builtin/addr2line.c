/* profiler addr2line: the names and lines that reports use, in binutils' format. */
#include <errno.h>

#include "builtin/srcline-options.h"
#include "ui/stdio/addr2line.h"
#include "ui/stdio/console.h"

enum { READ_SIZE = 1 << 20 };

struct addr2line_args {
	const char *file;
	struct addr2line_format format;
	struct srcline_config srcline;
	struct symbol_config symbols;
};

#define ARG(...) OPTION_FIELD(struct addr2line_args, __VA_ARGS__)

static const struct option_spec options[] = {
	{ 'e', "exe", "FILE", "the binary or library (default: a.out)", ARG(file) },
	{ 'a', "addresses", NULL, "show each address before its answer", ARG(format.addresses) },
	{ 'f', "functions", NULL, "show function names", ARG(format.functions) },
	{ 'i', "inlines", NULL, "also show where inlined code was called", ARG(format.inlines) },
	{ 'C', "demangle", NULL, "demangle function names", ARG(format.demangle) },
	{ 's', "basenames", NULL, "leave out directories", ARG(format.basenames) },
	{ 'p', "pretty-print", NULL, "show each level on one line", ARG(format.pretty) },
	{ 0, "symfs", "DIR", "look for debug files under DIR", ARG(symbols.symfs) },
	{ .help = "Finding source lines", .group = srcline_options, ARG(srcline, NULL) },
	{ 0 },
};

struct translator {
	const struct addr2line_format *format;
	struct srcline_chain *chain;
	struct dso *dso;
	VEC(struct srcline_query) queries;
};

static void translator__deinit(struct translator *translator)
{
	srcline_chain__free(translator->chain);
	vec__free(&translator->queries);
}

/* As in binutils, a word that is no address is 0: scripts send one to find the end of a reply. */
static void translator__add(struct translator *translator, const char *word)
{
	vec__extend(&translator->queries, 1)->address = strtoull(word, NULL, 16);
}

static void translator__flush(struct translator *translator)
{
	const struct addr2line_format *format = translator->format;
	int detail = SRCLINE_LINES | (format->functions || format->inlines ? SRCLINE_INLINES : 0);

	srcline_chain__resolve(translator->chain, translator->dso, detail,
			       translator->queries.items, translator->queries.len);
	vec__for_each(query, &translator->queries)
		addr2line__print(format, translator->dso, query);
	translator->queries.len = 0;
	fflush(stdout);
}

/* Answers all the lines that have arrived as one batch, so a file is fast and a dialogue works. */
static struct error *translator__read_input(struct translator *translator)
{
	AUTO_FREE char *input = mem__zalloc(READ_SIZE + 1, 1);
	size_t held = 0;
	ssize_t got;

	while ((got = TEMP_FAILURE_RETRY(read(STDIN_FILENO, input + held, READ_SIZE - held))) > 0) {
		char *line = input, *end = input + held + got;

		for (char *newline; (newline = memchr(line, '\n', end - line));
		     line = newline + 1) {
			*newline = '\0';
			translator__add(translator, line);
		}
		translator__flush(translator);
		held = end - line;
		if (held == READ_SIZE)
			return error__new("standard input is not a list of addresses");
		memmove(input, line, held);
	}
	input[held] = '\0';
	if (held)
		translator__add(translator, input);
	return got < 0 ? error__system(errno, "standard input") : NULL;
}

static struct error *run(struct invocation *call)
{
	struct addr2line_args args = { .file = "a.out" };

	TRY(invocation__parse(call, &args));

	AUTO(dsos) struct dsos *dsos = dsos__new(&args.symbols, console__feedback());
	SCOPED(translator) struct translator translator = { .format = &args.format };

	TRY(srcline_chain__new(&args.srcline, console__feedback(), &translator.chain));
	TRY(dsos__open_file(dsos, args.file, &translator.dso));
	for (int i = 0; i < call->argc; i++)
		translator__add(&translator, call->argv[i]);
	if (!call->argc)
		TRY(translator__read_input(&translator));
	translator__flush(&translator);
	return NULL;
}

const struct command addr2line_command = {
	.name = "addr2line",
	.usage = "-e FILE [OPTIONS] [ADDRESS...]",
	.summary = "Turn addresses into functions and source lines",
	.options = options,
	.operands = OPERANDS_ANYWHERE,
	.run = run,
};
