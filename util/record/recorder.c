#include "util/record/recorder.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>

#include "util/base/clock.h"
#include "util/data/reader.h"
#include "util/data/series.h"
#include "util/record/capture.h"
#include "util/record/loop.h"
#include "util/symbol/cache.h"
#include "util/symbol/claims.h"
#include "util/symbol/jit-copies.h"

/* A storm of the events that end files must not become a storm of files. */
#define TRIGGER_INTERVAL NSEC_PER_SEC

struct recorder {
	struct recorder_options *options;
	const struct recorder_listener *listener;
	char *cache; /* NULL if nothing is copied there */
	struct spent_claims spent_claims;
	struct control *control;
	struct target *target;
	struct sampler *sampler;
	struct window *window; /* or NULL */
	struct writer *writer; /* with a window, only while that is written out */
	uint64_t samples; /* in this file */
	uint64_t bytes_before; /* in earlier files */
	bool triggered;
	uint64_t next_trigger;
};

static bool makes_a_series(const struct recorder_options *options)
{
	return rotation__is_wanted(&options->rotation) || options->window.size ||
	       options->dates_name;
}

static uint64_t delay_of(const struct recorder_options *options)
{
	return options->switches.len ? options->switches.items[0] : 0;
}

static struct error *check_options(const struct recorder_options *options)
{
	const char *path = options->output.path;
	struct stat status;

	if (delay_of(options) == NEVER && !options->control)
		return error__new("-D -1 waits for the command 'enable', so it needs --control");
	if (options->window.size && options->rotation.size)
		return error__new("--overwrite sets the size of each file, so --switch-output "
				  "cannot; give it a time or 'signal'");
	if (!makes_a_series(options))
		return options->rotation.most_files ?
			       error__new("--switch-max-files needs --switch-output") :
			       NULL;
	if (!strcmp(path, "-") || (!stat(path, &status) && !S_ISREG(status.st_mode)))
		return error__new("%s makes files, so -o must name a regular one",
				  options->window.size ? "--overwrite" : "--switch-output");
	return NULL;
}

static void recorder__deinit(struct recorder *recorder)
{
	writer__free(recorder->writer);
	window__free(recorder->window);
	sampler__free(recorder->sampler);
	target__free(recorder->target);
	control__free(recorder->control);
	spent_claims__deinit(&recorder->spent_claims);
	free(recorder->cache);
}

static struct error *open_file(struct recorder *recorder)
{
	recorder->samples = 0;
	return writer__open(&recorder->options->output, sampler__header(recorder->sampler),
			    &recorder->writer);
}

/* As soon as they are known, in case we are killed. */
static struct error *list_files(struct recorder *recorder)
{
	struct recorded_file file;

	while (capture__next_file(sampler__capture(recorder->sampler), &file)) {
		if (recorder->window)
			window__add_file(recorder->window, &file);
		else
			TRY(writer__add_file(recorder->writer, &file));
	}
	return NULL;
}

static struct error *take_record(void *context, const struct record *record)
{
	struct recorder *recorder = context;
	bool is_sample = record->kind == RECORD_SAMPLE;

	vec__for_each(event, &recorder->options->rotation.on_events)
		recorder->triggered |= is_sample && record->event == *event;
	if (recorder->window) {
		window__add(recorder->window, sampler__header(recorder->sampler), record);
		return NULL;
	}
	recorder->samples += is_sample;
	return writer__add(recorder->writer, record);
}

static struct error *end_generation(struct recorder *recorder)
{
	capture__finish(sampler__capture(recorder->sampler));
	TRY(list_files(recorder));
	if (recorder->window)
		window__end_segment(recorder->window, sampler__header(recorder->sampler));
	return NULL;
}

static void renew(struct recorder *recorder)
{
	uint64_t old = sampler__header(recorder->sampler)->wall_clock_ns;

	sampler__renew(recorder->sampler);
	jit_copies__share(recorder->cache, old, sampler__header(recorder->sampler)->wall_clock_ns,
			  JITS_STILL_RUNNING);
}

/* The new generation is read at once, as it knows no process until then. */
static struct error *next_segment(struct recorder *recorder)
{
	struct record_sink sink = { take_record, recorder };

	TRY(sampler__flush(recorder->sampler, sink));
	TRY(end_generation(recorder));
	renew(recorder);
	return sampler__read(recorder->sampler, sink);
}

/* A file without samples is never full, or a small limit would be met by each prologue. */
static bool file_is_due(const struct recorder *recorder)
{
	uint64_t limit = recorder->options->rotation.size;

	return (recorder->triggered && clock__now() >= recorder->next_trigger) ||
	       (limit && writer__size(recorder->writer) >= limit && recorder->samples);
}

static void check_total_size(struct recorder *recorder)
{
	uint64_t limit = recorder->options->most_bytes;
	uint64_t size = recorder->bytes_before +
			(recorder->writer ? writer__size(recorder->writer) : 0);

	if (!limit || size < limit || sampler__is_stopped(recorder->sampler))
		return;
	feedback__warn(recorder->listener->feedback, "stopping, as --max-size has been reached");
	target__end(recorder->target);
}

static struct error *end_batch(void *context, enum loop_request *request)
{
	struct recorder *recorder = context;

	TRY(list_files(recorder));
	if (!recorder->window)
		TRY(writer__end_round(recorder->writer));
	check_total_size(recorder);
	if (file_is_due(recorder))
		*request = LOOP_END_PERIOD;
	else if (recorder->window && window__segment_is_full(recorder->window) &&
		 !sampler__is_stopped(recorder->sampler))
		return next_segment(recorder);
	return NULL;
}

