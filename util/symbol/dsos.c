/* The table of dsos, and the thread that reads their symbols ahead of need. */
#include <sys/utsname.h>

#include "util/symbol/cache.h"
#include "util/symbol/internal.h"

struct dsos *dsos__new(const struct symbol_config *config, struct feedback *feedback)
{
	struct dsos *dsos = NEW(struct dsos);

	dsos->config = *config;
	dsos->feedback = feedback;
	dsos->cache = cache__default_root();
	dsos->live = live__new();
	pthread_mutex_init(&dsos->kallsyms_lock, NULL);
	pthread_mutex_init(&dsos->prefetch_lock, NULL);
	pthread_mutex_init(&dsos->prefetcher_lock, NULL);
	return dsos;
}

static struct dso *next_to_prefetch(struct dsos *dsos)
{
	HOLD(&dsos->prefetch_lock);

	dsos->prefetching = dsos->prefetched < dsos->prefetch_queue.len;
	return dsos->prefetching ? dsos->prefetch_queue.items[dsos->prefetched++] : NULL;
}

static void prefetch(void *dsos)
{
	for (struct dso *dso; (dso = next_to_prefetch(dsos));)
		dso__symtab(dso);
}

/* Returns whether the prefetcher has to be started for it. */
static bool enqueue(struct dsos *dsos, struct dso *dso)
{
	HOLD(&dsos->prefetch_lock);

	bool was_idle = !dsos->prefetching;

	vec__push(&dsos->prefetch_queue, dso);
	dsos->prefetching = true;
	return was_idle;
}

/* A JIT's dump may not have been mapped yet. Without the thread, symbols are read when needed. */
void dso__prefetch_symbols(struct dso *dso)
{
	struct dsos *dsos = dso->dsos;

	if (dso->symbol_stage.done || dso__traits(dso)->generated)
		return;

	HOLD(&dsos->prefetcher_lock);

	dso->is_wanted = true;
	if (!enqueue(dsos, dso))
		return;
	worker__join(&dsos->prefetcher);
	error__free(worker__start(&dsos->prefetcher, prefetch, dsos));
}

void dsos__stop_prefetching(struct dsos *dsos)
{
	HOLD(&dsos->prefetcher_lock);

	pthread_mutex_lock(&dsos->prefetch_lock);
	vec__free(&dsos->prefetch_queue);
	dsos->prefetched = 0;
	pthread_mutex_unlock(&dsos->prefetch_lock);
	worker__join(&dsos->prefetcher);
}

void dsos__free(struct dsos *dsos)
{
	if (!dsos)
		return;
	dsos__stop_prefetching(dsos);
	vec__for_each(dso, &dsos->list)
		dso__free(*dso);
	vec__for_each(shared, &dsos->kallsyms) {
		kallsyms__deinit(&(*shared)->list);
		free((*shared)->path);
		free(*shared);
	}
	vec__free(&dsos->kallsyms);
	vec__free(&dsos->list);
	u64_map__deinit(&dsos->by_build_id);
	u64_map__deinit(&dsos->runtimes);
	intern_table__deinit(&dsos->keys);
	live__free(dsos->live);
	free(dsos->cache);
	free(dsos);
}

const struct symbol_config *dsos__config(const struct dsos *dsos)
{
	return &dsos->config;
}

uint32_t dsos__count(const struct dsos *dsos)
{
	return dsos->list.len;
}

struct dso *dsos__at(const struct dsos *dsos, uint32_t id)
{
	return dsos->list.items[id];
}

struct dso *dsos__intern(struct dsos *dsos, const char *key, const char *path, bool *is_new)
{
	AUTO_FREE char *whole = mem__printf("%s %s", key, path);
	uint32_t id = intern_table__add_string(&dsos->keys, whole);

	*is_new = id == dsos->list.len;
	if (*is_new)
		vec__push(&dsos->list, dso__new(dsos, path));
	return dsos->list.items[id];
}

void dso__set_origin(struct dso *dso, enum dso_kind kind, const struct header *header)
{
	struct origin *origin = &dso->origin;
	struct utsname host = { 0 };

	uname(&host);

	const char *release = header ? header->os_release : host.release;

	dso->header = header;
	origin->kind = kind;
	origin->recorded.path = dso->path;
	origin->recorded.pid = RECORD_UNKNOWN;
	origin->recorded.cpumode = PERF_RECORD_MISC_USER;
	origin->live = !header;
	origin->local = !header || !header->hostname || !strcmp(header->hostname, host.nodename);
	origin->written_ns = header ? header->written_ns : 0;
	origin->release = release ? arena__strdup(&dso->arena, release) : NULL;
	origin->symfs = dso->dsos->config.symfs;
	origin->cache = dso->dsos->cache;
	/* A recorder cannot wait for a download. */
	dso->search.offline = origin->live;
}

struct error *dsos__open_file(struct dsos *dsos, const char *path, struct dso **dso)
{
	AUTO(binary) struct binary *file = NULL;
	bool is_new;

	TRY(binary__open(path, &file));

	AUTO_FREE char *real = realpath(path, NULL);
	AUTO_FREE char *key = mem__printf("given %s", build_id__text(&file->build_id).hex);
	struct dso *named = *dso = dsos__intern(dsos, key, real ?: path, &is_new);

	if (is_new) {
		dso__set_origin(named, DSO_FILE, NULL);
		named->search.offline = false;
		named->origin.recorded.identity.build_id = file->build_id;
		named->origin.held = named->given = TAKE(file);
	}
	return NULL;
}
