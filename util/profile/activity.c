#include "util/profile/activity.h"

#include "util/event/name.h"
#include "util/profile/attribute.h"

const char *lane_state__name(enum lane_state state)
{
	static const char *const names[LANE_STATE_COUNT] = { "running", "runnable", "blocked" };

	return names[state];
}

bool table__has_states(const struct table *table)
{
	const struct profile_event *event = table__event(table);

	return table->metric->event == MADE_UP_WALL || event->metric->in_wall_time ||
	       event_attr__is_clock(&event->attr);
}

static enum lane_state state_of(const struct table *table, const struct tally *tally)
{
	const struct attribute_value *named = profile__value(table->profile, &tally->key,
							     attribute__named("state"));

	for (int state = 0; named && state < LANE_OTHER; state++)
		if (!strcmp(named->text, lane_state__name(state)))
			return state;
	return table__event(table)->metric->is_duration ? LANE_BLOCKED : LANE_RUNNING;
}

static void add_pieces(struct activity *activity, enum lane_state state, size_t lane,
		       const struct u64_entries *pieces)
{
	const struct timeline *timeline = activity->timeline;

	if (!activity->amounts[state])
		activity->amounts[state] = NEW_ARRAY(uint64_t,
						     timeline->lanes.len * timeline->columns);
	vec__for_each(piece, pieces)
		activity->amounts[state][lane * timeline->columns + piece->key] += piece->value;
}

static void add_table(struct activity *activity, const struct table *table)
{
	AUTO_VEC struct u64_entries pieces = { 0 };
	/* By set of values, one more than its state. Most recordings have only a few. */
	SCOPED(u64_map) struct u64_map states = { 0 };

	table__for_each_moment(moment, table) {
		const struct tally *tally = &table__tallies(table)->items[moment->tally];
		uint64_t *state = u64_map__at(&states, tally->key.values);

		if (!*state)
			*state = 1 + (activity->has_states ? state_of(table, tally) : LANE_OTHER);
		timeline__split(activity->timeline, moment,
				activity->has_states ? moment->weight.period :
						       table__value(table, &moment->weight),
				&pieces);
		add_pieces(activity, *state - 1,
			   activity->timeline->task_lanes.items[tally->key.task], &pieces);
	}
}

/* Wall time has every state, and is measured where the time on a CPU is only sampled. */
static void add_states(struct activity *activity, const struct tables *tables)
{
	bool has_running = false; /* two clocks would tell the same time twice */

	vec__for_each(table, tables) {
		if ((*table)->metric->event == MADE_UP_WALL) {
			add_table(activity, *table);
			return;
		}
	}
	vec__for_each(table, tables) {
		bool is_running = !(*table)->metric->is_duration ||
				  (*table)->metric->event == MADE_UP_ON_CPU;

		if (!table__has_states(*table) || (is_running && has_running))
			continue;
		has_running |= is_running;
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

/*
 * A sample of time is booked in the column where it ends, though it may have begun in the one
 * before. So what one thread cannot have done in a column goes back there, as far as there is room.
 */
static void level_lane(struct activity *activity, uint32_t lane)
{
	const struct timeline *timeline = activity->timeline;
	uint64_t full = timeline->column_length;

	for (uint32_t column = timeline->columns; --column;) {
		uint64_t height = activity__height(activity, lane, column);
		uint64_t room = full - MIN(activity__height(activity, lane, column - 1), full);
		uint64_t moved = MIN(height - MIN(height, full), room);

		for (int state = 0; moved && state < LANE_STATE_COUNT; state++) {
			if (!activity->amounts[state])
				continue;

			uint64_t *cell =
				&activity->amounts[state]
						  [(size_t)lane * timeline->columns + column];
			uint64_t part = (__uint128_t)*cell * moved / height;

			cell[0] -= part;
			cell[-1] += part;
		}
	}
}

static void add_to_parent(struct activity *activity, size_t lane)
{
	size_t parent = activity->timeline->lanes.items[lane].parent,
	       columns = activity->timeline->columns;

	array__for_each(amounts, activity->amounts)
		for (size_t column = 0; *amounts && parent != NO_HANDLE && column < columns;
		     column++)
			(*amounts)[parent * columns + column] +=
				(*amounts)[lane * columns + column];
}

void activity__init(struct activity *activity, const struct timeline *timeline,
		    const struct tables *tables, const struct table *subject)
{
	bool has_states = table__has_states(subject);

	*activity = (struct activity){ timeline, has_states,
				       .thread_height = has_states ? timeline->column_length : 1 };
	if (has_states)
		add_states(activity, tables);
	else
		add_table(activity, subject);
	for (uint32_t lane = timeline->lanes.len; lane--;) {
		if (is_one_thread(timeline, lane) && has_states)
			level_lane(activity, lane);
		else if (is_one_thread(timeline, lane))
			activity->thread_height = MAX(activity->thread_height,
						      peak_of(activity, lane));
		add_to_parent(activity, lane);
	}
}

void activity__deinit(struct activity *activity)
{
	array__for_each(amounts, activity->amounts)
		free(*amounts);
}
