#include "util/symbol/jit-running.h"

#include "util/base/clock.h"
#include "util/symbol/internal.h"

static uint64_t size_of(const char *path)
{
	struct stat status;

	return path && !stat(path, &status) ? status.st_size : 0;
}

/* The last of the growths stands for all that has not been seen yet. */
void dso__watch_running_jit(struct dso *dso, uint64_t time)
{
	struct jit_watch *watch = &dso->jit_watch;
	struct jit_growths *growths = &watch->growths;
	struct jit_growth growth = { .earliest = watch->looked_at };

	if (time <= watch->looked_at)
		return;
	watch->looked_at = clock__now();
	growth.size = size_of(dso->jit_files->map);
	growth.latest = clock__now();

	HOLD(&dso->symbol_stage.lock); /* its symbols may be being read on another thread */

	growths->len -= !!growths->len;

	uint64_t old_size = growths->len ? vec__last(growths)->size : 0;

	if (growth.size && growth.size < old_size)
		growths->len = 0;
	if (growth.size && growth.size != old_size)
		vec__push(growths, growth);
	vec__push(growths, (struct jit_growth){ UINT64_MAX, watch->looked_at, UINT64_MAX });
}

static bool has_grown(const char *path, const struct strbuf *contents)
{
	uint64_t size = size_of(path);

	return size && size != contents->len;
}

/* A line may be read before the watch has seen it come. A map that is gone keeps its names. */
static bool has_new_times(const struct dso *dso)
{
	return dso->jit_watch.growths.len != dso->jit_watch.growths_used &&
	       size_of(dso->jit_files->map);
}

static void read_again(struct dso *dso)
{
	struct jit_watch *watch = &dso->jit_watch;

	watch->placed_until = watch->read_at;
	watch->known_functions = dso->jit.functions.len;
	watch->read_at = watch->looked_at;
	if (has_grown(dso->jit_files->map, &dso->jit.map) ||
	    has_grown(dso->jit_files->dump, &dso->jit.dump) || has_new_times(dso))
		dso__unload(dso);
}

static uint64_t name_hash(const struct jit_function *function)
{
	return function ? hash__bytes(function->name, strlen(function->name)) : 0;
}

/*
 * A JIT that writes through a buffer describes code long after that has run. So a new function may
 * turn out to have had samples that were already given to another.
 */
static uint64_t follow_function(const struct dso *dso, uint64_t address, uint64_t name)
{
	const struct jit_watch *watch = &dso->jit_watch;
	uint64_t offset = JIT_REPLACED_CODE;

	jit__for_each_covering(function, &dso->jit, address) {
		if (name_hash(function) == name)
			offset = function->layer + address;
		else if (function->order >= watch->known_functions &&
			 function->earliest < watch->placed_until)
			return JIT_REPLACED_CODE;
	}
	return offset;
}

/* @name is that of the function that the place had, or 0. */
static uint64_t follow(const struct jit_place *place, uint64_t name)
{
	const struct jit *jit = &place->dso->jit;
	uint64_t address = *place->offset & JIT_ADDRESS_MASK;

	if (place->time)
		return jit__place(jit, address, place->time);
	if (name)
		return follow_function(place->dso, address, name);
	if (jit->from_map)
		return address; /* where it has all the names that it could have */

	const struct jit_function *first = jit__next_covering(jit, address, NULL);

	jit__for_each_covering(function, jit, address)
		if (strcmp(function->name, first->name))
			return JIT_REPLACED_CODE;
	return first ? first->layer + address : address;
}

void dsos__follow_running_jits(struct dsos *dsos, const struct jit_places *places)
{
	AUTO_FREE uint64_t *names = NEW_ARRAY(uint64_t, places->len);

	for (size_t i = 0; i < places->len; i++) {
		const struct jit_place *place = &places->items[i];

		dso__symtab(place->dso);
		names[i] = name_hash(jit__function_at(&place->dso->jit, *place->offset));
	}
	vec__for_each(dso, &dsos->list)
		if ((*dso)->origin.kind == DSO_JIT && (*dso)->symbol_stage.done)
			read_again(*dso);
	for (size_t i = 0; i < places->len; i++) {
		dso__symtab(places->items[i].dso);
		*places->items[i].offset = follow(&places->items[i], names[i]);
	}
}
