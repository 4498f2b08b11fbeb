/* profiler record: samples, written to a file. */
#include <inttypes.h>

#include "builtin/hardware-options.h"
#include "builtin/sampling-options.h"
#include "builtin/service-options.h"
#include "builtin/target-options.h"
#include "ui/stdio/console.h"
#include "util/base/file.h"
#include "util/heap/channel.h"
#include "util/probe/target-probes.h"
#include "util/profile/table.h"
#include "util/record/recorder.h"

enum { HIGHEST_COMPRESSION = 22 };

/* Fewer truncated stacks than this are in any recording, and are not worth a warning. */
#define NOTABLE_PERCENT 1.0

struct record_args {
	struct recorder_options recorder;
	struct target_probes probes;
	struct push_options push;
	const char *triggers; /* events */
	uint64_t heap_interval; /* 0 unless the heap is recorded */
	bool quiet, verbose, dry_run;
	bool no_cache;
};

static void record_args__deinit(struct record_args *args)
{
	heap_channel__free(args->recorder.sampler.sampling.heap);
	target_options__deinit(&args->recorder.target);
	sampling__deinit(&args->recorder.sampler.sampling);
	target_probes__deinit(&args->probes);
	vec__free(&args->recorder.rotation.on_events);
	vec__free(&args->recorder.switches);
	vec__free(&args->push.labels);
}

static struct error *parse_compression(void *field, const char *value)
{
	uint64_t level = 1;

	if (value)
		TRY(parse__number(value, HIGHEST_COMPRESSION, &level));
	*(int *)field = (int)level;
	return NULL;
}

static struct error *parse_heap(void *field, const char *value)
{
	uint64_t *interval = field;

	*interval = DEFAULT_HEAP_INTERVAL;
	if (value)
		TRY(parse__size(value, interval));
	return *interval && *interval <= LARGEST_HEAP_INTERVAL ?
		       NULL :
		       error__new("must be from 1, for every allocation, to 1G");
}

/* The instructions for profiling a JIT tell users to ask for the clock that we always use. */
static struct error *parse_clock(UNUSED void *field, const char *value)
{
	static const char *const names[] = { "1", "mono", "monotonic", "CLOCK_MONOTONIC" };

	array__for_each(name, names)
		if (!strcasecmp(*name, value))
			return NULL;
	return error__new("'%s' is not supported; times are always CLOCK_MONOTONIC", value);
}

#define ARG(...) OPTION_FIELD(struct record_args, __VA_ARGS__)

static const struct option_spec options[] = {
	{ 0, "dry-run", NULL, "only check the options", ARG(dry_run), .rare = true },
	{ 'q', "quiet", NULL, "print nothing but errors", ARG(quiet) },
	{ 'v', "verbose", NULL, "say which events were opened, at what rates", ARG(verbose),
	  .rare = true },

	{ .help = "What to profile", .group = target_options, ARG(recorder.target, NULL) },
	{ 'i', "no-inherit", NULL, "leave out children, and threads that start later",
	  ARG(recorder.target.no_inherit) },
	{ 0, "per-thread", NULL, "the same as -i", ARG(recorder.target.no_inherit), .rare = true },
	{ 'D', "delay", "MS",
	  "start after MS milliseconds, or with -1 when told to; or sample only in 10-50,80-90",
	  ARG(recorder.switches, option__delay) },
	{ 0, "control", "fifo:IN[,ACK]", "take the commands enable, disable, snapshot and stop",
	  ARG(recorder.control), .rare = true },

	{ .help = "What to sample",
	  .group = sampling_options,
	  ARG(recorder.sampler.sampling, NULL) },
	{ 0, "no-language-frames", NULL, "leave Python's and Java's frames out of the stacks",
	  ARG(recorder.sampler.sampling.no_language_frames), .rare = true },
	{ 0, "off-cpu", NULL, "also the time spent blocked, or waiting for a CPU",
	  ARG(recorder.sampler.sampling.off_cpu) },
	{ 0, "heap", "[=BYTES]",
	  "also allocations: one in so many bytes (default: 512K), or 1 for all",
	  ARG(heap_interval, parse_heap) },
	{ 0, "span", "SPAN",
	  "also time each FUNCTION call, or each START,END of probes, markers or tracepoints",
	  ARG(probes.spans) },
	{ 0, "latency", NULL, "also context switches, for 'report --latency'",
	  ARG(recorder.sampler.sampling.switch_events) },
	{ 0, "switch-events", NULL, "the same as --latency",
	  ARG(recorder.sampler.sampling.switch_events), .rare = true },
	{ 0, "sample-cpu", NULL, "each sample's CPU", ARG(recorder.sampler.sampling.sample_cpu) },
	{ 0, "all-cgroups", NULL, "each sample's cgroup",
	  ARG(recorder.sampler.sampling.sample_cgroup), .rare = true },
	{ 'P', "period", NULL, "each sample's period, even where it is fixed",
	  ARG(recorder.sampler.sampling.sample_period), .rare = true },
	{ 'R', "raw-samples", NULL,
	  "the same as --sample-cpu; tracepoints always have their fields",
	  ARG(recorder.sampler.sampling.sample_cpu), .rare = true },
	{ 'k', "clockid", "CLOCK", "the clock of the samples; always 'mono'", .parse = parse_clock,
	  .rare = true },

	{ .help = "Branches and memory accesses",
	  .group = hardware_options,
	  ARG(recorder.sampler.sampling, NULL) },

	{ .help = "Output", .group = (const struct option_spec[]){ { 0 } } },
	{ 'o', "output", "FILE", "where to write, or - for standard output (default: perf.data)",
	  ARG(recorder.output.path) },
	{ 0, "timestamp-filename", NULL, "add the date and time to that name",
	  ARG(recorder.dates_name), .rare = true },
	{ 'z', "compression-level", "[=N]", "compress with zstd, at level 1 to 22 (default: 1)",
	  ARG(recorder.output.compression_level, parse_compression) },
	{ 0, "switch-output", "[=WHEN]",
	  "a new file after a time, at a size, on SIGUSR2, or a list of those",
	  ARG(recorder.rotation, option__rotation) },
	{ 0, "switch-max-files", "N", "keep only the newest N of those files",
	  ARG(recorder.rotation.most_files), .rare = true },
	{ 0, "switch-output-event", "EVENTS", "a new file when one of these events fires",
	  ARG(triggers), .rare = true },
	{ 0, "overwrite", "[=LIMITS]",
	  "keep only the last 64M, or such as 1m, in memory; write on SIGUSR2",
	  ARG(recorder.window, option__window) },
	{ 0, "max-size", "SIZE", "stop once this much has been written",
	  ARG(recorder.most_bytes, option__size), .rare = true },
	{ .help = "", .group = push_options, ARG(push, NULL) },
	{ 'N', "no-buildid-cache", NULL, "copy no binaries to the build-id cache", ARG(no_cache),
	  .rare = true },
	{ 'B', "no-buildid", NULL, "the same as -N; build ids cost nothing", ARG(no_cache),
	  .rare = true },
	{ 0 },
};

