/* From a process's mapping records to dsos: files, the vdso and JIT code. */
#include <fnmatch.h>
#include <inttypes.h>

#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/symbol/cache.h"
#include "util/symbol/internal.h"
#include "util/symbol/runtimes.h"

static bool is_anonymous(const struct mapping *mapping)
{
	static const char *const prefixes[] = {
		"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
		"[stack", "[heap]",    "[anon",		 "/memfd:doublemapper",
	};

	array__for_each(prefix, prefixes)
		if (text__starts_with(mapping->path, *prefix))
			return true;
	return false;
}

/* Anonymous code is the process's own. That of another is mapped under the name of its map. */
static uint32_t jit_owner(const struct mapping *mapping, uint32_t otherwise)
{
	if (fnmatch("/tmp/perf-[0-9]*.map", mapping->path, FNM_PATHNAME))
		return otherwise;
	return strtoul(strchr(mapping->path, '-') + 1, NULL, 10);
}

static enum dso_kind kind_of(const struct mapping *mapping)
{
	if (is_anonymous(mapping) || jit_owner(mapping, 0))
		return mapping->executable ? DSO_JIT : DSO_MEMORY;
	if (!strcmp(mapping->path, "[vdso]"))
		return DSO_VDSO;
	return mapping->path[0] == '/' && mapping->path[1] != '/' ? DSO_FILE : DSO_MEMORY;
}

/* A JIT announces its dump by mapping it. */
static bool is_jit_dump(const struct mapping *mapping)
{
	return !fnmatch("/*jit-[0-9]*.dump", mapping->path, 0);
}

void dsos__hold(struct dsos *dsos, const struct record *record)
{
	const struct mapping *mapping = &record->mapping;
	enum dso_kind kind = kind_of(mapping);

	if (record->cpumode != PERF_RECORD_MISC_USER)
		return;
	if (kind == DSO_JIT || is_jit_dump(mapping))
		live__hold_jit(dsos->live, jit_owner(mapping, record->pid),
			       kind == DSO_JIT ? NULL : mapping->path);
	else if (kind == DSO_VDSO)
		live__hold_vdso(dsos->live, record);
	else if (kind == DSO_FILE && mapping->executable)
		live__hold_file(dsos->live, record);
}

static bool uses_monotonic_clock(const struct header *header)
{
	const struct perf_event_attr *attr = header->events.len ? &header->events.items->attr :
								  NULL;

	return attr && attr->use_clockid && attr->clockid == CLOCK_MONOTONIC;
}

/* A function is one row in whatever process it ran, so several JITs go by one name. */
static void name_jit(struct dsos *dsos, struct dso *dso)
{
	if (dsos->first_jit || dso->origin.live)
		dso->name = "[JIT]";
	else
		dso->name = arena__printf(&dso->arena, "[JIT] tid %u", dso->origin.pid);
	dsos->first_jit = dsos->first_jit ?: dso;
	dsos->first_jit->name = dso->name;
}

static struct dso *intern_jit(struct dsos *dsos, const struct header *header, uint32_t pid)
{
	AUTO_FREE char *key = mem__printf("jit %p", (const void *)header);
	AUTO_FREE char *path = mem__printf(JIT_MAP_FORMAT, pid);
	bool is_new;
	struct dso *dso = dsos__intern(dsos, key, path, &is_new);

	if (!is_new)
		return dso;
	dso__set_origin(dso, DSO_JIT, header);
	dso->origin.pid = pid;
	name_jit(dsos, dso);
	dso->jit.timed = !header || uses_monotonic_clock(header);
	if (!header) {
		dso->jit_files = live__hold_jit(dsos->live, pid, NULL);
		return dso;
	}
	dso->origin.recorded.cached_as = jit_files__cache_id(header->wall_clock_ns, pid);
	dso->jit_files = ARENA_NEW(&dso->arena, struct jit_files);
	jit_files__init(dso->jit_files, pid, &dso->arena);

	AUTO_FREE char *growth = cache__member_path(dsos->cache, &dso->origin.recorded.cached_as,
						    JIT_CACHED_GROWTH);

	dso->has_map_times = !access(growth, R_OK);
	return dso;
}

static void note_jit_dump(struct dsos *dsos, const struct header *header,
			  const struct record *record)
{
	struct dso *dso = intern_jit(dsos, header, record->pid);

	if (!header)
		live__hold_jit(dsos->live, record->pid, record->mapping.path);
	else if (!dso->jit_files->dump)
		dso->jit_files->dump = arena__strdup(&dsos->keys.arena, record->mapping.path);
}

