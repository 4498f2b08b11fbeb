#include "util/symbol/live.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/auxv.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/intern.h"
#include "util/base/lock.h"
#include "util/base/text.h"
#include "util/symbol/copier.h"
#include "util/symbol/origin.h"

enum {
	LARGEST_VDSO = 1 << 20,
	MOST_PINNED_DIRECTORIES = 16, /* each takes a descriptor */
};

/* A file may change and keep its identity: cp keeps the inode, and patchelf the build id. */
struct version {
	struct binary *file;
	uint64_t first_mapped; /* on the samples' clock */
	uint64_t since_ns; /* see struct held_file */
};

struct history {
	VEC(struct version) versions;
	struct stat status; /* of the last version, when it was last opened */
	uint64_t checked; /* the time of the latest mapping that was looked into */
};

struct pinned_directory {
	int fd;
	struct stat status;
};

struct live {
	pthread_mutex_t lock;
	struct intern_table keys;
	VEC(struct history) files; /* by key */
	struct copier copier;
	struct binary *own_vdso, *compat_vdso;
	struct u64_map jit_by_pid;
	VEC(struct pinned_directory) pinned;
	struct arena arena;
};

struct live *live__new(void)
{
	struct live *live = NEW(struct live);

	pthread_mutex_init(&live->lock, NULL);
	copier__init(&live->copier);
	return live;
}

void live__free(struct live *live)
{
	copier__deinit(&live->copier);
	vec__for_each(history, &live->files) {
		vec__for_each(version, &history->versions)
			binary__free(version->file);
		vec__free(&history->versions);
	}
	vec__for_each(directory, &live->pinned)
		close(directory->fd);
	binary__free(live->own_vdso);
	binary__free(live->compat_vdso);
	intern_table__deinit(&live->keys);
	u64_map__deinit(&live->jit_by_pid);
	vec__free(&live->files);
	vec__free(&live->pinned);
	arena__deinit(&live->arena);
	free(live);
}

static struct binary *open_if_mapped(const struct record *record, const char *path)
{
	struct origin origin = {
		.recorded.identity = record->mapping.identity,
		.local = true,
		.written_ns = origin__time_limit(clock__wall(), clock__now(), record->time),
	};
	AUTO(binary) struct binary *file = NULL;
	bool proven;

	if (!succeeded(binary__open(path, &file)) ||
	    !succeeded(origin__check(&origin, file, true, &proven)))
		return NULL;
	return TAKE(file);
}

static char *path_in_process(const struct record *record)
{
	return mem__printf("/proc/%u/root%s", record->pid, record->mapping.path);
}

static struct binary *open_through_descriptor(const struct record *record)
{
	AUTO_FREE char *process = mem__printf("/proc/%u/fd/", record->pid);
	struct binary *file = NULL;
	glob_t links = { 0 };

	file__glob(process, "*", &links);
	for (size_t i = 0; !file && i < links.gl_pathc; i++) {
		char target[PATH_MAX] = "";

		if (readlink(links.gl_pathv[i], target, sizeof(target) - 1) > 0 &&
		    !strcmp(target, record->mapping.path))
			file = open_if_mapped(record, links.gl_pathv[i]);
	}
	globfree(&links);
	return file;
}

/* Root reaches a deleted file through map_files. Others can if it is the program, or still open. */
struct binary *live__open_mapped(const struct record *record)
{
	const struct mapping *mapping = &record->mapping;
	bool identified = mapping->identity.build_id.size || mapping->identity.inode;
	AUTO_FREE char *by_range = mem__printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64,
					       record->pid, mapping->start,
					       mapping->start + mapping->size);
	AUTO_FREE char *by_root = path_in_process(record);
	AUTO_FREE char *by_exe = mem__printf("/proc/%u/exe", record->pid);
	const char *paths[] = { by_root, by_range, identified ? by_exe : NULL, mapping->path };
	struct binary *file = NULL;

	array__for_each(path, paths)
		if (*path && !file)
			file = open_if_mapped(record, *path);
	if (!file && identified && text__ends_with(mapping->path, DELETED))
		return open_through_descriptor(record);
	return file;
}

static struct history *history_of(struct live *live, const struct mapping *mapping)
{
	const struct file_identity *identity = &mapping->identity;
	AUTO_FREE char *key = mem__printf("%s %" PRIu64 " %" PRIu64 " %s",
					  build_id__text(&identity->build_id).hex, identity->inode,
					  identity->generation, mapping->path);
	uint32_t handle = intern_table__add_string(&live->keys, key);

	if (handle == live->files.len)
		vec__extend(&live->files, 1);
	return &live->files.items[handle];
}

/* A package's files are replaced by renaming, which leaves a mapping as it was. */
static bool is_packaged(const char *path)
{
	return (text__starts_with(path, "/usr/") && !text__starts_with(path, "/usr/local/")) ||
	       text__starts_with(path, "/lib");
}

