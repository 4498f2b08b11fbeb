/* The symbols of a process's JIT code: from the recording's copies, or else where it left them. */
#include <errno.h>

#include "util/base/file.h"
#include "util/symbol/cache.h"
#include "util/symbol/internal.h"
#include "util/symbol/jit-names.h"
#include "util/symbol/runtimes.h"

char *dso__jit_file_path(const struct dso *dso, const char *original)
{
	const struct origin *origin = &dso->origin;

	return origin->local || origin->symfs ? mem__printf("%s%s", origin->symfs ?: "", original) :
						NULL;
}

static struct error *read_original(struct dso *dso, const char *path, struct strbuf *contents)
{
	const struct origin *origin = &dso->origin;
	AUTO_CLOSE int fd = -1;
	struct stat status;

	TRY(jit_files__open(dso->jit_files, path, &fd, &status));
	/* It is not refused: a JVM is often asked for its map only after the recording. */
	if (!origin->symfs && jit_files__may_be_later(&status, origin->pid, origin->written_ns))
		dso->doubt = "its file was written after the recording, perhaps by another process "
			     "with that pid";
	return file__read_fd(fd, path, JIT_LARGEST_FILE, contents);
}

/* Frees @failure, and tells whether there was none. */
static bool note_reading(struct dso *dso, const char *path, struct error *failure)
{
	if (failure && error__code(failure) != ENOENT)
		dso__set_trouble(dso, DSO_MISSING, "%s", error__message(failure));
	search__note(&dso->search, path, failure, "symbols");
	return !failure;
}

static bool read_cached(struct dso *dso, const char *member, struct strbuf *contents)
{
	const struct build_id *id = origin__cache_id(&dso->origin);

	if (!id->size)
		return false;

	AUTO_FREE char *path = cache__member_path(dso->origin.cache, id, member);
	struct error *failure = file__read(path, JIT_LARGEST_FILE, contents);

	return note_reading(dso, path, failure);
}

static bool read_in_place(struct dso *dso, const char *original, struct strbuf *contents)
{
	AUTO_FREE char *path = dso__jit_file_path(dso, original);

	if (!path)
		return false;

	struct error *failure = read_original(dso, path, contents);

	return note_reading(dso, path, failure);
}

/* What the recorder did not leave is no news. */
static bool read_extra(const struct dso *dso, const char *member, struct strbuf *contents)
{
	const struct build_id *id = origin__cache_id(&dso->origin);
	AUTO_FREE char *path = id->size ? cache__member_path(dso->origin.cache, id, member) : NULL;

	return path && succeeded(file__read(path, JIT_LARGEST_FILE, contents));
}

static bool starts_with_bytes(const struct strbuf *text, const char *bytes, size_t size)
{
	return size && text->len >= size && !memcmp(text->items, bytes, size);
}

/* Its first line, with an address in it, shows that the same process wrote it. */
bool dso__read_later_map(const struct dso *dso, struct strbuf *copy, struct strbuf *later)
{
	AUTO_FREE char *path = dso__jit_file_path(dso, dso->jit_files->map);
	AUTO_CLOSE int fd = -1;
	struct stat status;

	if (!read_extra(dso, JIT_CACHED_LATER_MAP, later) &&
	    (!path || !succeeded(jit_files__open(dso->jit_files, path, &fd, &status)) ||
	     file__mtime_ns(&status) <= dso->origin.written_ns ||
	     !succeeded(file__read_fd(fd, path, JIT_LARGEST_FILE, later))))
		return false;
	return starts_with_bytes(later, copy->items, strcspn(strbuf__text(copy), "\n")) &&
	       !starts_with_bytes(copy, later->items, later->len);
}

/*
 * A JVM writes its whole map afresh when asked, so either may hold what ran in between. Lines that
 * were only appended are of later code, unless the copy has nothing at their addresses.
 */
static void add_later_map(struct dso *dso)
{
	struct jit *jit = &dso->jit;
	SCOPED(strbuf) struct strbuf later = { 0 };

	if (!dso__read_later_map(dso, &jit->map, &later))
		return;
	if (starts_with_bytes(&later, jit->map.items, jit->map.len)) {
		jit->late_lines = jit->map.len;
		jit->map.len = 0;
	} else {
		vec__free(&jit->growths);
		strbuf__putc(&jit->map, '\n');
	}
	strbuf__add(&jit->map, later.items, later.len);
}

