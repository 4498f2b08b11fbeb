#include "util/record/timelines.h"

#include "tests/unit/support/test.h"

enum { TID = 7, SEEDS = 200, STEPS = 300 };

static uint64_t totals[THREAD_BLOCKED + 1];

static void add_up(UNUSED void *context, const struct stretch *stretch)
{
	totals[stretch->state] += stretch->length;
}

static struct timelines fresh(void)
{
	memset(totals, 0, sizeof(totals));
	return (struct timelines){ add_up, .start_time = 1, .longest_unsampled = 50 };
}

#define RECORD(record_kind, ...) \
	(&(struct record){ .kind = (record_kind), .pid = TID, .tid = TID, __VA_ARGS__ })
#define FOLLOW(record_kind, ...) timelines__follow(&timelines, RECORD(record_kind, __VA_ARGS__))
#define BLOCK(at) FOLLOW(RECORD_SWITCH, .time = (at), .context_switch.out = true)
#define PREEMPT(at) FOLLOW(RECORD_SWITCH, .time = (at), .context_switch = { true, true })
#define WAKE(at) FOLLOW(RECORD_WAKING, .time = (at))
#define RUN(at) FOLLOW(RECORD_SWITCH, .time = (at))

static void assert_totals(uint64_t running, uint64_t runnable, uint64_t blocked)
{
	assert_int_equal(totals[THREAD_RUNNING], running);
	assert_int_equal(totals[THREAD_RUNNABLE], runnable);
	assert_int_equal(totals[THREAD_BLOCKED], blocked);
}

/* A made-up life, cut into files at any moment. */
static void live(unsigned int seed)
{
	SCOPED(timelines) struct timelines timelines = fresh();
	uint64_t now = 10, spent[THREAD_BLOCKED + 1] = { 0 };
	enum thread_state state = THREAD_RUNNABLE;

	FOLLOW(RECORD_FORK, .time = now);
	for (int step = 0; step < STEPS; step++) {
		uint64_t length = 1 + rand_r(&seed) % 99;
		int choice = rand_r(&seed) % 4;

		now += length;
		spent[state] += length;
		if (!choice && step) {
			timelines__cut(&timelines, now);
			timelines__trim(&timelines);
		} else if (state != THREAD_RUNNING) {
			state == THREAD_BLOCKED ? WAKE(now) : RUN(now);
			state = state == THREAD_BLOCKED ? THREAD_RUNNABLE : THREAD_RUNNING;
		} else if (choice == 1) {
			timelines__sample(&timelines, RECORD(RECORD_SAMPLE, .time = now), 25);
		} else {
			choice == 2 ? PREEMPT(now) : BLOCK(now);
			state = choice == 2 ? THREAD_RUNNABLE : THREAD_BLOCKED;
		}
	}
	timelines__cut(&timelines, now);
	assert_totals(spent[THREAD_RUNNING], spent[THREAD_RUNNABLE], spent[THREAD_BLOCKED]);
	assert_int_equal(timelines.unpaired, 0);
}

TEST(each_moment_is_counted_once_in_its_state)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++)
		live(seed);
}

TEST(a_lost_switch_makes_up_no_duration)
{
	SCOPED(timelines) struct timelines timelines = fresh();

	BLOCK(100);
	BLOCK(900);
	RUN(1000);
	RUN(5000);
	BLOCK(5010);
	FOLLOW(RECORD_LOST, .lost.switches = true);
	WAKE(8000);
	RUN(9000);
	timelines__cut(&timelines, 9000);
	assert_totals(10, 0, 100);
	assert_int_equal(timelines.unpaired, 3);
}

TEST(a_thread_that_is_woken_on_its_way_to_sleep_is_not_blocked)
{
	SCOPED(timelines) struct timelines timelines = fresh();

	RUN(100);
	WAKE(110);
	BLOCK(111);
	RUN(500);
	assert_totals(0, 389, 0);
}

TEST(a_first_record_overrules_what_proc_said)
{
	SCOPED(timelines) struct timelines timelines = fresh();

	timelines__add(&timelines, TID, TID, THREAD_BLOCKED);
	timelines__add(&timelines, TID, TID + 1, THREAD_BLOCKED);
	PREEMPT(101);
	timelines__cut(&timelines, 301);
	assert_totals(100, 200, 300);
}

TEST(the_dead_do_not_wait_but_their_ids_come_back)
{
	SCOPED(timelines) struct timelines timelines = fresh();

	FOLLOW(RECORD_EXIT, .time = 90);
	BLOCK(100);
	timelines__cut(&timelines, 500);
	FOLLOW(RECORD_FORK, .time = 600);
	RUN(650);
	assert_totals(0, 50, 0);
}

TEST(a_thread_that_calls_exec_leaves_its_old_id_behind)
{
	SCOPED(timelines) struct timelines timelines = fresh();

	timelines__follow(&timelines, &(struct record){ RECORD_SWITCH, .pid = TID, .tid = TID + 1,
							.time = 100 });
	FOLLOW(RECORD_EXIT, .time = 110);
	FOLLOW(RECORD_COMM, .time = 120, .comm.exec = true);
	BLOCK(150);
	timelines__cut(&timelines, 1150);
	assert_totals(50, 0, 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_moment_is_counted_once_in_its_state),
		cmocka_unit_test(a_lost_switch_makes_up_no_duration),
		cmocka_unit_test(a_thread_that_is_woken_on_its_way_to_sleep_is_not_blocked),
		cmocka_unit_test(a_first_record_overrules_what_proc_said),
		cmocka_unit_test(the_dead_do_not_wait_but_their_ids_come_back),
		cmocka_unit_test(a_thread_that_calls_exec_leaves_its_old_id_behind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