static void announce_start(const struct recorder_options *recorder)
{
	if (!recorder->target.command[0] && isatty(STDERR_FILENO))
		console__say("[ profiler record: recording; press Ctrl-C to stop ]");
}

static void announce_events(const struct recorder_options *recorder)
{
	vec__for_each(evsel, &recorder->sampler.sampling.events.events)
		console__say("[ profiler record: %s, %s %" PRIu64 ", %zu descriptors ]",
			     evsel->name, evsel->attr.freq ? "frequency" : "period",
			     (uint64_t)evsel->attr.sample_period, evsel->handles.len);
	announce_start(recorder);
}

static double megabytes(uint64_t bytes)
{
	return (double)bytes / (1024 * 1024);
}

static void announce_file(const struct recorder_options *recorder, const struct finished_file *file)
{
	SCOPED(strbuf) struct strbuf compression = { 0 };

	if (recorder->rotation.keeps_none)
		return;
	if (recorder->output.compression_level)
		strbuf__printf(&compression, ", compressed from %.3f MB",
			       megabytes(file->uncompressed_size));
	console__say("[ profiler record: Captured and wrote %.3f MB %s (%" PRIu64 " samples)%s ]",
		     megabytes(file->size), file->path, file->samples, strbuf__text(&compression));
}

static void warn_of_lost_samples(struct feedback *feedback, const struct sampling *sampling,
				 const struct sampler_totals *totals)
{
	const struct evsel *first = sampling->events.events.items;
	uint64_t lost = totals->source.lost_samples;
	bool lacked_room = totals->source.lacked_room;
	SCOPED(strbuf) struct strbuf time = { 0 };

	if (sampling->events.events.len == 1 && !sampling->inputs.events.len &&
	    !sampling__timer(sampling) && first->attr.freq)
		strbuf__printf(&time, "; they stood for %.2f s of CPU time",
			       (double)lost / (double)first->attr.sample_freq);
	feedback__warn(feedback,
		       "%" PRIu64
		       " samples (%.1f%%) were lost, as they came faster than %s%s; %s%s",
		       lost, MAX(percent_of(lost, lost + totals->samples), 0.1),
		       lacked_room ? "they could be kept" : "this machine takes them",
		       strbuf__text(&time),
		       sampling->off_cpu ? "copy less with --call-graph unwind,16384" :
					   "sample less often",
		       lacked_room ? ", or raise -m" : "");
}

