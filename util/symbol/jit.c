#include "util/symbol/jit.h"

#define LAYER_STEP (JIT_ADDRESS_MASK + 1)
#define MOST_LAYERS (UINT64_MAX / LAYER_STEP - 1)

static int by_start(const void *a, const void *b)
{
	const struct jit_function *left = a, *right = b;

	return COMPARE(left->start, right->start) ?: COMPARE(left->time, right->time);
}

/* Each gets the lowest that is free at its start. */
struct error *jit__assign_layers(struct jit *jit)
{
	AUTO_VEC struct u64_vec layer_ends = { 0 };
	uint64_t reach = 0;

	vec__for_each(function, &jit->functions)
		function->order = function - jit->functions.items;
	vec__sort(&jit->functions, by_start);
	vec__for_each(function, &jit->functions) {
		size_t layer = 0;

		while (layer < layer_ends.len && layer_ends.items[layer] > function->start)
			layer++;
		if (layer == MOST_LAYERS) {
			vec__free(&jit->functions);
			return error__new("one address holds too many functions in turn");
		}
		if (layer == layer_ends.len)
			vec__extend(&layer_ends, 1);
		layer_ends.items[layer] = function->start + function->size;
		function->reach = reach = MAX(reach, layer_ends.items[layer]);
		function->layer = (layer + 1) * LAYER_STEP;
	}
	vec__for_each(function, &jit->functions) {
		uint64_t start = function->layer + function->start;

		symtab__add(&jit->symtab,
			    (struct candidate){
				    .symbol = { start, start + function->size, function->name } });
	}
	return NULL;
}

const struct jit_function *jit__next_covering(const struct jit *jit, uint64_t address,
					      const struct jit_function *after)
{
	const struct jit_function *all = jit->functions.items;
	size_t i = after ? (size_t)(after - all) :
			   vec__upper_bound(&jit->functions, start, address);

	while (i-- && all[i].reach > address)
		if (address - all[i].start < all[i].size)
			return &all[i];
	return NULL;
}

/* A map's names lie in it in the order in which they were written. */
static uint64_t place_by_map(const struct jit *jit, uint64_t address, uint64_t time)
{
	const struct jit_function *written = NULL, *doubtful = NULL;
	size_t possible = 0;

	jit__for_each_covering(each, jit, address) {
		if (each->time <= time && (!written || each->name > written->name)) {
			written = each;
		} else if (each->earliest <= time && time < each->time) {
			doubtful = each;
			possible++;
		}
	}
	return possible + !!written == 1 ? (written ?: doubtful)->layer + address : address;
}

const struct symbol *jit__twins(struct jit *jit, const struct symbol *symbol, size_t *count)
{
	AUTO_VEC VEC(struct symbol) twins = { 0 };
	const struct jit_function *each = NULL;

	while (jit->from_map && symbol->start <= JIT_ADDRESS_MASK &&
	       (each = jit__next_covering(jit, symbol->start, each)))
		if (each->name != symbol->name)
			vec__push(&twins,
				  (struct symbol){ symbol->start, symbol->end, each->name });
	*count = twins.len;
	return *count ? arena__dup(&jit->symtab.names, twins.items, *count * sizeof(*symbol)) :
			NULL;
}

uint64_t jit__place(const struct jit *jit, uint64_t address, uint64_t time)
{
	const struct jit_function *best = NULL, *later = NULL;

	if (jit->from_map)
		return place_by_map(jit, address, time);
	jit__for_each_covering(each, jit, address) {
		if (!jit->timed && best && strcmp(best->name, each->name))
			return address; /* there is no telling which of them ran */
		if (jit->timed && each->time > time)
			later = later && later->time < each->time ? later : each;
		else if (!best || each->time > best->time)
			best = each;
	}
	/* A JIT may describe code after it has first run, but then nothing else was there. */
	best = best ?: later;
	return best ? best->layer + address : address;
}

const struct jit_function *jit__function_at(const struct jit *jit, uint64_t place)
{
	const struct jit_function *function = NULL;

	do
		function = jit__next_covering(jit, place & JIT_ADDRESS_MASK, function);
	while (function && function->layer != (place & ~JIT_ADDRESS_MASK));
	return function;
}

const uint8_t *jit__code(const struct jit *jit, uint64_t place, size_t *size)
{
	const struct jit_function *function = jit__function_at(jit, place);

	if (!function || !function->code)
		return NULL;

	uint64_t offset = place - function->layer - function->start;

	*size = MIN(*size, function->size - offset);
	return function->code + offset;
}

const struct jit_line *jit__line(const struct jit *jit, uint64_t place)
{
	const struct jit_function *function = jit__function_at(jit, place);
	const struct jit_line *best = NULL;

	for (uint32_t i = 0; function && i < function->line_count; i++) {
		const struct jit_line *line = &jit->lines.items[function->first_line + i];

		if (line->offset <= place - function->layer - function->start &&
		    (!best || line->offset >= best->offset))
			best = line;
	}
	return best;
}

void jit__deinit(struct jit *jit)
{
	symtab__deinit(&jit->symtab);
	strbuf__deinit(&jit->map);
	strbuf__deinit(&jit->dump);
	vec__free(&jit->functions);
	vec__free(&jit->lines);
	vec__free(&jit->growths);
}
