#include "util/profile/timeline.h"

#include "util/event/name.h"

enum {
	FEWEST_SAMPLES_IN_A_COLUMN = 4, /* with fewer, a thread that never stops would flicker */
	MOST_CELLS = 1 << 19, /* lanes times columns */
	FEWEST_COLUMNS = 16,
};

/* A thread, on its way to a lane. */
struct lane_member {
	const struct task *task; /* its latest */
	uint64_t process_samples;
};

struct members {
	VEC(struct lane_member) list;
	struct u64_map by_ids;
};

static uint64_t ids_of(const struct task *task)
{
	return (uint64_t)task->pid << 32 | task->tid;
}

static void find_members(const struct tables *tables, struct members *members)
{
	const struct profile *profile = tables->items[0]->profile;
	AUTO_FREE uint64_t *samples = NEW_ARRAY(uint64_t, profile->tasks.len);
	SCOPED(u64_map) struct u64_map by_process = { 0 };

	vec__for_each(table, tables)
		table__for_each_tally(i, *table) {
			const struct tally *tally = &table__tallies(*table)->items[i];

			samples[tally->key.task] += tally->weight.samples;
		}
	for (size_t i = 0; i < profile->tasks.len; i++) {
		const struct task *task = &profile->tasks.items[i];

		if (!samples[i])
			continue;
		if (u64_map__number(&members->by_ids, ids_of(task)) == members->list.len)
			vec__extend(&members->list, 1);
		members->list.items[u64_map__number(&members->by_ids, ids_of(task))].task = task;
		*u64_map__at(&by_process, task->pid) += samples[i];
	}
	vec__for_each(member, &members->list)
		member->process_samples = *u64_map__at(&by_process, member->task->pid);
}

static int in_lane_order(const void *a, const void *b)
{
	const struct lane_member *left = a, *right = b;

	return COMPARE(right->process_samples, left->process_samples) ?:
		       COMPARE(ids_of(left->task), ids_of(right->task));
}

static uint32_t add_lane(struct timeline *timeline, struct lane lane)
{
	vec__push(&timeline->lanes, lane);
	return timeline->lanes.len - 1;
}

static void make_lanes(struct timeline *timeline, const struct tables *tables)
{
	const struct profile *profile = tables->items[0]->profile;
	struct members members = { 0 };
	uint32_t all = NO_HANDLE, process = NO_HANDLE;

	find_members(tables, &members);
	vec__sort(&members.list, in_lane_order);
	if (members.list.len &&
	    members.list.items->task->pid != vec__last(&members.list)->task->pid)
		all = add_lane(timeline, (struct lane){ LANE_ALL, "All processes", 0, NO_HANDLE });
	vec__for_each(member, &members.list) {
		const struct task *task = member->task;
		bool is_first = member == members.list.items || member[-1].task->pid != task->pid;
		bool is_last = member == vec__last(&members.list) ||
			       member[1].task->pid != task->pid;

		if (is_first)
			process = add_lane(timeline,
					   (struct lane){ LANE_PROCESS,
							  profile__process_name(profile, task),
							  task->pid, all });
		*u64_map__at(&members.by_ids, ids_of(task)) =
			is_first && is_last && task->pid == task->tid ?
				process :
				add_lane(timeline, (struct lane){ LANE_THREAD, task->comm,
								  task->tid, process });
	}
	vec__for_each(task, &profile->tasks) {
		const uint64_t *lane = u64_map__find(&members.by_ids, ids_of(task));

		vec__push(&timeline->task_lanes, lane ? *lane : NO_HANDLE);
	}
	vec__free(&members.list);
	u64_map__deinit(&members.by_ids);
}

/* A column is a whole number of the profile's slices, so no sample lies across an edge. */
static void make_columns(struct timeline *timeline, const struct tables *tables, uint32_t most)
{
	const struct profile *profile = tables->items[0]->profile;
	uint64_t shortest = 0, length = profile->slice_length;

	vec__for_each(table, tables) {
		const struct profile_event *event = table__event(*table);
		uint64_t interval = event_attr__is_clock(&event->attr) ?
					    event->total.period / MAX(event->total.samples, 1) :
				    event->attr.freq ?
					    NSEC_PER_SEC / MAX(event->attr.sample_freq, 1) :
					    0;

		shortest = MAX(shortest, MIN(interval, NSEC_PER_SEC) * FEWEST_SAMPLES_IN_A_COLUMN);
	}
	most = MIN(most, MAX(MOST_CELLS / MAX(timeline->lanes.len, 1), FEWEST_COLUMNS));
	while (length < shortest ||
	       profile->last_time / length - profile->first_time / length >= MAX(most, 2))
		length *= 2;
	timeline->start = profile->first_time - profile->first_time % length;
	timeline->column_length = length;
	timeline->columns = (profile->last_time - timeline->start) / length + 1;
}

void timeline__init(struct timeline *timeline, const struct tables *tables, uint32_t most_columns)
{
	*timeline = (struct timeline){ 0 };
	make_lanes(timeline, tables);
	make_columns(timeline, tables, most_columns);
}

void timeline__deinit(struct timeline *timeline)
{
	vec__free(&timeline->lanes);
	vec__free(&timeline->task_lanes);
}

void timeline__split(const struct timeline *timeline, const struct moment *moment, uint64_t amount,
		     struct u64_entries *pieces)
{
	uint64_t start = moment->time - MIN(moment->time, timeline->start), given = 0;

	pieces->len = 0;
	for (uint64_t column = MIN(start / timeline->column_length, timeline->columns - 1);;
	     column++) {
		uint64_t covered = (column + 1) * timeline->column_length - start;
		bool is_last = column + 1 == timeline->columns || covered >= moment->longest;
		uint64_t due = is_last ? amount : (__uint128_t)amount * covered / moment->longest;

		vec__push(pieces, (struct u64_entry){ column, due - given });
		given = due;
		if (is_last)
			return;
	}
}

struct u64_vec timeline__live_heap(const struct timeline *timeline, const struct profile *profile)
{
	const struct heap_levels *levels = &profile->heap_levels;
	struct u64_vec bytes = { 0 };
	uint64_t standing = 0;

	for (size_t column = 0, next = 0; levels->len && column < timeline->columns; column++) {
		uint64_t end = timeline->start + (column + 1) * timeline->column_length;
		uint64_t highest = standing;

		for (; next < levels->len && levels->items[next].time < end; next++) {
			highest = MAX(highest, levels->items[next].highest);
			standing = levels->items[next].last;
		}
		vec__push(&bytes, highest);
	}
	return bytes;
}

static int longest_first(const void *a, const void *b)
{
	const struct timeline_span *left = a, *right = b;

	return COMPARE(right->length, left->length) ?: COMPARE(left->start, right->start);
}

struct timeline_spans timeline__spans(const struct timeline *timeline, const struct tables *tables,
				      size_t most)
{
	struct timeline_spans spans = { 0 };

	for (uint32_t number = 0; number < tables->len; number++) {
		const struct table *table = tables->items[number];

		if (table->metric->event != MADE_UP_SPAN)
			continue;
		table__for_each_moment(moment, table) {
			uint32_t task = table__tallies(table)->items[moment->tally].key.task;

			vec__push(&spans, (struct timeline_span){
						  timeline->task_lanes.items[task], number,
						  moment->time - MIN(moment->time, timeline->start),
						  moment->weight.period, moment->weight.samples });
		}
	}
	vec__sort(&spans, longest_first);
	spans.len = MIN(spans.len, most);
	return spans;
}
