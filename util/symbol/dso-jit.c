/* The symbols of a process's JIT code: from the recording's copies, or else where it left them. */
#include <errno.h>

#include "util/base/file.h"
#include "util/symbol/cache.h"
#include "util/symbol/internal.h"
#include "util/symbol/jit-names.h"

enum { LARGEST_FILE = 1 << 30 };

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
	return file__read_fd(fd, path, LARGEST_FILE, contents);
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
	struct error *failure = file__read(path, LARGEST_FILE, contents);

	return note_reading(dso, path, failure);
}

static bool read_file(struct dso *dso, const char *member, const char *original,
		      struct strbuf *contents)
{
	AUTO_FREE char *path = dso__jit_file_path(dso, original);

	if (read_cached(dso, member, contents))
		return true;
	if (!path)
		return false;

	struct error *failure = read_original(dso, path, contents);

	return note_reading(dso, path, failure);
}

void dso__load_jit(struct dso *dso)
{
	const char *dump = dso->jit_files->dump;
	struct jit *jit = &dso->jit;

	if (read_file(dso, JIT_CACHED_MAP, dso->jit_files->map, &jit->map))
		jit__parse_map(jit);
	if (dump && read_file(dso, JIT_CACHED_DUMP, dump, &jit->dump)) {
		AUTO(error) struct error *failure = jit__parse_dump(jit);

		if (failure)
			dso__set_trouble(dso, DSO_MISSING, "%s: %s", dump, error__message(failure));
	}
	symtab__settle(&jit->symtab);
	dso->symtab = &jit->symtab;
	if (!dso->trouble && !jit->symtab.symbols.len)
		dso__set_trouble(dso, DSO_MISSING,
				 "the JIT left no %s; run node with --perf-basic-prof, java with "
				 "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or python "
				 "with -X perf",
				 dso->path);
}

/* A dump that is still growing is read again and again, so its layers cannot go in offsets. */
uint64_t dso__jit_place(struct dso *dso, uint64_t address, uint64_t time)
{
	if (!dso->jit_files->dump || dso->origin.live)
		return address;
	dso__symtab(dso);
	return jit__place(&dso->jit, address, time);
}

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

static bool has_grown(const char *path, const struct strbuf *contents)
{
	struct stat status;

	return path && !stat(path, &status) && (size_t)status.st_size != contents->len;
}

void dsos__forget_stale_jits(struct dsos *dsos)
{
	vec__for_each(each, &dsos->list) {
		struct dso *dso = *each;

		if (dso->origin.kind == DSO_JIT && dso->symbol_stage.done &&
		    (has_grown(dso->jit_files->map, &dso->jit.map) ||
		     has_grown(dso->jit_files->dump, &dso->jit.dump)))
			dso__unload(dso);
	}
}
