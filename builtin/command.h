/* What a command is, and how its options are declared. Help comes from the same rows. */
#pragma once

#include "util/base/parse.h"
#include "util/base/strbuf.h"

/* Stores @value in @field. An option that was given no value passes NULL. */
typedef struct error *option_parser(void *field, const char *value);

/*
 * One row of a table that ends with `{ 0 }`:
 *
 *	#define ARG(...) OPTION_FIELD(struct report_args, __VA_ARGS__)
 *	{ 'i', "input", "FILE", "the recording to read", ARG(input) },
 *	{ 's', "sort", "KEYS", "what makes a row", ARG(keys, parse_sort_keys) },
 *	{ .help = "Finding symbols", .group = symbol_options, ARG(symbols, NULL) },
 */
struct option_spec { /* NOLINT(clang-analyzer-optin.performance.Padding): rows go by position */
	char letter; /* or 0 */
	const char *name; /* or NULL */
	/*
	 * NULL for a flag, "FILE" for a value, "[MODE]" for one that may be left out, and "[=N]"
	 * for one that may be left out and must be attached. "FILE..." also takes the words after
	 * it, unless the command has operands.
	 */
	const char *value;
	const char *help;
	/* A table of options to include, whose fields lie within this row's field. */
	const struct option_spec *group;
	size_t offset;
	option_parser *parse;
	int constant; /* what an option without a parser stores in its field, which is an enum */
	void (*choices)(struct strbuf *out); /* lists the values, from their own table; or NULL */
	bool rare; /* -h leaves it out, or the whole of its group */
};

/* Without a parser, the field's type picks one. */
#define OPTION_FIELD(type, member, ...)   \
	.offset = offsetof(type, member), \
	.parse = OPTION_FIRST(__VA_ARGS__ __VA_OPT__(, ) OPTION_PARSER_FOR(((type *)0)->member))
#define OPTION_SETS(type, member, value) .offset = offsetof(type, member), .constant = (value)
#define OPTION_FIRST(...) OPTION_FIRST_OF(__VA_ARGS__, 0)
#define OPTION_FIRST_OF(first, ...) first

/* clang-format off */
#define OPTION_PARSER_FOR(field) _Generic((field),	\
	bool: option__flag,				\
	const char *: option__string,			\
	unsigned int: option__unsigned,			\
	uint64_t: option__u64,				\
	double: option__decimal,			\
	struct string_vec: option__repeated,		\
	struct words: option__words,			\
	struct u32_vec: option__ranges)
/* clang-format on */

option_parser option__flag; /* also accepts --no-NAME, or --NAME if the name starts with no- */
option_parser option__ignore;
option_parser option__string;
option_parser option__unsigned;
option_parser option__u64;
option_parser option__decimal;
option_parser option__repeated; /* collects each use */
option_parser option__words; /* a list with commas */
option_parser option__ranges; /* "0-3,8" */
option_parser option__size; /* bytes, more than 0, in a uint64_t */
option_parser option__duration; /* nanoseconds, more than 0, in a uint64_t */

struct invocation {
	const struct command *command;
	/* The command's name and arguments; after parsing, the operands alone. Ends with NULL. */
	int argc;
	char **argv;
	char **command_line; /* all of it, as typed */
	int status; /* to exit with, unless there is an error */
};

enum operands {
	OPERANDS_NONE,
	OPERANDS_ANYWHERE,
	OPERANDS_END_OPTIONS, /* the first one starts another program's command line */
};

struct command {
	const char *name;
	const char *usage; /* what follows the name */
	const char *summary;
	const struct option_spec *options;
	enum operands operands;
	struct error *(*run)(struct invocation *call);
};

/* Fills @args, which holds the defaults. For -h and --list-opts, it answers and exits. */
struct error *invocation__parse(struct invocation *call, void *args);
