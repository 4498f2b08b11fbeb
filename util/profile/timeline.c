#include "util/profile/timeline.h"

#include "util/event/made-up.h"
#include "util/profile/attribute.h"

enum {
	FEWEST_SAMPLES_IN_A_COLUMN = 4, /* with fewer, a thread that never stops would flicker */
	MOST_CELLS = 1 << 19, /* lanes times columns */
	FEWEST_COLUMNS = 16,
};

const char *lane_state__name(enum lane_state state)
{
	static const char *const names[LANE_STATE_COUNT] = { "running", "runnable", "blocked" };

	return names[state];
}

uint64_t profile_event__cpu_time(const struct profile_event *event, const struct weight *weight)
{
	const struct perf_event_attr *attr = &event->attr;

	if (event->metric->unit == UNIT_NANOSECONDS)
		return event->metric->is_duration ? 0 : weight->period;
	if (attr->type == PERF_TYPE_HARDWARE && attr->freq && attr->sample_freq &&
	    (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES)
		return weight->samples * (NSEC_PER_SEC / attr->sample_freq);
	return 0;
}

static const struct profile_event *event_of(const struct table *table)
{
	return &table->profile->events.items[table->view.event];
}

static enum made_up_event kind_of(const struct table *table)
{
	return event_attr__made_up(&event_of(table)->attr, event_of(table)->name);
}

bool table__has_states(const struct table *table)
{
	const struct profile_event *event = event_of(table);

	return kind_of(table) == MADE_UP_WALL || event->metric->in_wall_time ||
	       profile_event__cpu_time(event, &event->total);
}

static enum lane_state state_of(const struct table *table, const struct tally *tally)
{
	const struct attribute_value *named = profile__value(table->profile, &tally->key,
							     attribute__named("state"));

	for (int state = 0; named && state < LANE_OTHER; state++)
		if (!strcmp(named->text, lane_state__name(state)))
			return state;
	return event_of(table)->metric->is_duration ? LANE_BLOCKED : LANE_RUNNING;
}

/* A thread, on its way to a lane. */
struct member {
	const struct task *task; /* its latest */
	uint64_t process_samples;
};

struct members {
	VEC(struct member) list;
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
		for (size_t i = 0; i < (*table)->leaves.len; i++) {
			const struct tally *tally = &table__tallies(*table)->items[i];

			if ((*table)->leaves.items[i] != NO_HANDLE)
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
	const struct member *left = a, *right = b;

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

/* A column is a whole number of the profile's slices, so no tally lies across an edge. */
static void make_columns(struct timeline *timeline, const struct tables *tables, uint32_t most)
{
	const struct profile *profile = tables->items[0]->profile;
	uint64_t shortest = 0, length = profile->slice_length;

	vec__for_each(table, tables) {
		const struct profile_event *event = event_of(*table);
		uint64_t interval = profile_event__cpu_time(event, &event->total) /
				    MAX(event->total.samples, 1);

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

void timeline__split(const struct timeline *timeline, const struct tally *tally, uint64_t amount,
		     struct u64_entries *pieces)
{
	uint64_t start = tally->time - MIN(tally->time, timeline->start), given = 0;

	pieces->len = 0;
	for (uint64_t column = MIN(start / timeline->column_length, timeline->columns - 1);;
	     column++) {
		uint64_t covered = (column + 1) * timeline->column_length - start;
		bool is_last = column + 1 == timeline->columns || covered >= tally->longest;
		uint64_t due = is_last ? amount : (__uint128_t)amount * covered / tally->longest;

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

		for (size_t i = 0; kind_of(table) == MADE_UP_SPAN && i < table->leaves.len; i++) {
			const struct tally *tally = &table__tallies(table)->items[i];

			if (table->leaves.items[i] != NO_HANDLE)
				vec__push(&spans,
					  (struct timeline_span){
						  timeline->task_lanes.items[tally->key.task],
						  number,
						  tally->time - MIN(tally->time, timeline->start),
						  tally->weight.period, tally->weight.samples });
		}
	}
	vec__sort(&spans, longest_first);
	spans.len = MIN(spans.len, most);
	return spans;
}

/* A lane has all that those under it have. */
static void add_pieces(struct activity *activity, enum lane_state state, size_t lane,
		       const struct u64_entries *pieces)
{
	const struct timeline *timeline = activity->timeline;

	if (!activity->amounts[state])
		activity->amounts[state] = NEW_ARRAY(uint64_t,
						     timeline->lanes.len * timeline->columns);
	for (; lane != NO_HANDLE; lane = timeline->lanes.items[lane].parent)
		vec__for_each(piece, pieces)
			activity->amounts[state][lane * timeline->columns + piece->key] +=
				piece->value;
}

static void add_table(struct activity *activity, const struct table *table)
{
	AUTO_VEC struct u64_entries pieces = { 0 };

	for (size_t i = 0; i < table->leaves.len; i++) {
		const struct tally *tally = &table__tallies(table)->items[i];

		if (table->leaves.items[i] == NO_HANDLE)
			continue;

		uint64_t time = profile_event__cpu_time(event_of(table), &tally->weight) ?:
					tally->weight.period;

		timeline__split(activity->timeline, tally,
				activity->has_states ? time : table__value(table, &tally->weight),
				&pieces);
		add_pieces(activity, activity->has_states ? state_of(table, tally) : LANE_OTHER,
			   activity->timeline->task_lanes.items[tally->key.task], &pieces);
	}
}

/* Two clocks tell the same time twice, but the cycles of two kinds of core each tell a part of it.
 */
static bool repeats(const struct perf_event_attr *attr, const struct perf_event_attr *counted)
{
	return counted && (attr->type != PERF_TYPE_HARDWARE ||
			   counted->type != PERF_TYPE_HARDWARE || attr->config == counted->config);
}

/* Wall time has every state, and is measured where the time on a CPU is only sampled. */
static void add_states(struct activity *activity, const struct tables *tables)
{
	const struct perf_event_attr *running = NULL;

	vec__for_each(table, tables) {
		if (kind_of(*table) == MADE_UP_WALL) {
			add_table(activity, *table);
			return;
		}
	}
	vec__for_each(table, tables) {
		const struct profile_event *event = event_of(*table);
		bool is_running = !event->metric->is_duration || kind_of(*table) == MADE_UP_ON_CPU;

		if (!table__has_states(*table) || (is_running && repeats(&event->attr, running)))
			continue;
		running = is_running ? &event->attr : running;
		add_table(activity, *table);
	}
}

uint64_t activity__height(const struct activity *activity, uint32_t lane, uint32_t column)
{
	uint64_t height = 0;

	for (int state = 0; state < LANE_STATE_COUNT; state++)
		height += activity__amount(activity, state, lane, column);
	return height;
}

static uint64_t peak_of(const struct activity *activity, uint32_t lane)
{
	uint64_t peak = 0;

	for (uint32_t column = 0; column < activity->timeline->columns; column++)
		peak = MAX(peak, activity__height(activity, lane, column));
	return peak;
}

static bool is_one_thread(const struct timeline *timeline, uint32_t lane)
{
	return lane + 1 == timeline->lanes.len || timeline->lanes.items[lane + 1].parent != lane;
}

uint64_t activity__full_height(const struct activity *activity, uint32_t lane)
{
	uint64_t one = activity->thread_height;

	if (is_one_thread(activity->timeline, lane))
		return one;

	uint64_t peak = MAX(peak_of(activity, lane), one);

	return activity->has_states ? (peak + one / 2) / one * one : peak;
}

void activity__init(struct activity *activity, const struct timeline *timeline,
		    const struct tables *tables, const struct table *subject)
{
	*activity = (struct activity){ timeline, .has_states = table__has_states(subject),
				       .thread_height = 1 };
	if (!activity->has_states) {
		add_table(activity, subject);
		for (uint32_t lane = 0; lane < timeline->lanes.len; lane++)
			if (is_one_thread(timeline, lane))
				activity->thread_height = MAX(activity->thread_height,
							      peak_of(activity, lane));
		return;
	}
	activity->thread_height = timeline->column_length;
	add_states(activity, tables);
}

void activity__deinit(struct activity *activity)
{
	array__for_each(amounts, activity->amounts)
		free(*amounts);
}
