#include "util/symbol/jit-files.h"

#include <errno.h>

#include "util/base/clock.h"
#include "util/base/file.h"

enum { LARGEST_STATUS = 1 << 20 };

/* File times and process times both come from coarse clocks. */
#define CLOCK_SLACK_NS (2 * NSEC_PER_SEC)

void jit_files__init(struct jit_files *files, uint32_t pid, struct arena *arena)
{
	files->map = arena__printf(arena, JIT_MAP_FORMAT, pid);
	files->owner = geteuid();
}

/* The line "NSpid:" lists its pid in each namespace, the innermost last. */
static uint32_t innermost_pid(const char *status, uint32_t pid)
{
	const char *line = strstr(status, "\nNSpid:");
	const char *last = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;

	return last ? strtoul(last, NULL, 10) : pid;
}

static uint64_t start_time_ns(uint32_t pid)
{
	enum { FIELDS_BEFORE_START_TIME = 20 }; /* counted from the end of the comm */
	AUTO_FREE char *path = mem__printf("/proc/%u/stat", pid);
	AUTO_FREE char *line = file__first_line(path);
	const char *field = line ? strrchr(line, ')') : NULL;

	for (int i = 0; field && i < FIELDS_BEFORE_START_TIME; i++)
		field = strchr(field + 1, ' ');
	if (!field)
		return 0;
	return clock__boot() + strtoull(field, NULL, 10) * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
}

void jit_files__init_running(struct jit_files *files, uint32_t pid, struct arena *arena)
{
	AUTO_FREE char *path = mem__printf("/proc/%u/status", pid);
	SCOPED(strbuf) struct strbuf status = { 0 };

	jit_files__init(files, pid, arena);
	if (!succeeded(file__read(path, LARGEST_STATUS, &status)))
		return;

	const char *uids = strstr(strbuf__text(&status), "\nUid:");

	files->map = arena__printf(arena, JIT_MAP_FORMAT, innermost_pid(status.items, pid));
	files->started_ns = start_time_ns(pid);
	if (uids)
		sscanf(uids, " Uid: %*u %u", &files->owner);
}

struct error *jit_files__open(const struct jit_files *files, const char *path, int *fd,
			      struct stat *status)
{
	AUTO_CLOSE int opened = -1;
	struct stat named;

	TRY(file__open_regular(path, &opened, status));
	if (lstat(path, &named) || !file__is_same(&named, status))
		return error__new("%s: it is a link, so it is not trusted", path);
	if (status->st_uid && status->st_uid != geteuid() && status->st_uid != files->owner)
		return error__new("%s: it is owned by user %u, so it is not trusted; if it is "
				  "genuine, make it yours with chown",
				  path, status->st_uid);
	if (file__mtime_ns(status) + CLOCK_SLACK_NS < files->started_ns)
		return error__system(ESTALE, "%s: it is older than the process", path);
	*fd = take_fd(&opened);
	return NULL;
}

bool jit_files__ran_at(uint32_t pid, uint64_t wall_clock_ns)
{
	uint64_t started = start_time_ns(pid);

	return started && started <= wall_clock_ns;
}

bool jit_files__may_be_later(const struct stat *status, uint32_t pid, uint64_t wall_clock_ns)
{
	return wall_clock_ns && file__mtime_ns(status) > wall_clock_ns + CLOCK_SLACK_NS &&
	       !jit_files__ran_at(pid, wall_clock_ns);
}

struct build_id jit_files__cache_id(uint64_t wall_clock_ns, uint32_t pid)
{
	uint64_t words[] = { htobe64(wall_clock_ns), htobe64(pid) };

	return build_id__from(words, wall_clock_ns ? sizeof(words) : 0);
}