static bool may_be(const struct recorded_file *file, const char *path,
		   const struct file_identity *mapped)
{
	if (strcmp(file->path, path))
		return false;
	if (mapped->build_id.size)
		return build_id__equal(&file->identity.build_id, &mapped->build_id);
	return !mapped->inode || !file->identity.inode || mapped->inode == file->identity.inode;
}

/*
 * What the header says of the file that was mapped at @time_limit, or else before all others. Ours
 * give each version's inode and time. perf's give only paths, so where they list several files at
 * one path, none can be trusted.
 */
static const struct recorded_file *find_recorded(const struct header *header, const char *path,
						 const struct file_identity *mapped,
						 uint64_t time_limit)
{
	const struct recorded_file *best = NULL;

	vec__for_each(file, &header->files) {
		if (!may_be(file, path, mapped) || (time_limit && file->since_ns > time_limit))
			continue;
		if (best && best->since_ns == file->since_ns &&
		    !build_id__equal(&best->identity.build_id, &file->identity.build_id))
			return NULL;
		if (!best || (time_limit ? file->since_ns > best->since_ns :
					   file->since_ns < best->since_ns))
			best = file;
	}
	return best;
}

static void identify_recorded(struct origin *origin, const struct header *header,
			      const struct record *record)
{
	struct recorded_file *recorded = &origin->recorded;
	bool is_compat_vdso = origin->kind == DSO_VDSO && record->mapping.start <= UINT32_MAX;
	uint64_t limit = origin__time_limit(header->wall_clock_ns, header->sample_clock_ns,
					    record->time);
	const struct recorded_file *file =
		is_compat_vdso ? find_recorded(header, "[vdso32]", &recorded->identity, 0) : NULL;

	origin->written_ns = limit ?: header->written_ns;
	file = file ?: find_recorded(header, record->mapping.path, &recorded->identity, limit);
	if (file) {
		recorded->identity.build_id = file->identity.build_id;
		recorded->layout = file->layout;
		recorded->size = file->size;
		recorded->cached_as = file->cached_as;
	}
}

static void identify_live(struct origin *origin, struct live *live, const struct record *record)
{
	struct file_identity *identity = &origin->recorded.identity;
	struct held_file held = { 0 };

	origin->written_ns = origin__time_limit(clock__wall(), clock__now(), record->time);
	if (origin->kind == DSO_VDSO)
		held.binary = live__hold_vdso(live, record);
	else if (record->mapping.executable)
		held = live__hold_file(live, record);
	if (!held.binary)
		return;
	origin->held = held.binary;
	origin->recorded.since_ns = held.since_ns;
	origin->recorded.layout = held.binary->build_id.size ? held.binary->pinned_layout : 0;
	identity->build_id = origin->held->build_id;
	identity->inode = identity->inode ?: origin->held->status.st_ino;
}

/* The vdso is in no file, but the recorded one may well be ours. */
static void offer_own_vdso(struct dso *dso, const struct mapping *mapping)
{
	const struct binary *own = live__hold_vdso(dso->dsos->live, NULL);
	const struct build_id *wanted = dso__build_id(dso);

	if (own && (wanted->size ? build_id__equal(wanted, &own->build_id) :
				   mapping->start > UINT32_MAX && dso__is_running(dso)))
		dso->origin.held = own;
}

static char *key_of(const struct origin *origin, const struct header *header, bool low)
{
	const struct file_identity *identity = &origin->recorded.identity;

	if (origin__cache_id(origin)->size)
		return mem__printf("%s %" PRIx64 " %" PRIu64,
				   build_id__text(origin__cache_id(origin)).hex,
				   origin->recorded.layout, origin->recorded.since_ns);
	return mem__printf("%p %p %" PRIu64 " %" PRIu64 " %d", (const void *)header,
			   (const void *)origin->held, identity->inode, identity->generation,
			   origin->kind == DSO_VDSO && low);
}

static void set_file_path(struct dso *dso, const char *path)
{
	size_t length = strlen(path) - (text__ends_with(path, DELETED) ? strlen(DELETED) : 0);

	dso->origin.path = arena__strndup(&dso->arena, path, length);
}

/* The same binary in an earlier recording, or NULL. If it was not found there, it may be here. */
static struct dso *find_earlier(struct dsos *dsos, const struct header *header,
				const struct recorded_file *file, const char *path)
{
	const struct build_id *id = &file->identity.build_id;
	const uint64_t *known = u64_map__find(&dsos->by_build_id,
					      hash__bytes(id->bytes, sizeof(id->bytes)));
	struct dso *earlier = known ? dsos->list.items[*known] : NULL;
	size_t symbols;

	if (!earlier || earlier->header == header || !build_id__equal(dso__build_id(earlier), id) ||
	    (file->layout && earlier->origin.recorded.layout &&
	     file->layout != earlier->origin.recorded.layout))
		return NULL;
	/* Once this recording has mapped it, other threads may be unwinding through it. */
	if (earlier->latest_header != header && strcmp(earlier->origin.path, path) &&
	    (dso__symbols(earlier, &symbols), !symbols) && !earlier->search.binary) {
		dsos__stop_prefetching(dsos);
		dso__unload(earlier);
		set_file_path(earlier, path);
	}
	earlier->latest_header = header;
	return earlier;
}

