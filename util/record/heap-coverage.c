#include "util/record/heap-coverage.h"

#include "util/base/file.h"
#include "util/base/unit.h"
#include "util/record/procfs.h"

#define LOOK_INTERVAL (100 * NSEC_PER_MSEC)

enum {
	MOST_WARNINGS = 5,
	/* Memory beyond this, and beyond so many times all that was allocated, came another way. */
	NOTABLE_BYTES = 32 << 20,
	NOTABLE_FACTOR = 4,
};

/* One program, from its exec or fork on. */
struct heap_process {
	uint32_t pid, threads;
	char name[COMM_SIZE];
	bool has_agent;
	uint64_t blind_spots;
	uint64_t allocated, most_resident; /* bytes; a child starts with its parent's */
};

static struct heap_process *find(struct heap_coverage *coverage, uint32_t pid)
{
	size_t after = vec__upper_bound(&coverage->processes, pid, pid);

	return after && coverage->processes.items[after - 1].pid == pid ?
		       &coverage->processes.items[after - 1] :
		       NULL;
}

static void add(struct heap_coverage *coverage, struct heap_process process)
{
	size_t at = vec__upper_bound(&coverage->processes, pid, process.pid);

	vec__add(&coverage->processes);
	memmove(&coverage->processes.items[at + 1], &coverage->processes.items[at],
		(coverage->processes.len - 1 - at) * sizeof(process));
	coverage->processes.items[at] = process;
}

/* The caller frees it. NULL if there is nothing to say. */
static char *explain(const struct heap_process *process)
{
	SCOPED(strbuf) struct strbuf resident = { 0 };

	if (!process->has_agent)
		return mem__printf(
			"the heap of %s is missing, as no library could be preloaded into "
			"it: it is static, setuid, 32-bit or for another libc, runs as "
			"another user, or was started without LD_PRELOAD; for where it "
			"touches new memory, record with '-e page-faults -g'",
			process->name);
	if (process->blind_spots & HEAP_OWN_MALLOC && !process->allocated)
		return mem__printf("the heap of %s is missing, as it has an allocator built in; "
				   "link that as a shared library",
				   process->name);
	if (process->blind_spots & HEAP_BYPASSED)
		return mem__printf(
			"what %s does with its allocator's operators new and delete is missing, "
			"as a security policy keeps us from redirecting them",
			process->name);
	if (process->blind_spots & HEAP_PYMALLOC)
		return mem__strdup(
			"Python keeps its small objects in an allocator of its own, so they "
			"are missing; set PYTHONMALLOC=malloc");
	if (process->most_resident < NOTABLE_BYTES + NOTABLE_FACTOR * process->allocated)
		return NULL;
	unit__format(UNIT_BYTES, (double)process->most_resident, &resident);
	return mem__printf("most of the %s of %s did not come from malloc, but from mmap or an "
			   "allocator of its own; to see where, record with '-e page-faults -g'",
			   strbuf__text(&resident), process->name);
}

static void judge(struct heap_coverage *coverage, const struct heap_process *process)
{
	AUTO_FREE char *text = explain(process);
	size_t said = coverage->said.items.len;

	if (text && said < MOST_WARNINGS && intern_table__add_string(&coverage->said, text) == said)
		feedback__warn(coverage->feedback, "%s", text);
}

static void end(struct heap_coverage *coverage, struct heap_process *process)
{
	judge(coverage, process);
	memmove(process, process + 1,
		(vec__last(&coverage->processes) - process) * sizeof(*process));
	coverage->processes.len--;
}

static void follow_fork(struct heap_coverage *coverage, const struct record *record)
{
	struct heap_process *parent = find(coverage, record->fork.parent_pid);

	if (parent && parent->pid == record->pid) {
		parent->threads++;
	} else if (parent && !find(coverage, record->pid)) {
		struct heap_process child = *parent;

		child.pid = record->pid;
		child.threads = 1;
		child.most_resident = 0;
		add(coverage, child);
	}
}

void heap_coverage__follow(struct heap_coverage *coverage, const struct record *record)
{
	struct heap_process *process = find(coverage, record->pid);

	if (record->kind == RECORD_FORK) {
		follow_fork(coverage, record);
	} else if (record->kind == RECORD_EXIT && process && !--process->threads) {
		end(coverage, process);
	} else if (record->kind == RECORD_COMM && record->comm.exec) {
		struct heap_process started = { record->pid, .threads = 1 };

		snprintf(started.name, sizeof(started.name), "%s", record->comm.name);
		coverage->command = coverage->command ?: record->pid;
		if (process)
			end(coverage, process);
		add(coverage, started);
	}
}

void heap_coverage__add_process(struct heap_coverage *coverage, uint32_t pid, uint64_t blind_spots)
{
	struct heap_process *process = find(coverage, pid);

	if (process) {
		process->has_agent = true;
		process->blind_spots = blind_spots;
	}
}

void heap_coverage__count(struct heap_coverage *coverage, uint32_t pid, uint64_t bytes)
{
	struct heap_process *process = find(coverage, pid);

	coverage->samples++;
	if (process)
		process->allocated += bytes;
}

/* The pages of a process that are neither a file's nor shared, in bytes. */
static uint64_t private_memory(uint32_t pid)
{
	AUTO_FREE char *path = mem__printf("/proc/%u/statm", pid);
	AUTO_FREE char *line = file__first_line(path);
	char *at = line ? strchr(line, ' ') : NULL;
	uint64_t resident = at ? strtoull(at, &at, 10) : 0, shared = at ? strtoull(at, &at, 10) : 0;

	return (resident - MIN(shared, resident)) * (uint64_t)sysconf(_SC_PAGESIZE);
}

void heap_coverage__look(struct heap_coverage *coverage, uint64_t time)
{
	char name[COMM_SIZE];

	if (time - coverage->last_look < LOOK_INTERVAL)
		return;
	coverage->last_look = time;
	/* Records lag, so by now a process may be running another program. */
	vec__for_each(process, &coverage->processes) {
		uint64_t resident = private_memory(process->pid);

		if (resident > process->most_resident && procfs__comm(process->pid, name) &&
		    !strcmp(name, process->name))
			process->most_resident = resident;
	}
}

bool heap_coverage__finish(struct heap_coverage *coverage)
{
	bool any_runs = false;

	vec__for_each(process, &coverage->processes) {
		judge(coverage, process);
		any_runs |= process->pid != coverage->command;
	}
	if (any_runs)
		feedback__warn(
			coverage->feedback,
			"some of the command's children run on unrecorded, and all that they "
			"hold counts as leaked; keep a daemon in the foreground");
	else if (!coverage->samples && !coverage->said.items.len)
		feedback__warn(coverage->feedback, coverage->is_exact ?
							   "nothing was allocated" :
							   "too little was allocated for a sample; "
							   "--heap=1 records every allocation");
	return any_runs;
}

void heap_coverage__deinit(struct heap_coverage *coverage)
{
	vec__free(&coverage->processes);
	intern_table__deinit(&coverage->said);
}
