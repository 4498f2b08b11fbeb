/* profiler mem and c2c: record and report, with the options that memory accesses need. */
#include "builtin/command.h"
#include "util/base/text.h"
#include "util/event/memory.h"

enum { DEFAULT_LATENCY = 30 };

extern const struct command record_command, report_command;

static struct error *parse_type(void *field, const char *value)
{
	static const char *const names[] = { "load", "store" };
	struct memory_request *request = field;
	SCOPED(words) struct words types = { 0 };
	size_t type;

	request->loads = request->stores = false;
	words__split(&types, value, ",");
	vec__for_each(name, &types) {
		TRY(parse__choice(*name, names, ARRAY_SIZE(names), "type", &type));
		*(type ? &request->stores : &request->loads) = true;
	}
	return NULL;
}

static const struct option_spec options[] = {
	{ 't', "type", "LIST", "load, store, or both (default)", .parse = parse_type },
	{ 0, "ldlat", "CYCLES", "on Intel, only loads that take this long (default: 30)",
	  OPTION_FIELD(struct memory_request, least_latency) },
	{ 0 },
};

/* Runs @command with @first before the arguments that follow the word "record" or "report". */
static struct error *hand_over(struct invocation *call, const struct command *command,
			       const char *const *first)
{
	AUTO_VEC struct string_vec words = { 0 };

	vec__push(&words, command->name);
	while (*first)
		vec__push(&words, *first++);
	vec__append(&words, call->argv + 1, (size_t)call->argc); /* with the NULL */
	call->command = command;
	call->argc = (int)words.len - 1;
	call->argv = (char **)words.items;
	return command->run(call);
}

/* perf takes --ldlat after the word "record". */
static struct error *take_latency(struct invocation *call, struct memory_request *request)
{
	if (call->argc < 3 || !text__starts_with(call->argv[1], "--ldlat"))
		return NULL;

	const char *value = strchr(call->argv[1], '=');
	int used = value ? 1 : 2;

	TRY(error__wrap(option__unsigned(&request->least_latency,
					 value ? value + 1 : call->argv[2]),
			"--ldlat"));
	call->argc -= used;
	call->argv += used;
	return NULL;
}

static struct error *run_with(struct invocation *call, const char *report_option)
{
	struct memory_request request = { true, true, DEFAULT_LATENCY };
	SCOPED(strbuf) struct strbuf events = { 0 };

	TRY(invocation__parse(call, &request));
	if (call->argc && !strcmp(call->argv[0], "report"))
		return hand_over(call, &report_command,
				 (const char *[]){ report_option, "-n", NULL });
	if (!call->argc || strcmp(call->argv[0], "record"))
		return error__new("say 'profiler %s record COMMAND' or 'profiler %s report'",
				  call->command->name, call->command->name);
	TRY(take_latency(call, &request));
	TRY(memory_events__spell(&request, NULL, &events));
	return hand_over(call, &record_command,
			 (const char *[]){ "-d", "-W", "--sample-cpu", "-e", strbuf__text(&events),
					   NULL });
}

static struct error *run_mem(struct invocation *call)
{
	return run_with(call, "--mem-mode");
}

static struct error *run_c2c(struct invocation *call)
{
	return run_with(call, "--cache-lines");
}

const struct command mem_command = {
	.name = "mem",
	.usage = "[OPTIONS] record|report [ITS OPTIONS]",
	.summary = "Sample loads and stores with their latency",
	.options = options,
	.operands = OPERANDS_END_OPTIONS,
	.run = run_mem,
};

const struct command c2c_command = {
	.name = "c2c",
	.usage = "[OPTIONS] record|report [ITS OPTIONS]",
	.summary = "Find the cache lines that threads contend for",
	.options = options,
	.operands = OPERANDS_END_OPTIONS,
	.run = run_c2c,
};
