#include "util/symbol/save.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/sendfile.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/symbol/cache.h"
#include "util/symbol/claims.h"
#include "util/symbol/internal.h"
#include "util/symbol/running-kernel.h"

enum { PRIVATE_FILE = 0600, COMPARED_TAIL = 4096 };

/* An entry that is made only when something is written to it. */
struct entry {
	const char *root, *name;
	struct build_id id;
	char *directory;
	bool has_something;
};

static void entry__deinit(struct entry *entry)
{
	free(entry->directory);
}

static struct error *entry__make(struct entry *entry)
{
	entry->has_something = true;
	return entry->directory ?
		       NULL :
		       cache__make_entry(entry->root, &entry->id, entry->name, &entry->directory);
}

static int richness(const struct binary *file)
{
	return file->has_code * 4 + file->has_dwarf * 2 + file->has_symtab;
}

/* perf makes hard links, which change when the original is overwritten. */
static bool entry__holds(const struct entry *entry, const char *member, const struct binary *file)
{
	AUTO_FREE char *path = cache__member_path(entry->root, &entry->id, member);
	AUTO(binary) struct binary *cached = NULL;

	return succeeded(binary__open(path, &cached)) && cached->status.st_nlink == 1 &&
	       build_id__equal(&cached->build_id, &file->build_id) &&
	       richness(cached) >= richness(file);
}

static struct error *entry__save(struct entry *entry, const char *member, const struct binary *file)
{
	if (!file)
		return NULL;
	entry->has_something = true;
	if (entry__holds(entry, member, file))
		return NULL;
	TRY(entry__make(entry));
	return cache__write_binary(entry->directory, member, file);
}

/* Earlier recordings need the file that has the build id already, so another layout lies beside. */
static struct error *entry__save_code(struct entry *entry, const struct binary *file)
{
	AUTO_FREE char *path = cache__member_path(entry->root, &entry->id, "elf");
	AUTO_FREE char *beside = mem__printf("elf-%" PRIx64, binary__layout(file));
	AUTO(binary) struct binary *first = NULL;
	bool is_taken = succeeded(binary__open(path, &first)) && first->status.st_nlink == 1 &&
			build_id__equal(&first->build_id, &file->build_id) &&
			binary__layout(first) && binary__layout(file) &&
			binary__layout(first) != binary__layout(file);

	return entry__save(entry, is_taken ? beside : "elf", file);
}

static struct error *save_files(const struct dso *dso, struct entry *entry)
{
	SCOPED(search) struct search search = { .origin = &dso->origin, .offline = true };

	search__find_binary(&search);
	search__find_debug_files(&search);

	const struct binary *binary = search.binary, *debug = search.debug ?: search.symbols;

	/* With its debug info a kernel is hundreds of megabytes, and kallsyms has its names. */
	if (dso->origin.kind == DSO_KERNEL && dso->origin.live)
		return NULL;
	/* Without a build id, a binary is known by its contents, and no other can stand in. */
	if (binary && binary->build_id.size && debug && debug->has_code &&
	    richness(debug) > richness(binary) && binary__layout(debug) == binary__layout(binary))
		binary = debug;
	if (binary && !binary->has_code) {
		debug = binary;
		binary = NULL;
	}
	if (binary)
		TRY(dso->origin.kind == DSO_VDSO ? entry__save(entry, "vdso", binary) :
						   entry__save_code(entry, binary));
	TRY(entry__save(entry, "debug", debug == binary ? NULL : debug));
	return entry__save(entry, "alt", search.alt);
}

/* A module's own list outlives the kernel's, which was cached in whatever boot came first. */
static struct error *read_running_list(const struct dso *dso, struct strbuf *list)
{
	const char *module = dso->origin.module;
	SCOPED(strbuf) struct strbuf all = { 0 };

	TRY(running_kernel__read_symbols(module ? &all : list));
	if (!module)
		return NULL;

	AUTO_FREE char *suffix = mem__printf("\t[%s]", module);
	AUTO_FREE char *text = strbuf__take(&all);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (text__ends_with(line, suffix))
			strbuf__printf(list, "%s\n", line);
	return NULL;
}

static bool list_is_usable(const struct dso *dso, const char *path)
{
	return dso->origin.module ? !access(path, R_OK) : kallsyms__start_of(path).address != 0;
}

static struct error *save_kallsyms(const struct dso *dso, struct entry *entry)
{
	AUTO_FREE char *target = cache__member_path(entry->root, &entry->id, "kallsyms");
	AUTO_FREE char *cached = cache__member_path(dso->origin.cache, &entry->id, "kallsyms");
	SCOPED(strbuf) struct strbuf list = { 0 };

