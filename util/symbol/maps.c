#include "util/symbol/maps.h"

#include <stdatomic.h>

static _Atomic uint64_t latest_version;

static size_t gap_size(const struct maps *maps)
{
	return maps->capacity - maps->count;
}

size_t maps__count_below(const struct maps *maps, uint64_t address)
{
	size_t low = 0, high = maps->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (maps__at(maps, middle)->end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void move_gap(struct maps *maps, size_t gap)
{
	struct map *before = maps->items, *after = maps->items + gap_size(maps);

	if (gap < maps->gap)
		memmove(after + gap, before + gap, (maps->gap - gap) * sizeof(struct map));
	else
		memmove(before + maps->gap, after + maps->gap,
			(gap - maps->gap) * sizeof(struct map));
	maps->gap = gap;
}

/* Returns whether others go on using the items. */
static bool stop_sharing(struct maps *maps)
{
	size_t *users = TAKE(maps->users);

	if (users && --*users)
		return true;
	free(users);
	return false;
}

/* One change adds at most two maps: itself, and the second half of one that it splits. */
static void make_room(struct maps *maps)
{
	enum { MOST_ADDED = 2 };

	if (gap_size(maps) >= MOST_ADDED)
		return;
	if (maps->items)
		move_gap(maps, maps->count);
	maps->items = vec__grow(maps->items, &maps->capacity, maps->count + MOST_ADDED,
				sizeof(struct map));
}

static void add_before_gap(struct maps *maps, struct map map)
{
	maps->items[maps->gap++] = map;
	maps->count++;
}

/* Leaves the gap where the range was, with room for a map. Cutting a map keeps its bias. */
void maps__remove(struct maps *maps, uint64_t start, uint64_t end)
{
	if (start >= end)
		return;
	maps->version = ++latest_version;
	memset(maps->recent, 0, sizeof(maps->recent));
	if (stop_sharing(maps))
		maps->items = mem__dup(maps->items, maps->capacity * sizeof(struct map));
	make_room(maps);
	move_gap(maps, maps__count_below(maps, start));

	if (maps->gap < maps->count && maps__at(maps, maps->gap)->start < start) {
		struct map head = *maps__at(maps, maps->gap);

		head.end = start;
		add_before_gap(maps, head);
	}
	while (maps->gap < maps->count && maps__at(maps, maps->gap)->end <= end)
		maps->count--;
	if (maps->gap < maps->count && maps__at(maps, maps->gap)->start < end)
		maps->items[maps->gap + gap_size(maps)].start = end;
}

void maps__insert(struct maps *maps, struct map map)
{
	if (map.start >= map.end)
		return;
	maps__remove(maps, map.start, map.end);
	add_before_gap(maps, map);
}

const struct map *maps__search(const struct maps *maps, uint64_t address)
{
	size_t index = maps__count_below(maps, address);

	return index < maps->count && maps__at(maps, index)->start <= address ?
		       maps__at(maps, index) :
		       NULL;
}

void maps__copy(struct maps *copy, struct maps *maps)
{
	copy->version = maps->version;
	if (!maps->count)
		return;
	if (!maps->users) {
		maps->users = NEW(size_t);
		*maps->users = 1;
	}
	++*maps->users;
	*copy = *maps;
}

void maps__deinit(struct maps *maps)
{
	if (!stop_sharing(maps))
		free(maps->items);
	*maps = (struct maps){ 0 };
}
