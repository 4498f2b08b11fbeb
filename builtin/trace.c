/* profiler trace: system calls, with their arguments, results and durations. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "builtin/sampling-options.h"
#include "builtin/target-options.h"
#include "ui/stdio/console.h"
#include "ui/stdio/syscalls.h"

struct trace_args {
	struct syscall_tracer_options tracer;
	const char *output;
	double least_milliseconds;
	bool only_summary, with_summary, with_errors, only_failures;

	struct syscall_printer printer;
	struct syscall_summary summary;
};

static void trace_args__deinit(struct trace_args *args)
{
	syscall_tracer_options__deinit(&args->tracer);
	syscall_printer__deinit(&args->printer);
	syscall_summary__deinit(&args->summary);
	cleanup__fclose(&args->printer.out);
}

#define ARG(...) OPTION_FIELD(struct trace_args, __VA_ARGS__)

static const struct option_spec options[] = {
	{ 'e', "expr", "CALLS",
	  "only these, such as 'open*,read'; or all but these, as in '!futex'", ARG(tracer.calls) },
	{ 0, "event", "CALLS", "the same as -e", ARG(tracer.calls) },
	{ 's', "summary", NULL, "only count the calls, their errors and their times",
	  ARG(only_summary) },
	{ 'S', "with-summary", NULL, "show the calls, and then the counts", ARG(with_summary) },
	{ 0, "errno-summary", NULL, "count each kind of error too; implies -s unless -S is given",
	  ARG(with_errors) },
	{ 0, "duration", "MS", "show only calls that take at least MS milliseconds",
	  ARG(least_milliseconds) },
	{ 0, "failure", NULL, "show only calls that fail", ARG(only_failures) },
	{ 'T', "time", NULL, "times as the clock has them, and not from the first call",
	  ARG(printer.absolute_times) },
	{ 'o', "output", "FILE", "write to FILE, and not to standard error", ARG(output) },
	{ 'm', "mmap-pages", "PAGES", "each CPU's buffer, in pages or as a size such as 4M",
	  ARG(tracer.sampler.sampling.ring_size, option__ring_size) },
	{ .help = "What to trace", .group = target_options, ARG(tracer.target, NULL) },
	{ 0, "no-inherit", NULL, "leave out threads and children that start later",
	  ARG(tracer.target.no_inherit) },
	{ 0 },
};

static void take(void *context, const struct syscall *call)
{
	struct trace_args *args = context;

	if (args->only_summary || args->with_summary)
		syscall_summary__add(&args->summary, call);
	if (args->only_summary ||
	    (args->only_failures && !(call->has_end && syscall__failed(call->result))) ||
	    (double)call->duration < args->least_milliseconds * NSEC_PER_MSEC)
		return;
	syscall_printer__print(&args->printer, call);
}

static struct error *flush_output(void *context)
{
	const struct trace_args *args = context;

	if (!fflush(args->printer.out) && !ferror(args->printer.out))
		return NULL;
	return error__system(errno, "cannot write %s", args->output ?: "the trace");
}

/* Standard error itself has no buffer. */
static struct error *open_output(struct trace_args *args)
{
	args->printer.out = args->output ? fopen(args->output, "we") :
					   fdopen(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "w");
	return args->printer.out ? NULL :
				   error__system(errno, "%s", args->output ?: "standard error");
}

static struct error *run(struct invocation *call)
{
	SCOPED(trace_args)
	struct trace_args args = {
		.tracer = { .take = take, .end_batch = flush_output, .context = &args },
	};
	uint64_t lost = 0;

	TRY(invocation__parse(call, &args));
	if (call->argc && call->argv[0] == call->command_line[2] &&
	    !strcmp(call->argv[0], "record"))
		return error__new("'trace record' is not supported; use 'profiler record --span "
				  "raw_syscalls:sys_enter,raw_syscalls:sys_exit'");
	args.only_summary |= args.with_errors && !args.with_summary;
	args.tracer.with_details = !args.only_summary;
	args.tracer.feedback = console__feedback();
	args.tracer.target.command = call->argv;
	args.tracer.sampler.command_line = call->command_line;
	TRY(open_output(&args));
	TRY(syscall_tracer__run(&args.tracer, &lost, &call->status));
	if (args.only_summary || args.with_summary) {
		syscall_summary__sort(&args.summary);
		syscall_summary__print(&args.summary, args.with_errors, args.printer.out);
	}
	TRY(flush_output(&args));
	if (lost)
		feedback__warn(console__feedback(),
			       "%" PRIu64
			       " records were lost, so about half as many calls are missing; "
			       "choose calls with -e, or raise -m",
			       lost);
	return NULL;
}

const struct command trace_command = {
	.name = "trace",
	.usage = "[OPTIONS] [[--] COMMAND [ARGS...]]",
	.summary = "Show or count a program's system calls",
	.options = options,
	.operands = OPERANDS_END_OPTIONS,
	.run = run,
};
