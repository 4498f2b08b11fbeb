/* An address space: maps that do not overlap. A zeroed one is empty. */
#pragma once

#include "util/symbol/dso.h"

enum { MAPS_RECENT_SLOTS = 16 };

struct maps {
	/*
	 * Sorted, with the spare room as a gap where the last change was. Programs map in runs, up
	 * or down, so a change seldom moves much.
	 */
	struct map *items;
	size_t count, capacity;
	size_t gap; /* how many maps lie before it */
	size_t *users; /* how many share @items; NULL if they never were shared */
	uint64_t version; /* two address spaces with the same one hold the same maps */
	uint64_t code_version; /* @version when last a map of more than plain memory changed */
	bool has_jit; /* what an address of its code means then depends on the time */
	const struct map *recent[MAPS_RECENT_SLOTS]; /* earlier finds, by address */
};

/* The kernel reports no munmap, so @map replaces whatever it overlaps. An empty one is ignored. */
void maps__insert(struct maps *maps, struct map map);

/* Unmaps [@start, @end), cutting or splitting the maps at its edges. */
void maps__remove(struct maps *maps, uint64_t start, uint64_t end);

/* @copy must be empty. The two share their items until either changes. */
void maps__copy(struct maps *copy, struct maps *maps);
void maps__deinit(struct maps *maps);

/* Maps are numbered from 0 by address. */
static inline const struct map *maps__at(const struct maps *maps, size_t index)
{
	return &maps->items[index < maps->gap ? index : index + maps->capacity - maps->count];
}

/* How many maps lie wholly below @address. */
size_t maps__count_below(const struct maps *maps, uint64_t address);

const struct map *maps__search(const struct maps *maps, uint64_t address);

/* As maps__search(), but quicker. The result is NULL, or valid until @maps changes. */
static inline const struct map *maps__find(struct maps *maps, uint64_t address)
{
	enum { REGION_SHIFT = 18 };
	const struct map **recent = &maps->recent[(address >> REGION_SHIFT) % MAPS_RECENT_SLOTS];

	if (unlikely(!*recent || address < (*recent)->start || address >= (*recent)->end))
		*recent = maps__search(maps, address);
	return *recent;
}
