#include "builtin/sampling-options.h"

#include <ctype.h>

#include "builtin/target-options.h"

enum {
	PERF_STACK_COPY = 8192,
	LARGEST_RING = 1 << 30,
};

static struct error *parse_positive(const char *text, uint64_t max, uint64_t *number)
{
	TRY(parse__number(text, max, number));
	return *number ? NULL : error__new("must be at least 1");
}

static struct error *parse_period(void *field, const char *value)
{
	return parse_positive(value, INT64_MAX, field);
}

static struct error *parse_frequency(void *field, const char *value)
{
	if (strcmp(value, "max") != 0)
		return parse_positive(value, INT64_MAX, field);
	*(uint64_t *)field = event__max_frequency();
	return NULL;
}

static const struct {
	const char *name;
	struct call_graph defaults;
} call_graphs[] = {
	{ "unwind", { CALL_GRAPH_UNWOUND, .stack_size = LARGEST_STACK_COPY } },
	{ "fp", { .mode = CALL_GRAPH_FRAME_POINTERS } },
	{ "dwarf", { CALL_GRAPH_COPIED, .stack_size = PERF_STACK_COPY } },
	{ "lbr", { .mode = CALL_GRAPH_BRANCHES } },
	{ "none", { .mode = CALL_GRAPH_NONE } },
};

/* The number after the comma is the size of a copy, or else a count of frames. */
static struct error *parse_call_graph_limit(struct call_graph *graph, const char *text)
{
	uint64_t limit;

	TRY(parse_positive(text, LARGEST_STACK_COPY, &limit));
	if (graph->stack_size)
		graph->stack_size = roundup(limit, sizeof(uint64_t));
	else
		graph->max_frames = limit;
	return NULL;
}

static struct error *parse_call_graph(void *field, const char *value)
{
	AUTO_FREE char *mode = mem__strndup(value, strcspn(value, ","));
	const char *comma = strchr(value, ',');
	struct call_graph *graph = field;

	array__for_each(known, call_graphs) {
		if (!strcmp(known->name, mode)) {
			*graph = known->defaults;
			return comma ? parse_call_graph_limit(graph, comma + 1) : NULL;
		}
	}
	return error__new("'%s' is not supported; we have unwind, fp, dwarf, lbr and none", mode);
}

/* As in perf, -g does not undo an earlier --call-graph. */
static struct error *enable_call_graph(void *field, UNUSED const char *value)
{
	const struct call_graph *graph = field;

	return graph->mode == CALL_GRAPH_NONE ? parse_call_graph(field, "unwind") : NULL;
}

struct error *option__ring_size(void *field, const char *value)
{
	uint64_t wanted, *size = field;

	if (*value && isdigit(value[strlen(value) - 1])) {
		TRY(parse_positive(value, UINT32_MAX, &wanted));
		wanted *= getpagesize();
	} else {
		TRY(parse__size(value, &wanted));
	}
	if (wanted > LARGEST_RING)
		return error__new("'%s' is more than 1G", value);
	for (*size = getpagesize(); *size < wanted;)
		*size *= 2;
	return NULL;
}

static struct error *parse_threads(void *field, const char *value)
{
	uint64_t count;

	TRY(parse_positive(value, MOST_UNWIND_THREADS, &count));
	*(unsigned int *)field = count;
	return NULL;
}

#define ARG(...) OPTION_FIELD(struct sampling, __VA_ARGS__)

const struct option_spec sampling_options[] = {
	{ .help = "", .group = event_options, ARG(events, NULL) },
	{ 'F', "freq", "HZ", "samples a second, or 'max' (default: 4000)",
	  ARG(frequency, parse_frequency) },
	{ 'c', "count", "N", "one sample for every N events", ARG(period, parse_period) },
	{ 'g', NULL, NULL, "whole stacks, with or without frame pointers",
	  ARG(call_graph, enable_call_graph) },
	{ 0, "call-graph", "MODE", "unwind[,BYTES] as -g does, fp[,FRAMES], dwarf[,BYTES] or lbr",
	  ARG(call_graph, parse_call_graph) },
	{ 0, "user-callchains", NULL, "leave the kernel's callers out of the stacks",
	  ARG(only_user_frames), .rare = true },
	{ 0, "kernel-callchains", NULL, "leave user space out of the stacks",
	  ARG(only_kernel_frames), .rare = true },
	{ 0, "unwind-threads", "N", "unwind on N threads (default: as many as the samples need)",
	  ARG(unwind_threads, parse_threads), .rare = true },
	{ 0, "strict-freq", NULL, "fail if -F is more than the kernel allows",
	  ARG(strict_frequency), .rare = true },
	{ 'r', "realtime", "PRIORITY", "take the samples at this real-time priority, from 1 to 99",
	  ARG(realtime_priority), .rare = true },
	{ 'm', "mmap-pages", "PAGES", "each CPU's buffer, in pages or as a size such as 4M",
	  ARG(ring_size, option__ring_size) },
	{ 0 },
};
