#include "util/calls/process-tree.h"

#include <linux/capability.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "util/base/file.h"
#include "util/base/signals.h"

/* Shared with the signal handler. */
static struct board *board_to_wake;
static volatile sig_atomic_t to_pass_on, interrupted;

/* Catching the last two turns them into errors from write(). */
static bool is_ours_alone(int number)
{
	return number == SIGCHLD || number == SIGXFSZ || number == SIGPIPE;
}

static void note_signal(int number, siginfo_t *info, UNUSED void *context)
{
	if (!is_ours_alone(number)) {
		interrupted = true;
		/* What comes from the terminal has reached the command too. */
		if (info->si_code != SI_KERNEL)
			to_pass_on = number;
	}
	board__wake(board_to_wake);
}

static void catch_signals(struct process_tree *processes, struct board *board)
{
	struct sigaction action = { .sa_sigaction = note_signal, .sa_flags = SA_SIGINFO };
	sigset_t ending = signals__ending();

	board_to_wake = board;
	for (int number = 1; number < NSIG; number++) {
		struct caught_signal caught = { .number = number };

		if ((!is_ours_alone(number) && sigismember(&ending, number) != 1) ||
		    sigaction(number, NULL, &caught.previous) ||
		    caught.previous.sa_handler == SIG_IGN)
			continue;
		sigaction(number, &action, NULL);
		vec__push(&processes->caught, caught);
	}
}

static struct error *prepare(struct workload *workload, char *const argv[],
			     const struct agent_settings *settings)
{
	struct environment_change change = { settings->variables, environ, .adds = true };
	AUTO_FREE void *room = mem__zalloc(1, environment_change__size(&change));
	char **ours = environ;

	environ = environment_change__apply(&change, room);
	struct error *error = workload__prepare(workload, argv, STREAMS_SHARED, NULL);

	environ = ours;
	return error;
}

static void list_children(struct words *children)
{
	AUTO_FREE char *path = mem__printf("/proc/self/task/%d/children", getpid());
	AUTO_FREE char *line = file__first_line(path);

	words__split(children, line ?: "", " ");
}

/* Capabilities that were given to our file for sampling would keep the program out of our /proc. */
static void drop_file_capabilities(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (getauxval(AT_SECURE) && getuid() == geteuid() && getgid() == getegid() &&
	    !syscall(SYS_capset, &header, none))
		prctl(PR_SET_DUMPABLE, 1);
}

struct error *process_tree__start(struct process_tree *processes, char *const argv[],
				  struct board *board)
{
	drop_file_capabilities();
	list_children(&processes->earlier_children);
	/* Orphans become our children, so we can tell when the last one has ended. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	TRY(prepare(&processes->workload, argv, &board->settings));
	TRY(workload__start(&processes->workload));
	catch_signals(processes, board);
	return NULL;
}

static void reap(struct process_tree *processes)
{
	siginfo_t ended;

	while (!waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) && ended.si_pid) {
		if (ended.si_pid != processes->workload.pid) {
			waitpid(ended.si_pid, NULL, 0);
			continue;
		}
		processes->status = workload__finish(&processes->workload);
	}
}

static bool has_orphans(const struct process_tree *processes)
{
	SCOPED(words) struct words children = { 0 };

	list_children(&children);
	vec__for_each(child, &children)
		if (!words__contain(&processes->earlier_children, *child))
			return true;
	return false;
}

enum process_tree_state process_tree__check(struct process_tree *processes)
{
	reap(processes);
	if (processes->workload.pid) {
		if (to_pass_on)
			kill(processes->workload.pid, to_pass_on);
		to_pass_on = 0;
		return PROCESSES_RUNNING;
	}
	if (!has_orphans(processes))
		return PROCESSES_ENDED;
	return interrupted ? PROCESSES_ABANDONED : PROCESSES_LINGERING;
}

void process_tree__deinit(struct process_tree *processes)
{
	vec__for_each(caught, &processes->caught)
		sigaction(caught->number, &caught->previous, NULL);
	vec__free(&processes->caught);
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	workload__finish(&processes->workload);
	words__deinit(&processes->earlier_children);
}