/* A file that has another name too lives on, and so does all that it needs. */
static void remove_file(struct recorder *recorder, const char *path)
{
	AUTO(reader) struct reader *reader = NULL;
	bool is_readable = succeeded(reader__open(path, NULL, &reader));
	struct stat status;
	bool is_last_name = !lstat(path, &status) && S_ISREG(status.st_mode) &&
			    status.st_nlink == 1;

	if (unlink(path) || !is_readable || !is_last_name)
		return;
	jit_copies__remove(recorder->cache, reader__header(reader)->wall_clock_ns);
	spent_claims__add(&recorder->spent_claims, reader__header(reader));
}

static void remove_old_files(struct recorder *recorder)
{
	unsigned int most_files = recorder->options->rotation.most_files;
	SCOPED(words) struct words files = { 0 };

	if (most_files)
		series__list(recorder->options->output.path, &files);
	for (size_t i = 0; i + most_files < files.len; i++)
		remove_file(recorder, files.items[i]);
}

/* A window goes straight to its @path, and so leaves an earlier recording alone. */
static struct error *write_window(struct recorder *recorder, const char *path)
{
	struct writer_options output = recorder->options->output;
	struct header *header = sampler__header(recorder->sampler);

	output.path = path;
	recorder->samples = 0;
	TRY(writer__open(&output, header, &recorder->writer));
	return window__write(recorder->window, recorder->writer, header, &recorder->samples);
}

static struct error *finish_file(struct recorder *recorder, const char *path)
{
	const struct recorder_listener *listener = recorder->listener;
	const char *open_path = recorder->window ? path : recorder->options->output.path;

	TRY(end_generation(recorder));
	if (recorder->window)
		TRY(write_window(recorder, path));
	TRY(writer__finish(recorder->writer));

	struct finished_file file = { path, recorder->samples, writer__size(recorder->writer),
				      writer__uncompressed_size(recorder->writer) };

	recorder->bytes_before += file.size;
	writer__free(TAKE(recorder->writer));
	if (strcmp(open_path, path) && rename(open_path, path))
		return error__system(errno, "cannot rename %s to %s", open_path, path);
	if (listener->wrote)
		listener->wrote(recorder->options, &file);
	if (listener->consume)
		listener->consume(listener->consumer, path);
	return NULL;
}

static struct error *end_period(void *context, bool last)
{
	struct recorder *recorder = context;
	const struct recorder_options *options = recorder->options;
	AUTO_FREE char *path = last && !rotation__is_wanted(&options->rotation) &&
					       !options->dates_name ?
				       mem__strdup(options->output.path) :
				       series__next_name(options->output.path);

	TRY(finish_file(recorder, path));
	if (recorder->triggered)
		recorder->next_trigger = clock__now() + TRIGGER_INTERVAL;
	recorder->triggered = false;
	if (!last)
		renew(recorder);
	if (options->rotation.keeps_none)
		remove_file(recorder, path);
	remove_old_files(recorder);
	if (last || recorder->window)
		return NULL;
	TRY(open_file(recorder));
	return writer__publish(recorder->writer);
}

/* A window's file is made of several generations, whose claims would not be the file's. */
static void choose_caching(struct recorder *recorder)
{
	struct recorder_options *options = recorder->options;

	if (options->sampler.caching == CACHING_NEVER)
		return;
	recorder->spent_claims.root = recorder->cache = cache__default_root();
	if ((options->rotation.most_files || options->rotation.keeps_none) && !options->window.size)
		options->sampler.caching = CACHING_WHILE_NEEDED;
}

static struct error *start(struct recorder *recorder)
{
	struct recorder_options *options = recorder->options;
	struct feedback *feedback = recorder->listener->feedback;

	options->target.catch_sigusr2 = options->rotation.on_signal || options->window.size;
	if (!strcmp(options->output.path, "-"))
		options->target.command_streams = STREAMS_OUTPUT_TO_STDERR;
	options->sampler.renewable = makes_a_series(options);
	options->sampler.sampling.delayed = delay_of(options);
	choose_caching(recorder);
	if (options->control)
		TRY(error__wrap(control__open(options->control, feedback, &recorder->control),
				"--control"));
	TRY(target__new(&options->target, &recorder->target));
	/* Only now, so that the command does not inherit this. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);

	TRY(sampler__new(&options->sampler, recorder->target, feedback, &recorder->sampler));
	/* Also for a window, to learn now and not at the end whether it can be written. */
	TRY(open_file(recorder));
	if (options->window.size) {
		writer__free(TAKE(recorder->writer));
		recorder->window = window__new(options->window, recorder->cache);
	}
	TRY(sampler__start(recorder->sampler));
	TRY(target__start(recorder->target, feedback));
	return recorder->writer ? writer__publish(recorder->writer) : NULL;
}

static struct error *follow_target(struct recorder *recorder)
{
	struct sampling_loop loop = {
		recorder->target,
		recorder->sampler,
		{ take_record, recorder },
		.switches = recorder->options->switches,
		.period = recorder->options->rotation.interval,
		.control = recorder->control,
		.takes_snapshots = makes_a_series(recorder->options),
		.context = recorder,
		.end_batch = end_batch,
		.end_period = end_period,
	};
	enum target_state state;

	return sampling_loop__run(&loop, &state);
}

struct error *recorder__run(struct recorder_options *options,
			    const struct recorder_listener *listener, struct sampler_totals *totals,
			    int *status)
{
	SCOPED(recorder) struct recorder recorder = { .options = options, .listener = listener };

	TRY(check_options(options));
	TRY(start(&recorder));
	if (listener->started)
		listener->started(options);
	TRY(follow_target(&recorder));
	*totals = sampler__totals(recorder.sampler);
	*status = target__finish(recorder.target);
	return NULL;
}
