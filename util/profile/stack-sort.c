/*
 * A radix sort from the outermost frame inwards: stacks are dealt into buckets by their context,
 * each bucket by its first frame, each of those by the second, and so on. Only neighbourhood
 * matters, so buckets stay in the order in which they were first seen.
 */
#include "util/profile/stack-sort.h"

/* The key of a stack that has no more frames. Those come first in their run. */
enum { ENDED = 0 };

struct bucket {
	uint32_t key;
	uint32_t next; /* first the count of its stacks, and then where the next one goes */
};

/* Stacks that share so many frames, and are still to be sorted by the others. */
struct unsorted_run {
	struct stack_run run;
	uint32_t frames;
};

struct block_sorter {
	const uint32_t *frame_keys;
	uint32_t *shared;
	struct sorted_stack *stacks, *dealt;
	uint32_t *keys; /* of the stacks being dealt */
	uint32_t *key_buckets; /* by key, while they are; else 0, which is the bucket of ENDED */
	VEC(struct bucket) buckets;
	VEC(struct unsorted_run) pending;
};

static uint32_t number_pair(struct u64_map *map, uint32_t first, uint32_t second)
{
	return u64_map__number(map, (uint64_t)first << 32 | second);
}

/* The keys are ENDED, then one for each site, then one for each chain of inlined sites. */
struct frame_keys frame_keys__make(const struct table *table)
{
	const struct frame_names *names = table__names(table);
	size_t count = table->reshaped ? table->parts.len : table->lone_sites.len;
	SCOPED(u64_map) struct u64_map alike = { 0 }, chains = { 0 };
	uint32_t *keys = NEW_ARRAY(uint32_t, count);

	for (uint32_t frame = 0; frame < count; frame++) {
		struct call_path path = call_path__of(names, stack__of(&frame, 1));
		uint32_t *key = &keys[frame];

		call_path__for_each(at, path) {
			uint32_t site = call_path__site(path, at);

			if (table->naming->detail & PROFILE_LINES && !table->view.branches_by_line)
				site = number_pair(&alike,
						   profile__site(table->profile, site)->function,
						   table->parts.items[site]);
			*key = 1 +
			       (*key ? table->parts.len + number_pair(&chains, *key, site) : site);
		}
	}
	return (struct frame_keys){ keys, 1 + MAX(table->parts.len + chains.entries.len,
						  table->contexts.len) };
}

static inline uint32_t key_at(const struct block_sorter *sorter, uint32_t place, uint32_t frame)
{
	const struct sorted_stack *stack = &sorter->stacks[place];

	if (frame >= stack->frames)
		return ENDED;
	return sorter->frame_keys[call_path__frame(sorted_stack__path(stack, NULL), frame)];
}

/* Deals @run out by the sorter's keys. Its stacks share @before frames, and each bucket's @after.
 */
static void deal(struct block_sorter *sorter, struct stack_run run, uint32_t before, uint32_t after)
{
	uint32_t next = run.first;

	sorter->buckets.len = 0;
	vec__push(&sorter->buckets, (struct bucket){ ENDED, 0 });
	for (uint32_t i = run.first; i < run.end; i++) {
		uint32_t key = sorter->keys[i];

		if (!sorter->key_buckets[key] && key != ENDED) {
			sorter->key_buckets[key] = sorter->buckets.len;
			vec__push(&sorter->buckets, (struct bucket){ key, 0 });
		}
		sorter->buckets.items[sorter->key_buckets[key]].next++;
	}
	vec__for_each(bucket, &sorter->buckets) {
		struct stack_run own = { next, next + bucket->next };

		if (own.first > run.first)
			sorter->shared[own.first] = before;
		if (own.end - own.first > 1)
			vec__push(&sorter->pending, (struct unsorted_run){ own, after });
		bucket->next = own.first;
		next = own.end;
	}
	for (uint32_t i = run.first; i < run.end; i++)
		sorter->dealt[sorter->buckets.items[sorter->key_buckets[sorter->keys[i]]].next++] =
			sorter->stacks[i];
	memcpy(&sorter->stacks[run.first], &sorter->dealt[run.first],
	       (run.end - run.first) * sizeof(*sorter->stacks));
	vec__for_each(bucket, &sorter->buckets)
		sorter->key_buckets[bucket->key] = 0;
}

static void sort_run(struct block_sorter *sorter, struct stack_run run, uint32_t frame)
{
	for (;; frame++) {
		uint32_t first = key_at(sorter, run.first, frame), differences = 0;

		for (uint32_t i = run.first; i < run.end; i++) {
			sorter->keys[i] = key_at(sorter, i, frame);
			differences |= sorter->keys[i] ^ first;
		}
		if (differences) {
			deal(sorter, run, frame, frame + 1);
			return;
		}
		if (first == ENDED)
			break;
	}
	for (uint32_t i = run.first + 1; i < run.end; i++)
		sorter->shared[i] = ALL_FRAMES;
}

void stack_tree__sort_block(struct stack_tree *tree, const struct frame_keys *frame_keys,
			    struct stack_run block)
{
	uint32_t first = block.first, count = block.end - block.first;
	AUTO_FREE struct sorted_stack *stacks = mem__resize(NULL, count, 2 * sizeof(*stacks));
	AUTO_FREE uint32_t *keys = mem__resize(NULL, count, sizeof(*keys));
	AUTO_FREE uint32_t *key_buckets = NEW_ARRAY(uint32_t, frame_keys->limit);
	struct block_sorter sorter = {
		frame_keys->keys,	   &tree->shared[first], stacks, stacks + count, keys,
		.key_buckets = key_buckets
	};

	for (uint32_t i = 0; i < count; i++) {
		uint32_t tally = tree->order.items[first + i];
		struct call_path path = table__path(tree->table, tally);

		stacks[i] = (struct sorted_stack){ path.outermost, path.frames, path.width, tally };
		keys[i] = 1 + stack_tree__context(tree, first + i);
	}
	deal(&sorter, (struct stack_run){ 0, count }, 0, 0);
	while (sorter.pending.len) {
		struct unsorted_run next = sorter.pending.items[--sorter.pending.len];

		sort_run(&sorter, next.run, next.frames);
	}
	for (uint32_t i = 0; i < count; i++)
		tree->order.items[first + i] = stacks[i].tally;
	if (tree->stacks)
		memcpy(&tree->stacks[first], stacks, count * sizeof(*stacks));
	vec__free(&sorter.buckets);
	vec__free(&sorter.pending);
}
