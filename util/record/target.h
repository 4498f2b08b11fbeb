/*
 * What is measured, and for how long: a command that we start, running tasks, or whole CPUs.
 *
 *	target__new()
 *	target__scope(), target__configure() on each event, evlist__open()
 *	evlist__enable()
 *	target__start(), target__wait() until the end, target__finish()
 */
#pragma once

#include "util/event/open.h"
#include "util/record/workload.h"

/* Without tasks or a command, all CPUs are meant. */
struct target_options {
	struct u32_vec pids, tids;
	struct u32_vec cpus; /* without tasks: everything that runs on them */
	bool all_cpus;
	const char *user; /* a name or a number: the processes of that user are tasks too */
	const char *cgroup; /* as cgroup__open() takes it; system-wide, but only what runs in it */
	bool no_inherit; /* leave out children, and the threads that start later */
	/* Ends with NULL; or NULL or empty. Beside any of the above, it only sets the duration. */
	char *const *command;
	enum workload_streams command_streams;
	char *const *command_variables; /* NAME=VALUE for it alone, up to a NULL; or NULL */
	bool catch_sigusr2; /* it then ends nothing */
};

bool target_options__are_system_wide(const struct target_options *options);
bool target_options__are_a_command(const struct target_options *options);
void target_options__deinit(struct target_options *options);

struct target;

/*
 * Forks the command, which waits for target__start(). From here to target__finish(), a signal
 * that would end us only ends target__wait(). @options must outlive the target.
 */
struct error *target__new(const struct target_options *options, struct target **result);

/* Ends the command if it still runs. */
void target__free(struct target *target);
DEFINE_AUTO(target);

enum target_purpose {
	TARGET_COUNT, /* on whichever CPU a thread runs, where that is enough */
	TARGET_SAMPLE, /* CPU by CPU, as rings need */
	TARGET_TRACK, /* all that can change the target's maps: whole processes, on every CPU */
};

/* Fills an empty @scope with the threads that exist now. */
void target__scope(const struct target *target, enum target_purpose purpose,
		   struct event_scope *scope);

/* Makes an event follow the target, and start disabled unless its group's leader rules it. */
void target__configure(const struct target *target, struct perf_event_attr *attr, bool is_leader);

/* Whether events are on the command, so that they start by themselves when it is executed. */
bool target__enables_on_exec(const struct target *target);
bool target__is_system_wide(const struct target *target);

/* The program that events wait for, as the user named it; or NULL. */
const char *target__command(const struct target *target);
bool target__is_a_cgroup(const struct target *target);
bool target__is_on_chosen_cpus(const struct target *target);

/* Fills an empty @pids with the running processes that may be measured. */
void target__list_processes(const struct target *target, struct u32_vec *pids);

/* Appends the threads that are measured now; none if the target is system-wide. */
void target__list_threads(const struct target *target, struct u32_vec *tids);

/* Runs the command, if there is one. */
struct error *target__start(struct target *target, struct feedback *feedback);

enum target_state {
	TARGET_RUNNING,
	TARGET_GOT_SIGUSR2, /* and still running */
	TARGET_ENDED, /* the command has exited, or all the tasks have */
	TARGET_INTERRUPTED,
};

/*
 * Sleeps until something happens to the target, @fd (or -1) is readable, or clock__now() reaches
 * @deadline (0 for a mere look, or NEVER).
 */
enum target_state target__wait(struct target *target, int fd, uint64_t deadline);

/* From now on, target__wait() also returns when @fd (or -1) is readable. */
void target__watch(struct target *target, int fd);

/* Makes target__wait() say that the target has ended. That is no failure of its command. */
void target__end(struct target *target);

/* Ends the command if it still runs, and returns the status for us to exit with. */
int target__finish(struct target *target);
