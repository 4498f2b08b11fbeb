#include "util/record/procfs.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "util/base/file.h"
#include "util/base/parse.h"

enum { LARGEST_STATUS = 1 << 20 }; /* it lists the user's groups */

static bool read_task_file(uint32_t tid, const char *name, struct strbuf *contents)
{
	AUTO_FREE char *path = mem__printf("/proc/%u/%s", tid, name);

	return succeeded(file__read(path, LARGEST_STATUS, contents));
}

static const char *field(const char *status, const char *label)
{
	const char *line = strstr(status, label);

	return line ? line + strlen(label) : "";
}

bool procfs__is_ours(void)
{
	char pid[16] = "";

	return readlink("/proc/self", pid, sizeof(pid) - 1) > 0 &&
	       strtol(pid, NULL, 10) == getpid();
}

bool procfs__is_closed(uint32_t pid)
{
	AUTO_FREE char *path = mem__printf("/proc/%u/exe", pid);
	char unused;

	return readlink(path, &unused, sizeof(unused)) < 0 && errno == EACCES && procfs__is_ours();
}

bool procfs__status(uint32_t tid, struct task_status *status)
{
	SCOPED(strbuf) struct strbuf contents = { 0 };

	if (!read_task_file(tid, "status", &contents))
		return false;

	const char *text = strbuf__text(&contents);

	*status = (struct task_status){
		.pid = strtoul(field(text, "\nTgid:\t"), NULL, 10),
		.parent_pid = strtoul(field(text, "\nPPid:\t"), NULL, 10),
		.threads = strtoul(field(text, "\nThreads:\t"), NULL, 10),
		.exited = *field(text, "\nState:\t") == 'Z',
		.runnable = *field(text, "\nState:\t") == 'R',
	};
	return true;
}

bool procfs__comm(uint32_t tid, char comm[COMM_SIZE])
{
	SCOPED(strbuf) struct strbuf line = { 0 };

	if (!read_task_file(tid, "comm", &line) || !line.len)
		return false;
	/* Only the last newline is not part of the name. */
	snprintf(comm, COMM_SIZE, "%.*s", (int)line.len - 1, line.items);
	return true;
}

/* The file holds "running", or a system call and its arguments and then the two registers. */
bool procfs__blocked_at(uint32_t tid, uint64_t *pc, uint64_t *sp)
{
	SCOPED(strbuf) struct strbuf line = { 0 };
	SCOPED(words) struct words fields = { 0 };

	if (read_task_file(tid, "syscall", &line))
		words__split(&fields, strbuf__text(&line), " \n");
	if (fields.len < 3)
		return false;
	*sp = strtoull(fields.items[fields.len - 2], NULL, 0);
	*pc = strtoull(fields.items[fields.len - 1], NULL, 0);
	return *pc;
}

uint64_t procfs__futex(uint32_t tid)
{
	SCOPED(strbuf) struct strbuf line = { 0 };
	char *arguments;

	if (!read_task_file(tid, "syscall", &line) ||
	    strtol(strbuf__text(&line), &arguments, 10) != SYS_futex)
		return 0;
	return strtoull(arguments, NULL, 0);
}

bool procfs__kernel_stack(uint32_t tid, struct strbuf *text)
{
	return read_task_file(tid, "stack", text);
}

bool procfs__in_first_pid_namespace(void)
{
	const ino_t first = 0xeffffffc; /* the kernel's PROC_PID_INIT_INO */
	struct stat status;

	return stat("/proc/self/ns/pid", &status) || status.st_ino == first;
}

static void list_numbers(const char *path, struct u32_vec *numbers)
{
	DIR *directory = opendir(path);

	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (isdigit(entry->d_name[0]))
			vec__push(numbers, strtoul(entry->d_name, NULL, 10));
	closedir(directory);
}

void procfs__list_processes(struct u32_vec *pids)
{
	list_numbers("/proc", pids);
}

void procfs__list_threads(uint32_t pid, struct u32_vec *tids)
{
	AUTO_FREE char *path = mem__printf("/proc/%u/task", pid);

	list_numbers(path, tids);
}
