#include "util/record/capture.h"

#include <errno.h>

#include "util/base/condition.h"
#include "util/base/lock.h"
#include "util/base/worker.h"
#include "util/symbol/cache.h"
#include "util/symbol/kinds.h"
#include "util/symbol/save.h"

/* How often the files of JITs, which keep growing, are brought up to date. */
#define JIT_INTERVAL_NS (500 * NSEC_PER_MSEC)
/* Their maps' sizes are looked at this often at most, and each thousand once a second. */
#define WATCH_INTERVAL_NS (20 * NSEC_PER_MSEC)

struct watched_jit {
	const struct dso *dso;
	struct map_watch map;
};

struct capture {
	struct dsos *dsos;
	const struct header *header;
	struct feedback *feedback;
	enum caching caching;
	char *cache; /* NULL if nothing is to be copied */
	VEC(bool) is_noted; /* by dso id */

	pthread_mutex_t lock;
	pthread_cond_t changed;
	VEC(const struct dso *) noted;
	VEC(struct recorded_file) described; /* by the copier */
	size_t described_given;
	bool finishing;

	struct worker copier;
	VEC(struct watched_jit) jits;
	bool warned;
};

/* One warning is enough for a cache that is full or read-only. */
static void copy(struct capture *capture, const struct dso *dso)
{
	if (capture->caching == CACHING_NEVER)
		return;

	AUTO(error)
	struct error *error = (capture->caching == CACHING_FOR_GOOD ?
				       dso__save :
				       dso__save_while_needed)(dso, capture->cache,
							       capture->header);

	if (!error || error__code(error) == ENOENT || capture->warned)
		return;
	capture->warned = true;
	feedback__warn(capture->feedback, "%s; set PERF_BUILDID_DIR to another place, or use -N",
		       error__message(error));
}

/* Gives noted dso @index, or NULL at @deadline or when finishing. */
static const struct dso *await_dso(struct capture *capture, size_t index, uint64_t deadline,
				   bool *finished)
{
	HOLD(&capture->lock);

	while (index == capture->noted.len && !capture->finishing &&
	       condition__wait(&capture->changed, &capture->lock, deadline))
		;
	*finished = capture->finishing && index == capture->noted.len;
	return index < capture->noted.len ? capture->noted.items[index] : NULL;
}

static void describe(struct capture *capture, const struct dso *dso)
{
	struct recorded_file file;

	if (!dso__describe(dso, &file))
		return;

	HOLD(&capture->lock);

	vec__push(&capture->described, file);
}

/* Returns when to look again. */
static uint64_t watch_jits(struct capture *capture)
{
	if (!capture->cache || !capture->jits.len)
		return clock__now() + JIT_INTERVAL_NS;
	vec__for_each(jit, &capture->jits)
		dso__watch_map(jit->dso, capture->cache, capture->header, &jit->map);
	return clock__now() + MAX(WATCH_INTERVAL_NS, capture->jits.len * NSEC_PER_MSEC);
}

static void copy_until_finished(void *context)
{
	struct capture *capture = context;
	uint64_t next_copy = clock__now() + JIT_INTERVAL_NS, next_look = next_copy;
	bool finished = false;

	for (size_t copied = 0; !finished;) {
		const struct dso *dso = await_dso(capture, copied, next_look, &finished);

		if (dso) {
			copied++;
			describe(capture, dso);
			copy(capture, dso);
			if (dso__traits(dso)->generated) {
				vec__push(&capture->jits, (struct watched_jit){ .dso = dso });
				next_look = 0;
			}
			continue;
		}
		next_look = watch_jits(capture);
		if (!finished && clock__now() < next_copy)
			continue;
		vec__for_each(jit, &capture->jits)
			copy(capture, jit->dso);
		next_copy = clock__now() + JIT_INTERVAL_NS;
	}
}

struct capture *capture__new(struct dsos *dsos, const struct header *header, enum caching caching,
			     struct feedback *feedback)
{
	struct capture *capture = NEW(struct capture);

	capture->dsos = dsos;
	capture->header = header;
	capture->feedback = feedback;
	pthread_mutex_init(&capture->lock, NULL);
	condition__init(&capture->changed);
	capture->caching = caching;
	capture->cache = caching != CACHING_NEVER ? cache__default_root() : NULL;
	feedback__warn_of(feedback,
			  error__wrap(worker__start(&capture->copier, copy_until_finished, capture),
				      "no binaries will be kept"));
	return capture;
}

void capture__finish(struct capture *capture)
{
	pthread_mutex_lock(&capture->lock);
	capture->finishing = true;
	pthread_cond_signal(&capture->changed);
	pthread_mutex_unlock(&capture->lock);
	worker__join(&capture->copier);
}

void capture__free(struct capture *capture)
{
	if (!capture)
		return;
	capture__finish(capture);
	vec__free(&capture->is_noted);
	vec__free(&capture->noted);
	vec__free(&capture->described);
	vec__free(&capture->jits);
	free(capture->cache);
	free(capture);
}

void capture__mapping(struct capture *capture, const struct record *record)
{
	dsos__hold(capture->dsos, record);
}

static void note(struct capture *capture, const struct dso *dso)
{
	uint32_t id = dso__id(dso);

	if (id >= capture->is_noted.len)
		vec__extend(&capture->is_noted, id + 1 - capture->is_noted.len);
	if (likely(capture->is_noted.items[id]))
		return;
	capture->is_noted.items[id] = true;

	HOLD(&capture->lock);

	vec__push(&capture->noted, dso);
	pthread_cond_signal(&capture->changed);
}

/* The map of the kernel's image tells nothing, as it lies under those of the modules. */
static bool is_still_in(const struct map *map, uint8_t cpumode, uint64_t address)
{
	return map && cpumode == PERF_RECORD_MISC_USER && address >= map->start &&
	       address < map->end;
}

void capture__sample(struct capture *capture, struct machine *machine, const struct thread *thread,
		     const struct record *record, struct callchain callchain)
{
	uint8_t cpumode = record->cpumode;
	const struct map *map = machine__find_map(machine, thread, cpumode, record->sample.ip);

	if (map)
		note(capture, map->dso);
	for (uint32_t i = 0; i < callchain.length; i++) {
		uint64_t address = callchain.entries[i];

		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			cpumode = address == (uint64_t)PERF_CONTEXT_KERNEL ?
					  PERF_RECORD_MISC_KERNEL :
					  PERF_RECORD_MISC_USER;
		} else if (!is_still_in(map, cpumode, address)) {
			map = machine__find_map(machine, thread, cpumode, address);
			if (map)
				note(capture, map->dso);
		}
	}
}

void capture__mapped(struct capture *capture, struct machine *machine, const struct record *record)
{
	const struct thread *thread = record->cpumode == PERF_RECORD_MISC_USER ?
					      machine__thread(machine, record->pid, record->tid) :
					      NULL;
	const struct map *map = machine__find_map(machine, thread, record->cpumode,
						  record->mapping.start);

	if (map)
		note(capture, map->dso);
}

void capture__resume_jits(struct capture *capture)
{
	for (uint32_t id = 0; capture->cache && id < dsos__count(capture->dsos); id++)
		if (dso__has_jit_copy(dsos__at(capture->dsos, id), capture->cache, capture->header))
			note(capture, dsos__at(capture->dsos, id));
}

bool capture__next_file(struct capture *capture, struct recorded_file *file)
{
	HOLD(&capture->lock);

	if (capture->described_given == capture->described.len)
		return false;
	*file = capture->described.items[capture->described_given++];
	return true;
}
