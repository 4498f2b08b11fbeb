#include "util/calls/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "arch/arch.h"
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/worker.h"
#include "util/calls/agent-file.h"
#include "util/calls/planner.h"
#include "util/calls/process-tree.h"

/* How long we wait for what the command left running before we say so. */
#define SILENT_WAIT NSEC_PER_SEC

struct tracer {
	struct feedback *feedback;
	struct call_filter filter;
	struct staged_file output;
	bool published;
	int discarded_fd; /* the recording before the last */
	struct worker discarder;
	struct call_writer writer;
	struct traced_images images;
	struct planner planner;
	int agent_fd, board_fd;
	struct board *board;
	struct process_tree processes;
};

static void tracer__deinit(struct tracer *tracer)
{
	process_tree__deinit(&tracer->processes);
	board__free(tracer->board);
	cleanup__close(&tracer->board_fd);
	cleanup__close(&tracer->agent_fd);
	planner__deinit(&tracer->planner);
	traced_images__deinit(&tracer->images);
	call_writer__deinit(&tracer->writer);
	worker__join(&tracer->discarder);
	cleanup__close(&tracer->discarded_fd);
	staged_file__deinit(&tracer->output);
	call_filter__deinit(&tracer->filter);
}

static void take_events(void *context, const struct calls_events *origin, const uint8_t *events,
			size_t size)
{
	struct tracer *tracer = context;

	call_writer__add_events(&tracer->writer, origin, events, size);
}

static void answer(void *context, const struct question *question, union answer *answer)
{
	static const struct call_plan ignore = { .function = CALLS_NONE, .marks = MARK_HIDDEN };
	struct tracer *tracer = context;
	struct traced_image *image = traced_images__at(&tracer->images, question->image);

	switch (question->kind) {
	case ASK_IMAGE:
		answer->facts = traced_images__load(&tracer->images, question);
		break;
	case ASK_PATCHES:
		answer->batch.count = 0;
		if (image)
			instrumentation__batch(&image->instrumentation, question->first_patch,
					       &answer->batch);
		break;
	case ASK_PLAN:
		answer->plan = image ? *planner__plan(&tracer->planner, image, question) : ignore;
		break;
	}
}

static struct error *open_output(struct tracer *tracer, const char *path, int *fd)
{
	AUTO_FREE char *nameless = mem__printf("%s/calls.data", getenv("TMPDIR") ?: P_tmpdir);
	AUTO_FREE char *behind_link = NULL;

	if (path) {
		TRY(error__advise(file__check_replaceable(path), "name another with -d"));
		TRY(file__follow_link(&path, &behind_link));
	}
	TRY(staged_file__create(&tracer->output, path ?: nameless));
	*fd = fcntl(tracer->output.fd, F_DUPFD_CLOEXEC, 0);
	if (*fd < 0)
		return error__system(errno, "cannot write %s", tracer->output.path);
	if (!path)
		staged_file__deinit(&tracer->output);
	tracer->writer = (struct call_writer){ .fd = *fd,
					       .name = tracer->output.path ?: "a temporary file" };
	call_writer__begin(&tracer->writer, tracer->filter.threshold);
	return TAKE(tracer->writer.failure);
}

static void close_discarded(void *fd)
{
	cleanup__close(fd);
}

/* Freeing a large file takes a while, and the program is waiting, so another thread closes it. */
static void discard(struct tracer *tracer, const char *path)
{
	tracer->discarded_fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (!unlink(path))
		error__free(
			worker__start(&tracer->discarder, close_discarded, &tracer->discarded_fd));
}

/*
 * Done as soon as there is code to trace, so that the file is there even if we are killed; and no
 * sooner, so that a run that traces nothing leaves the earlier recordings alone.
 */
static struct error *publish_output(struct tracer *tracer)
{
	struct staged_file *output = &tracer->output;

	if (!output->path || tracer->published || !tracer->images.any_instrumented)
		return NULL;
	tracer->published = true;
	if (!access(output->path, F_OK)) {
		AUTO_FREE char *old = mem__printf("%s.old", output->path);

		discard(tracer, old);
		if (rename(output->path, old))
			return error__system(errno, "cannot move %s to %s", output->path, old);
	}
	return staged_file__publish(output);
}