static void warn_of_gaps(struct feedback *feedback, const struct sampling *sampling,
			 const struct sampler_totals *totals)
{
	const struct source_totals *source = &totals->source;
	double truncated = percent_of(totals->truncated_stacks, totals->samples);

	if (source->lost_samples)
		warn_of_lost_samples(feedback, sampling, totals);
	if (source->lost_tracking)
		feedback__warn(feedback,
			       "%" PRIu64 " records of maps and threads were lost, so some names "
			       "are uncertain; raise 'ulimit -l', or record on a quieter machine",
			       source->lost_tracking);
	if (source->throttles)
		feedback__warn(feedback,
			       "the kernel paused sampling %" PRIu64 " times to stay under "
			       "kernel.perf_event_max_sample_rate; sample less often",
			       source->throttles);
	if (truncated >= NOTABLE_PERCENT)
		feedback__warn(feedback,
			       "%" PRIu64 " stacks (%.1f%%) could not be finished, and end in "
			       "[truncated]; 'man profiler-record' lists the causes",
			       totals->truncated_stacks, truncated);
}

static struct error *prepare_heap(struct recorder_options *recorder, uint64_t interval)
{
	const struct target_options *target = &recorder->target;

	if (!target_options__are_a_command(target))
		return error__new("allocations are seen by a library that is loaded as a program "
				  "starts, so give a command, and not -p, -t or -a; for a running "
				  "program, '-e page-faults -g' shows where it touches new memory");
	if (rotation__is_wanted(&recorder->rotation) || recorder->window.size)
		return error__new(
			"a block and its free must be in one file, so this cannot go with "
			"--switch-output, --overwrite or --push; report parts of one recording with --time");
	TRY(heap_channel__new(interval, &recorder->sampler.sampling.heap));
	recorder->target.command_variables =
		heap_channel__environment(recorder->sampler.sampling.heap);
	return NULL;
}

static void push_file(void *pusher, const char *path)
{
	pusher__add(pusher, path);
}

static void finish_pushing(struct pusher *pusher, struct feedback *feedback, bool quiet)
{
	struct outbox_totals totals = pusher__finish(pusher);

	if (totals.dropped)
		feedback__warn(feedback, "--push: %" PRIu64 " of %" PRIu64 " profiles were dropped",
			       totals.dropped, totals.dropped + totals.sent);
	else if (!quiet)
		console__say("[ profiler record: Sent %" PRIu64 " profiles ]", totals.sent);
}

static struct error *run(struct invocation *call)
{
	SCOPED(record_args) struct record_args args = { 0 };
	struct recorder_options *recorder = &args.recorder;
	struct recorder_listener listener = { console__feedback(), announce_start,
					      .wrote = announce_file };
	AUTO(pusher) struct pusher *pusher = NULL;
	AUTO_FREE char *passing_name = mem__printf("perf.push.%d", getpid());
	AUTO_FREE char *behind_link = NULL;
	struct sampler_totals totals;

	TRY(invocation__parse(call, &args));
	if (args.dry_run)
		return NULL;
	if (recorder->dates_name && recorder->output.path && !strcmp(recorder->output.path, "-"))
		return error__new("--timestamp-filename needs a file, and not -o -");
	if (args.verbose)
		listener.started = announce_events;
	if (args.quiet)
		listener = (struct recorder_listener){ 0 };
	recorder->target.command = call->argv;
	recorder->sampler.command_line = call->command_line;
	recorder->sampler.caching = args.no_cache ? CACHING_NEVER : CACHING_FOR_GOOD;

	if (args.triggers)
		TRY(error__wrap(recorder_options__add_triggers(recorder, args.triggers),
				"--switch-output-event"));
	/* Profiles that do not arrive are an error, so even -q tells of them. */
	TRY(recorder_options__prepare_push(recorder, &args.push, console__feedback(), &pusher));
	listener.consume = pusher ? push_file : NULL;
	listener.consumer = pusher;
	if (!recorder->output.path)
		recorder->output.path = recorder->rotation.keeps_none ? passing_name : "perf.data";
	TRY(file__follow_link(&recorder->output.path, &behind_link));
	if (args.heap_interval)
		TRY(error__wrap(prepare_heap(recorder, args.heap_interval), "--heap"));
	TRY(target_probes__set(&args.probes, &recorder->target, &recorder->sampler.sampling.events,
			       &recorder->sampler.sampling.spans, listener.feedback));
	TRY(recorder__run(recorder, &listener, &totals, &call->status));
	warn_of_gaps(listener.feedback, &recorder->sampler.sampling, &totals);
	if (pusher)
		finish_pushing(pusher, console__feedback(), args.quiet);
	return NULL;
}

const struct command record_command = {
	.name = "record",
	.usage = "[OPTIONS] [--] [COMMAND [ARGS...]]",
	.summary = "Sample a command, running processes or all CPUs",
	.options = options,
	.operands = OPERANDS_END_OPTIONS,
	.run = run,
};