	if (list_is_usable(dso, target)) {
		entry->has_something = true;
		return NULL;
	}
	if (list_is_usable(dso, cached))
		TRY(file__read(cached, LARGEST_KALLSYMS, &list));
	else if (dso__is_running(dso) && kallsyms__start_of(RUNNING_KALLSYMS).address)
		TRY(read_running_list(dso, &list));
	if (!list.len)
		return NULL;
	TRY(entry__make(entry));
	return cache__write(entry->directory, "kallsyms", list.items, list.len);
}

/* Whether the @size bytes of @copy end as @source does there. A JIT may start its file again. */
static bool continues(int source, int copy, off_t size)
{
	char theirs[COMPARED_TAIL], ours[COMPARED_TAIL];
	ssize_t tail = MIN(size, COMPARED_TAIL);

	return pread(source, theirs, tail, size - tail) == tail &&
	       pread(copy, ours, tail, size - tail) == tail && !memcmp(theirs, ours, tail);
}

static int open_copy(const char *path, int flags)
{
	return open(path, flags | O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
		    PRIVATE_FILE);
}

static struct error *append_rest(struct entry *entry, const char *member, int source, off_t size)
{
	TRY(entry__make(entry));

	AUTO_FREE char *path = mem__printf("%s/%s", entry->directory, member);
	AUTO_CLOSE int fd = open_copy(path, 0);
	off_t done = fd < 0 ? -1 : lseek(fd, 0, SEEK_END);

	/* Earlier recordings may share the copy, and keep it as it was. */
	if (done > 0 && !continues(source, fd, done)) {
		unlink(path);
		close(fd);
		fd = open_copy(path, O_TRUNC);
		done = fd < 0 ? -1 : 0;
	}
	for (ssize_t sent = 1; done >= 0 && done < size && sent;)
		if ((sent = sendfile(fd, source, &done, size - done)) < 0)
			done = -1;
	return done < 0 ? error__system(errno, "cannot write %s", path) : NULL;
}

/* A file that is not trusted is left out, so that the report finds it and says why. */
static struct error *save_jit_file(const struct dso *dso, struct entry *entry, const char *member,
				   const char *original)
{
	AUTO_FREE char *cached = cache__member_path(dso->origin.cache, &entry->id, member);
	AUTO_FREE char *path = original ? dso__jit_file_path(dso, original) : NULL;
	AUTO(error) struct error *failure = NULL;
	AUTO_CLOSE int fd = -1;
	struct stat status;

	if (!dso->origin.live && succeeded(file__open_regular(cached, &fd, &status)))
		return append_rest(entry, member, fd, status.st_size);
	if (!path)
		return NULL;
	failure = jit_files__open(dso->jit_files, path, &fd, &status);
	if (!failure)
		return append_rest(entry, member, fd, status.st_size);
	/* An empty copy keeps the report from using the file of an earlier process. */
	return error__code(failure) == ESTALE ? append_rest(entry, member, -1, 0) : NULL;
}

static struct error *save_later_map(const struct dso *dso, struct entry *entry)
{
	AUTO_FREE char *cached = cache__member_path(dso->origin.cache, &entry->id, JIT_CACHED_MAP);
	SCOPED(strbuf) struct strbuf copy = { 0 }, later = { 0 };

	if (!entry->directory || !succeeded(file__read(cached, JIT_LARGEST_FILE, &copy)) ||
	    !dso__read_later_map(dso, &copy, &later))
		return NULL;
	return cache__write(entry->directory, JIT_CACHED_LATER_MAP, later.items, later.len);
}

static struct error *save_members(const struct dso *dso, struct entry *entry)
{
	switch (dso->origin.kind) {
	case DSO_JIT:
		TRY(save_jit_file(dso, entry, JIT_CACHED_MAP, dso->jit_files->map));
		if (!dso->origin.live) {
			TRY(save_jit_file(dso, entry, JIT_CACHED_GROWTH, NULL));
			TRY(save_later_map(dso, entry));
		}
		if (!dso->jit_files->dump)
			return NULL;
		return save_jit_file(dso, entry, JIT_CACHED_DUMP, dso->jit_files->dump);
	case DSO_KERNEL:
	case DSO_MODULE:
		TRY(save_kallsyms(dso, entry));
		return save_files(dso, entry);
	default:
		return save_files(dso, entry);
	}
}