/* Paths through our descriptors hold across exec, whatever the program closes. */
static void set_variables(struct agent_settings *settings, int agent_fd, int board_fd)
{
	struct agent_variable variables[AGENT_VARIABLES] = {
		{ BOARD_VARIABLE "=", .names_recorder = true },
		{ "LD_AUDIT=", .names_recorder = true },
		{ "LD_PRELOAD=", .names_recorder = true },
		/*
		 * It would refuse to run behind a preloaded library, though ours defines nothing.
		 */
		{ "ASAN_OPTIONS=", "verify_asan_link_order=0", false },
		/* With an auditor, static TLS is set aside before the libraries are seen. */
		{ "GLIBC_TUNABLES=", "glibc.rtld.optional_static_tls=4096", false },
	};

	array__for_each(variable, variables)
		if (variable->names_recorder)
			snprintf(variable->value, sizeof(variable->value), "/proc/%d/fd/%d",
				 getpid(), variable == variables ? board_fd : agent_fd);
	memcpy(settings->variables, variables, sizeof(variables));
	memcpy(settings->agent_path, variables[1].value, sizeof(settings->agent_path));
}

static struct error *start_command(struct tracer *tracer, const struct tracer_options *options)
{
	struct agent_settings settings = {
		.clock = tick_clock__calibrate(),
		.threshold = tracer->filter.threshold,
		.outermost = tracer->filter.outermost,
		.depth = tracer->filter.depth,
		.libcalls = !tracer->filter.no_libcalls,
	};

	if (readlink(PID_NAMESPACE_LINK, settings.pid_namespace,
		     sizeof(settings.pid_namespace) - 1) < 0)
		return error__system(errno, "cannot read " PID_NAMESPACE_LINK);
	TRY(board__new(&settings, &tracer->board, &tracer->board_fd));
	set_variables(&tracer->board->settings, tracer->agent_fd, tracer->board_fd);
	return process_tree__start(&tracer->processes, options->command, tracer->board);
}

/* The program runs to its end even after an error. */
static struct error *serve_to_the_end(struct tracer *tracer)
{
	struct error *error = NULL;
	struct board_handler handler = { take_events, answer, tracer, 0 };
	uint64_t speak_at = 0;
	enum process_tree_state state;

	for (;;) {
		uint32_t seen = tracer->board->wakeups;

		board__serve(tracer->board, &handler);
		error = error__first(error, publish_output(tracer));
		state = process_tree__check(&tracer->processes);
		if (state != PROCESSES_RUNNING && state != PROCESSES_LINGERING)
			break;
		if (state == PROCESSES_LINGERING && !speak_at)
			speak_at = clock__now() + SILENT_WAIT;
		if (speak_at && clock__now() >= speak_at) {
			feedback__warn(tracer->feedback,
				       "waiting for what the command left running; Ctrl-C stops");
			speak_at = UINT64_MAX;
		}
		board__wait(tracer->board, seen);
	}
	board__drain(tracer->board, &handler);
	if (state == PROCESSES_ABANDONED)
		feedback__warn(tracer->feedback, "some processes are still running, untraced");
	return error;
}

static struct error *check_coverage(const struct tracer *tracer, const char *command)
{
	if (!tracer->images.list.len)
		return error__new("%s did not load the agent: it is static, set-user-ID or not for "
				  "x86-64 glibc; link it dynamically, or try 'profiler probe'",
				  command);
	if (!tracer->images.any_instrumented)
		return error__new("%s is not instrumented; build it with -pg, "
				  "-fpatchable-function-entry=5 or -finstrument-functions, "
				  "or trace single functions with 'profiler probe'",
				  command);
	if (tracer->board->unpatched)
		feedback__warn(tracer->feedback,
			       "%" PRIu32
			       " functions are not traced, since they could not be patched; "
			       "-fpatchable-function-entry needs 5 no-ops at the entry, "
			       "and symbols or unwind tables",
			       (uint32_t)tracer->board->unpatched);
	if (tracer->board->out_of_reach)
		feedback__warn(
			tracer->feedback,
			"some programs were not traced, as they were executed by another user "
			"or with another /proc; run 'profiler calls' there");
	call_filter__warn_of_unmatched(&tracer->filter, tracer->feedback);
	return NULL;
}

struct error *tracer__run(const struct tracer_options *options, struct feedback *feedback,
			  struct tracer_result *result)
{
	SCOPED(tracer)
	struct tracer tracer = {
		.feedback = feedback,
		.images.feedback = feedback,
		.agent_fd = -1,
		.board_fd = -1,
		.discarded_fd = -1,
	};

	*result = (struct tracer_result){ .fd = -1 };
	TRY(call_filter__init(&tracer.filter, options->filter));
	TRY(agent_file__create(&tracer.agent_fd));
	TRY(open_output(&tracer, options->path, &result->fd));
	tracer.planner = (struct planner){ .convention = arch__host()->convention,
					   .filter = &tracer.filter,
					   .writer = &tracer.writer,
					   .feedback = feedback };
	TRY(start_command(&tracer, options));

	AUTO(error) struct error *error = serve_to_the_end(&tracer);

	result->status = tracer.processes.status;
	TRY(TAKE(error));
	TRY(call_writer__end(&tracer.writer, tracer.board->lost));
	return check_coverage(&tracer, options->command[0]);
}