static void load_map(struct dso *dso)
{
	struct jit *jit = &dso->jit;
	SCOPED(strbuf) struct strbuf growth = { 0 };

	jit->is_running = dso->origin.live;
	if (read_cached(dso, JIT_CACHED_MAP, &jit->map)) {
		if (jit->timed && read_extra(dso, JIT_CACHED_GROWTH, &growth))
			jit_growths__parse(&jit->growths, strbuf__text(&growth), &jit->map);
		add_later_map(dso);
	} else if (read_in_place(dso, dso->jit_files->map, &jit->map)) {
		jit_growths__adopt(&jit->growths, &dso->jit_watch.growths, &jit->map);
		dso->jit_watch.growths_used = dso->jit_watch.growths.len;
	} else {
		return;
	}

	AUTO(error) struct error *failure = jit__parse_map(jit);

	if (failure)
		dso->doubt = arena__strdup(&dso->arena, error__message(failure));
}

static void load_dump(struct dso *dso, const char *path)
{
	if (!read_cached(dso, JIT_CACHED_DUMP, &dso->jit.dump) &&
	    !read_in_place(dso, path, &dso->jit.dump))
		return;

	AUTO(error) struct error *failure = jit__parse_dump(&dso->jit);

	if (failure)
		dso__set_trouble(dso, DSO_MISSING, "%s: %s", path, error__message(failure));
}

void dso__load_jit(struct dso *dso)
{
	const uint64_t *runtime = u64_map__find(&dso->dsos->runtimes, dso->origin.pid);
	const char *dump = dso->jit_files->dump;
	struct jit *jit = &dso->jit;

	if (dump)
		load_dump(dso, dump);
	load_map(dso);
	if (dso->origin.live && jit->symtab.candidates.len)
		symtab__add(&jit->symtab, (struct candidate){ .symbol = { JIT_REPLACED_CODE,
									  JIT_REPLACED_CODE + 1,
									  "[replaced code]" } });
	symtab__build(&jit->symtab);
	dso->symtab = &jit->symtab;
	if (!dso->trouble && !jit->symtab.symbols.len)
		dso__set_trouble(dso, DSO_MISSING, "the JIT left no %s; %s", dso->path,
				 runtime__how_to_map(runtime ? (void *)(uintptr_t)*runtime : NULL));
}

const struct symbol *dso__jit_twins(struct dso *dso, const struct symbol *symbol, size_t *count)
{
	return jit__twins(&dso->jit, symbol, count);
}

/* A running JIT's offsets get their layers later; see jit-running.h. */
uint64_t dso__jit_place(struct dso *dso, uint64_t address, uint64_t time)
{
	if (dso->origin.live || (!dso->jit_files->dump && !dso->has_map_times))
		return address;
	dso__symtab(dso);
	return jit__place(&dso->jit, address, time);
}

/* Until then, an address in a dump stands for the latest code there. */
uint64_t dso__jit_address(struct dso *dso, uint64_t offset)
{
	if (!dso->jit_files->dump || !dso->origin.live)
		return offset;
	dso__symtab(dso);
	return jit__place(&dso->jit, offset, UINT64_MAX);
}

void dso__jit_source(struct dso *dso, uint64_t address, struct source_frames *frames)
{
	const struct jit_line *found = jit__line(&dso->jit, address);

	if (found)
		source_frames__add(frames, NULL, found->file, found->line);
}

void dso__jit_identify(struct dso *dso, const struct symbol *symbol,
		       struct function_identity *identity)
{
	identity->is_unique = identity->spans_processes = true;
	if (!dso->dsos->config.no_demangle)
		jit_name__identify(symbol->name, &dso->jit.symtab.names, identity);
}

const uint8_t *dso__jit_code(struct dso *dso, uint64_t address, size_t *size)
{
	dso__symtab(dso);
	return jit__code(&dso->jit, address, size);
}
