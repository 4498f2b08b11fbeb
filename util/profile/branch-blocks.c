#include "util/profile/branch-blocks.h"

#include "util/profile/profile.h"

/* No straight run of code is longer. Such a block comes of an interrupt, or of a lost entry. */
enum { LONGEST_BLOCK = 64 << 10 };

struct block_key {
	uint64_t first, last; /* offsets of instructions */
	uint32_t dso, event;
	uint64_t mispredicted; /* the branch that ends it; wide, so that there is no padding */
};

void sample_context__count_blocks(struct sample_context *context, uint32_t event)
{
	const struct record *record = context->record;
	struct profile *profile = context->profile;

	for (uint32_t i = 0; i + 1 < record->sample.branch_count; i++) {
		struct branch_record ending = sample__branch(&record->sample, i);
		uint64_t start = record->sample.branches[i + 1].to;
		const struct map *map = sample_context__map_in_any_mode(context, start, NULL);

		if (!map || ending.from - start > LONGEST_BLOCK || ending.from >= map->end)
			continue;

		struct block_key key = { map__offset(map, start, record->time),
					 map__offset(map, ending.from, record->time),
					 dso__id(map->dso), event, ending.mispredicted };
		uint32_t handle = intern_table__add(&profile->blocks, &key, sizeof(key));

		if (handle == profile->block_counts.len)
			vec__push(&profile->block_counts, 0);
		profile->block_counts.items[handle]++;
	}
}

void profile__count_jumps(const struct profile *profile, uint32_t event, struct dso *dso,
			  struct jump_counts *jumps, size_t count)
{
	const VEC(struct jump_counts) all = { jumps, count, count };

	for (size_t i = 0; i < profile->block_counts.len; i++) {
		const struct block_key *block = profile->blocks.items.items[i].bytes;
		uint64_t runs = profile->block_counts.items[i];

		if (block->event != event || block->dso != dso__id(dso))
			continue;

		uint64_t first = dso__address(dso, block->first);
		uint64_t last = dso__address(dso, block->last);

		for (size_t at = vec__upper_bound(&all, address, last);
		     at-- && jumps[at].address >= first;) {
			jumps[at].reached += runs;
			jumps[at].taken += jumps[at].address == last ? runs : 0;
			jumps[at].mispredicted += jumps[at].address == last ?
							  runs * block->mispredicted :
							  0;
		}
	}
}