static bool looks_unchanged(const struct history *history, const struct record *record)
{
	AUTO_FREE char *path = path_in_process(record);
	struct stat now;

	return (!stat(path, &now) || !stat(record->mapping.path, &now)) &&
	       file__is_unchanged(&history->status, &now);
}

static void add_version(struct live *live, struct history *history, struct binary *file,
			const struct record *record)
{
	uint64_t since_ns = clock__wall();

	if (record->time)
		since_ns -= clock__now() - record->time;
	/* Mappings come a little out of order, so the first version gets all the time it can. */
	if (!history->versions.len)
		since_ns = MIN(since_ns, file__ctime_ns(&file->status));
	vec__push(&history->versions, (struct version){ file, record->time, since_ns });
	/* What was mapped before the recording may be all the large files of the machine. */
	if (is_packaged(record->mapping.path))
		binary__pin(file);
	else
		copier__pin(&live->copier, file, record->time ? COPY_ANY_SIZE : COPY_IF_SMALL);
}

static void update_history(struct live *live, struct history *history, const struct record *record)
{
	const struct version *last = history->versions.len ? vec__last(&history->versions) : NULL;

	/* The same mapping is seen twice: as it leaves its ring, and later in time order. */
	if (last && record->time <= history->checked)
		return;
	history->checked = record->time;
	if (last && looks_unchanged(history, record))
		return;

	AUTO(binary) struct binary *file = live__open_mapped(record);

	if (!file)
		return;
	history->status = file->status;
	if (!last || !binary__is_same_as(file, last->file))
		add_version(live, history, TAKE(file), record);
}

struct held_file live__hold_file(struct live *live, const struct record *record)
{
	HOLD(&live->lock);
	struct history *history = history_of(live, &record->mapping);

	update_history(live, history, record);
	if (!history->versions.len)
		return (struct held_file){ 0 };

	size_t earlier = vec__upper_bound(&history->versions, first_mapped, record->time);
	const struct version *version = &history->versions.items[MAX(earlier, 1) - 1];

	return (struct held_file){ version->file, version->since_ns };
}

static struct binary *read_own_vdso(void)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	struct binary *vdso = NULL;

	if (header)
		error__free(binary__from_bytes(
			header, header->e_shoff + header->e_shnum * header->e_shentsize, &vdso));
	return vdso;
}

static struct binary *read_vdso_of(const struct record *record)
{
	AUTO_FREE char *path = mem__printf("/proc/%u/mem", record->pid);
	size_t size = MIN(record->mapping.size, LARGEST_VDSO);
	AUTO_FREE void *bytes = mem__zalloc(size, 1);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct binary *vdso = NULL;

	if (pread(fd, bytes, size, record->mapping.start) == (ssize_t)size)
		error__free(binary__from_bytes(bytes, size, &vdso));
	return vdso;
}

const struct binary *live__hold_vdso(struct live *live, const struct record *record)
{
	HOLD(&live->lock);

	if (record && record->mapping.start <= UINT32_MAX)
		return live->compat_vdso = live->compat_vdso ?: read_vdso_of(record);
	return live->own_vdso = live->own_vdso ?: read_own_vdso();
}

static int pinned_descriptor(struct live *live, const char *path, const struct stat *status)
{
	vec__for_each(directory, &live->pinned)
		if (file__is_same(&directory->status, status))
			return directory->fd;

	int fd = live->pinned.len < MOST_PINNED_DIRECTORIES ? open(path, O_PATH | O_CLOEXEC) : -1;

	if (fd >= 0)
		vec__push(&live->pinned, (struct pinned_directory){ fd, *status });
	return fd;
}

/* A JIT may write its map only as it exits. A descriptor keeps a container's directory alive. */
static const char *lasting_path(struct live *live, uint32_t pid, const char *path)
{
	const char *name = text__basename(path);
	AUTO_FREE char *here = mem__strndup(path, name - path);
	AUTO_FREE char *there = mem__printf("/proc/%u/root%s", pid, here);
	struct stat theirs;

	if (stat(there, &theirs) || file__is_at(&theirs, here))
		return arena__strdup(&live->arena, path);

	int fd = pinned_descriptor(live, there, &theirs);

	return fd < 0 ? arena__printf(&live->arena, "%s%s", there, name) :
			arena__printf(&live->arena, "/proc/self/fd/%d/%s", fd, name);
}

struct jit_files *live__hold_jit(struct live *live, uint32_t pid, const char *dump)
{
	HOLD(&live->lock);
	uint64_t *known = u64_map__at(&live->jit_by_pid, pid);
	struct jit_files *files = (struct jit_files *)(uintptr_t)*known;

	if (!files) {
		files = ARENA_NEW(&live->arena, struct jit_files);
		jit_files__init_running(files, pid, &live->arena);
		files->map = lasting_path(live, pid, files->map);
		*known = (uintptr_t)files;
	}
	if (dump && !files->dump)
		files->dump = lasting_path(live, pid, dump);
	return files;
}