static void note_code(struct origin *origin, const struct mapping *mapping)
{
	origin->code_offset = mapping->pgoff;
	origin->code_size = mapping->size;
}

static struct dso *intern_file(struct dsos *dsos, const struct header *header,
			       const struct record *record, enum dso_kind kind)
{
	const struct mapping *mapping = &record->mapping;
	struct origin found = { .kind = kind, .recorded.identity = mapping->identity };
	bool is_new;

	if (header)
		identify_recorded(&found, header, record);
	else
		identify_live(&found, dsos->live, record);

	const struct build_id *id = &found.recorded.identity.build_id;
	struct dso *earlier = find_earlier(dsos, header, &found.recorded, mapping->path);

	if (earlier)
		return earlier;

	AUTO_FREE char *key = key_of(&found, header, mapping->start <= UINT32_MAX);
	struct dso *dso = dsos__intern(dsos, key, mapping->path, &is_new);
	struct origin *origin = &dso->origin;

	if (!is_new) {
		if (header && mapping->executable && !dso->is_wanted && !origin->code_size)
			note_code(origin, mapping);
		return dso;
	}
	*origin = found;
	dso__set_origin(dso, kind, header);
	origin->written_ns = found.written_ns;
	origin->pid = record->pid;
	if (mapping->executable)
		note_code(origin, mapping);
	set_file_path(dso, mapping->path);
	if (id->size)
		*u64_map__at(&dsos->by_build_id,
			     hash__bytes(id->bytes, sizeof(id->bytes))) = dso->id;
	if (header && kind == DSO_VDSO)
		offer_own_vdso(dso, mapping);
	return dso;
}

static void note_runtime(struct dsos *dsos, const struct record *record)
{
	const struct runtime *runtime = runtime__of_binary(record->mapping.path);

	if (runtime)
		*u64_map__at(&dsos->runtimes, record->pid) = (uintptr_t)runtime;
}

struct map dsos__map(struct dsos *dsos, const struct header *header, const struct record *record)
{
	const struct mapping *mapping = &record->mapping;
	struct map map = { mapping->start, mapping->start + mapping->size, 0, NULL };
	enum dso_kind kind = kind_of(mapping);
	bool is_new;

	if (record->cpumode == PERF_RECORD_MISC_KERNEL ||
	    record->cpumode == PERF_RECORD_MISC_GUEST_KERNEL)
		return dsos__map_kernel(dsos, header, record);
	if (is_jit_dump(mapping)) {
		note_jit_dump(dsos, header, record);
		kind = DSO_MEMORY;
	}
	if (kind == DSO_JIT) {
		map.dso = intern_jit(dsos, header, jit_owner(mapping, record->pid));
	} else if (kind == DSO_MEMORY) {
		map.dso = dsos__intern(dsos, "memory", mapping->path, &is_new);
		if (is_new)
			map.dso->origin.kind = DSO_MEMORY;
	} else {
		note_runtime(dsos, record);
		map.dso = intern_file(dsos, header, record, kind);
		map.bias = mapping->start - (kind == DSO_VDSO ? 0 : mapping->pgoff);
	}
	return map;
}

/*
 * The kernel reports no munmap, so the memory may also be new, where a library once was. But a
 * program is never unloaded, and a library's code is moved only for the sake of huge pages.
 */
bool map__is_copied_by(const struct map *old, const struct mapping *mapping, struct map *code)
{
	const uint64_t page = 4096, huge_page = 2 << 20;

	if (dso__kind(old->dso) != DSO_FILE ||
	    (!is_anonymous(mapping) && !strstr(mapping->path, "/libhugetlbfs.tmp")) ||
	    ((mapping->start | mapping->size) % huge_page && !dso__is_program(old->dso)))
		return false;

	const struct binary *binary = dso__found_binary(old->dso);

	if (!binary)
		return false;
	vec__for_each(segment, &binary->segments) {
		*code = *old;
		code->start = MAX(old->start, old->bias + segment->offset / page * page);
		code->end = MIN(old->end,
				old->bias + roundup(segment->offset + segment->file_size, page));
		if (segment->executable && code->start < code->end)
			return true;
	}
	return false;
}
