/* One line for each stack, "comm;outer;inner COUNT"; beside a baseline, "outer;inner OLD NEW". */
#include <inttypes.h>

#include "util/export/flame.h"

/*
 * There can be millions of lines, so no tree is made: the stacks are sorted where they lie. A stack
 * goes by its tally's index, and the baseline's are numbered after the recording's.
 */
struct folding {
	struct flame flame;
	uint32_t *ranks; /* by frame, in the order of their names */
	struct u32_vec stacks;
};

struct folded_stack {
	const struct flame_layer *layer;
	uint32_t tally;
};

static struct folded_stack stack_at(const struct flame *flame, uint32_t number)
{
	const struct flame_layer *first = flame->layers.items;
	uint32_t count = first->table->tally_contexts.len;

	return number < count ? (struct folded_stack){ first, number } :
				(struct folded_stack){ first + 1, number - count };
}

static int by_name(const void *a, const void *b, void *context)
{
	const struct flame_frame *frames = context;
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

	return strcmp(frames[left].name, frames[right].name) ?: COMPARE(left, right);
}

static uint32_t *rank_frames(const struct flame *flame)
{
	uint32_t *ranks = NEW_ARRAY(uint32_t, flame->frames.len);
	AUTO_VEC struct u32_vec order = { 0 };

	while (order.len < flame->frames.len)
		vec__push(&order, order.len);
	vec__sort_with(&order, by_name, flame->frames.items);
	vec__for_each(frame, &order)
		ranks[*frame] = frame - order.items;
	return ranks;
}

static int by_frames(const void *a, const void *b, void *context)
{
	const struct folding *folding = context;
	const struct flame *flame = &folding->flame;
	struct folded_stack left = stack_at(flame, *(const uint32_t *)a);
	struct folded_stack right = stack_at(flame, *(const uint32_t *)b);

	for (size_t i = 0; i < flame->group_depth; i++) {
		uint32_t first = flame__groups(flame, left.layer, left.tally)[i];
		uint32_t second = flame__groups(flame, right.layer, right.tally)[i];

		if (first != second)
			return COMPARE(folding->ranks[first], folding->ranks[second]);
	}

	struct call_path one = table__path(left.layer->table, left.tally);
	struct call_path other = table__path(right.layer->table, right.tally);
	struct call_depth here = { 0 }, there = { 0 };

	/* Stacks that are compared mostly begin with the very same frames. */
	while (left.layer == right.layer && here.frame < MIN(one.frames, other.frames) &&
	       call_path__frame(one, here.frame) == call_path__frame(other, here.frame))
		there.frame = ++here.frame;
	while (call_path__reaches(one, here) && call_path__reaches(other, there)) {
		uint32_t first =
			left.layer->frames[table__function_at(left.layer->table, one, here)];
		uint32_t second =
			right.layer->frames[table__function_at(right.layer->table, other, there)];

		if (first != second)
			return COMPARE(folding->ranks[first], folding->ranks[second]);
		here = call_path__inner(one, here);
		there = call_path__inner(other, there);
	}
	return COMPARE(call_path__reaches(one, here), call_path__reaches(other, there));
}

static void folding__init(struct folding *folding, const struct export_job *job)
{
	uint32_t before = 0;

	*folding = (struct folding){ 0 };
	flame__init(&folding->flame, job, true, NULL);
	folding->ranks = rank_frames(&folding->flame);
	vec__for_each(layer, &folding->flame.layers) {
		table__for_each_tally(tally, layer->table)
			vec__push(&folding->stacks, before + tally);
		before += layer->table->tally_contexts.len;
	}
	vec__sort_with(&folding->stacks, by_frames, folding);
}

static void folding__deinit(struct folding *folding)
{
	flame__deinit(&folding->flame);
	free(folding->ranks);
	vec__free(&folding->stacks);
}

/* The weight that a count of 1 stands for. Both columns of a comparison must have the same. */
static uint64_t weight_of_one(const struct flame *flame)
{
	uint64_t common = export__common_weight(flame->layers.items->table);

	return common && export__common_weight(vec__last(&flame->layers)->table) == common ?
		       common :
		       1;
}

/* A semicolon would start a new frame. The flame-graph tools put a colon in its place. */
static void add_name(struct strbuf *path, const char *name)
{
	if (path->len)
		strbuf__putc(path, ';');

	size_t start = path->len;

	strbuf__puts(path, name);
	for (char *at = path->items + start; (at = memchr(at, ';', path->items + path->len - at));)
		*at = ':';
}

void export__folded(const struct export_job *job, FILE *out)
{
	SCOPED(folding) struct folding folding;

	folding__init(&folding, job);

	const struct flame *flame = &folding.flame;
	const struct table *table = flame->layers.items->table;
	SCOPED(strbuf) struct strbuf path = { 0 };
	AUTO_VEC struct flame_nodes nodes = { 0 };
	struct weight now = { 0 }, before = { 0 };
	uint64_t one = weight_of_one(flame);
	/* Makes the baseline as long as the recording, if they are compared by the second. */
	double stretch = export_job__cost_factor(job, job->baseline) /
			 export_job__cost_factor(job, job->profile);

	vec__for_each(number, &folding.stacks) {
		struct folded_stack stack = stack_at(flame, *number);
		struct weight weight = table__weight(stack.layer->table, stack.tally);

		weight__add(stack.layer->is_baseline ? &before : &now, &weight);
		if (number != vec__last(&folding.stacks) &&
		    !by_frames(number, number + 1, &folding))
			continue;
		flame__read_stack(flame, stack.layer, stack.tally, &nodes);
		strbuf__clear(&path);
		vec__for_each(node, &nodes)
			add_name(&path, flame->frames.items[node->frame].name);
		if (job->baseline)
			strbuf__printf(&path, " %.0f",
				       stretch * (double)table__value(table, &before) /
					       (double)one);
		if (now.samples || before.samples)
			fprintf(out, "%s %" PRIu64 "\n", strbuf__text(&path),
				table__value(table, &now) / one);
		now = before = (struct weight){ 0 };
	}
}
