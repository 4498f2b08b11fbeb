#include "util/record/recorder.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>

#include "util/base/parse.h"
#include "util/record/capture.h"
#include "util/record/loop.h"

struct recorder {
	struct recorder_options *options;
	const struct recorder_listener *listener;
	struct target *target;
	struct sampler *sampler;
	struct writer *writer;
	uint64_t samples_before; /* in earlier files */
	struct words pieces; /* the finished files that may yet be removed, oldest first */
};

static bool rotates(const struct rotation *rotation)
{
	return rotation->interval || rotation->size || rotation->on_signal;
}

static struct error *check_rotation(const struct recorder_options *options)
{
	const char *path = options->output.path;
	struct stat status;

	if (!rotates(&options->rotation))
		return options->rotation.most_files ?
			       error__new("--switch-max-files needs --switch-output") :
			       NULL;
	if (!strcmp(path, "-") || (!stat(path, &status) && !S_ISREG(status.st_mode)))
		return error__new("--switch-output makes files, so -o must name a regular one");
	return NULL;
}

static void recorder__deinit(struct recorder *recorder)
{
	writer__free(recorder->writer);
	sampler__free(recorder->sampler);
	target__free(recorder->target);
	words__deinit(&recorder->pieces);
}

static struct error *open_file(struct recorder *recorder)
{
	recorder->samples_before = sampler__totals(recorder->sampler).samples;
	return writer__open(&recorder->options->output, sampler__header(recorder->sampler),
			    &recorder->writer);
}

/* As soon as they are known, in case we are killed. */
static struct error *list_files(struct recorder *recorder)
{
	struct recorded_file file;

	while (capture__next_file(sampler__capture(recorder->sampler), &file))
		TRY(writer__add_file(recorder->writer, &file));
	return NULL;
}

static struct error *write_record(void *context, const struct record *record)
{
	struct recorder *recorder = context;

	return writer__add(recorder->writer, record);
}

/* A file without samples is never full, or a small limit would be met by each prologue. */
static bool file_is_full(const struct recorder *recorder)
{
	uint64_t limit = recorder->options->rotation.size;

	return limit && writer__size(recorder->writer) >= limit &&
	       sampler__totals(recorder->sampler).samples > recorder->samples_before;
}

static struct error *end_batch(void *context, enum loop_request *request)
{
	struct recorder *recorder = context;

	TRY(list_files(recorder));
	TRY(writer__end_round(recorder->writer));
	if (file_is_full(recorder))
		*request = LOOP_END_PERIOD;
	return NULL;
}

/* perf's name for a piece: PATH.YYYYMMDDhhmmss, and hundredths of a second. */
static char *piece_name(const char *path)
{
	enum { HUNDREDTH = 10 * NSEC_PER_MSEC };
	char date[sizeof("YYYYMMDDhhmmss")];
	struct timespec now;
	struct tm local;

	for (;;) {
		clock_gettime(CLOCK_REALTIME, &now);
		strftime(date, sizeof(date), "%Y%m%d%H%M%S", localtime_r(&now.tv_sec, &local));

		AUTO_FREE char *name = mem__printf("%s.%s%02ld", path, date,
						   now.tv_nsec / HUNDREDTH);

		if (access(name, F_OK))
			return TAKE(name);
		nanosleep(&(struct timespec){ .tv_nsec = HUNDREDTH }, NULL);
	}
}

static struct error *file_away(struct recorder *recorder, const char **path)
{
	unsigned int most_files = recorder->options->rotation.most_files;
	struct words *pieces = &recorder->pieces;
	AUTO_FREE char *name = piece_name(*path);

	if (rename(*path, name))
		return error__system(errno, "cannot rename %s to %s", *path, name);
	if (pieces->len == MAX(most_files, 1)) {
		if (most_files)
			unlink(pieces->items[0]);
		free(pieces->items[0]);
		memmove(pieces->items, pieces->items + 1, --pieces->len * sizeof(*pieces->items));
	}
	*path = name;
	vec__push(pieces, TAKE(name));
	return NULL;
}

static struct error *finish_file(struct recorder *recorder)
{
	capture__finish(sampler__capture(recorder->sampler));
	TRY(list_files(recorder));
	TRY(writer__finish(recorder->writer));

	struct finished_file file = {
		.path = recorder->options->output.path,
		.samples = sampler__totals(recorder->sampler).samples - recorder->samples_before,
		.size = writer__size(recorder->writer),
		.uncompressed_size = writer__uncompressed_size(recorder->writer),
	};

	writer__free(TAKE(recorder->writer));
	if (rotates(&recorder->options->rotation))
		TRY(file_away(recorder, &file.path));
	if (recorder->listener->wrote)
		recorder->listener->wrote(recorder->options, &file);
	return NULL;
}

static struct error *end_period(void *context, bool last)
{
	struct recorder *recorder = context;

	TRY(finish_file(recorder));
	if (last)
		return NULL;
	sampler__renew(recorder->sampler);
	TRY(open_file(recorder));
	return writer__publish(recorder->writer);
}

static struct error *start(struct recorder *recorder)
{
	struct recorder_options *options = recorder->options;

	options->target.catch_sigusr2 = options->rotation.on_signal;
	if (!strcmp(options->output.path, "-"))
		options->target.command_streams = STREAMS_OUTPUT_TO_STDERR;
	options->sampler.renewable = rotates(&options->rotation);
	options->sampler.sampling.delayed = options->delay_ms;
	TRY(target__new(&options->target, &recorder->target));
	/* Only now, so that the command does not inherit this. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);

	TRY(sampler__new(&options->sampler, recorder->target, recorder->listener->feedback,
			 &recorder->sampler));
	TRY(open_file(recorder));
	TRY(sampler__start(recorder->sampler));
	TRY(target__start(recorder->target, recorder->listener->feedback));
	return writer__publish(recorder->writer);
}

static struct error *follow_target(struct recorder *recorder)
{
	struct sampling_loop loop = {
		recorder->target,
		recorder->sampler,
		{ write_record, recorder },
		.delay = recorder->options->delay_ms * NSEC_PER_MSEC,
		.period = recorder->options->rotation.interval,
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

	TRY(check_rotation(options));
	TRY(start(&recorder));
	if (listener->started)
		listener->started(options);
	TRY(follow_target(&recorder));
	*totals = sampler__totals(recorder.sampler);
	*status = target__finish(recorder.target);
	return NULL;
}