bool dso__describe(const struct dso *dso, struct recorded_file *file)
{
	const struct binary *held = dso->origin.held;

	*file = dso->origin.recorded;
	if (held && dso->origin.kind == DSO_VDSO && held->bytes[EI_CLASS] == ELFCLASS32)
		file->path = "[vdso32]";
	if (held && !held->build_id.size) {
		file->size = held->size;
		file->cached_as = binary__content_hash(held);
	}
	return dso->origin.kind != DSO_JIT &&
	       (file->identity.build_id.size || file->cached_as.size);
}

static struct error *save(const struct dso *dso, const char *root, const struct header *header)
{
	SCOPED(entry) struct entry entry = { .root = root, .name = dso->origin.path };
	struct recorded_file file;

	if (dso__describe(dso, &file))
		entry.id = *recorded_file__cache_id(&file);
	else if (dso->origin.kind == DSO_JIT && header)
		entry.id = jit_files__cache_id(header->wall_clock_ns, dso->origin.pid);
	if (!entry.id.size)
		return error__system(ENOENT, "%s has no build id", dso->path);
	TRY(error__wrap(save_members(dso, &entry), "cannot keep a copy of %s", dso->path));
	cache__note_use(root, &entry.id);
	return entry.has_something ? NULL : error__system(ENOENT, "%s", dso->path);
}

struct error *dso__save(const struct dso *dso, const char *root, const struct header *header)
{
	struct recorded_file file;

	if (!dso__describe(dso, &file))
		return save(dso, root, header);
	claims__wipe(root, recorded_file__cache_id(&file));

	struct error *error = save(dso, root, header);

	claims__wipe(root, recorded_file__cache_id(&file));
	return error;
}

/* The kernel and its vdso change only with the machine, so they cannot fill the cache. */
struct error *dso__save_while_needed(const struct dso *dso, const char *root,
				     const struct header *header)
{
	struct recorded_file file;

	if (dso->origin.kind == DSO_FILE && dso__describe(dso, &file))
		claims__add(root, &file, header->wall_clock_ns);
	return save(dso, root, header);
}

/* What was last seen for an earlier recording, if that shares its list with this one. */
static struct map_watch last_growth(const char *root, const struct build_id *id)
{
	AUTO_FREE char *path = cache__member_path(root, id, JIT_CACHED_GROWTH);
	SCOPED(strbuf) struct strbuf text = { 0 };
	AUTO_VEC struct jit_growths growths = { 0 };

	if (succeeded(file__read(path, JIT_LARGEST_FILE, &text)))
		jit_growths__parse(&growths, strbuf__text(&text), &(struct strbuf){ 0 });
	return growths.len ? (struct map_watch){ vec__last(&growths)->size,
						 vec__last(&growths)->latest } :
			     (struct map_watch){ 0 };
}

bool dso__has_jit_copy(const struct dso *dso, const char *root, const struct header *header)
{
	if (dso->origin.kind != DSO_JIT)
		return false;

	struct build_id id = jit_files__cache_id(header->wall_clock_ns, dso->origin.pid);
	AUTO_FREE char *path = cache__entry_path(root, &id);

	return !access(path, F_OK);
}

void dso__watch_map(const struct dso *dso, const char *root, const struct header *header,
		    struct map_watch *watch)
{
	struct build_id id = jit_files__cache_id(header->wall_clock_ns, dso->origin.pid);

	if (!watch->time)
		*watch = last_growth(root, &id);

	uint64_t earliest = watch->time;
	struct stat status;

	watch->time = clock__now();
	if (dso->origin.kind != DSO_JIT || dso->jit_files->dump ||
	    lstat(dso->jit_files->map, &status) || (uint64_t)status.st_size == watch->size)
		return;

	uint64_t latest = clock__now();
	SCOPED(entry) struct entry entry = { root, dso->origin.path, .id = id };

	if (!entry.id.size || !succeeded(entry__make(&entry)))
		return;

	AUTO_FREE char *path = mem__printf("%s/" JIT_CACHED_GROWTH, entry.directory);

	/* The times say nothing of a map that was started afresh, but hold for the old one. */
	if ((uint64_t)status.st_size < watch->size)
		unlink(path);

	AUTO_CLOSE int fd = open_copy(path, O_APPEND);

	/* If that fails, the next line will stand for this one too. */
	if (dprintf(fd, "%s" JIT_GROWTH_FORMAT, watch->size ? "" : JIT_GROWTH_HEADING,
		    (uint64_t)status.st_size, earliest, latest) < 0)
		watch->time = earliest;
	else
		watch->size = status.st_size;
}
