#include "util/record/off-cpu.h"

#include "tests/unit/support/test.h"

enum { TID = 7 };

static void hold(struct off_cpu *off_cpu, uint64_t time)
{
	off_cpu__hold(off_cpu, &(struct record){ .tid = TID, .time = time });
}

/* The time blocked that a record completes, or 0. */
#define FOLLOW(off_cpu, record_kind, ...) \
	period_of(off_cpu__follow(        \
		off_cpu, &(struct record){ .kind = (record_kind), .tid = TID, __VA_ARGS__ }))
#define LEAVE(off_cpu, at) FOLLOW(off_cpu, RECORD_SWITCH, .time = (at), .context_switch.out = true)
#define WAKE(off_cpu, at) FOLLOW(off_cpu, RECORD_SWITCH, .time = (at))

static uint64_t period_of(const struct record *sample)
{
	return sample ? sample->sample.period : 0;
}

TEST(a_wait_across_two_files_is_counted_once)
{
	SCOPED(off_cpu) struct off_cpu off_cpu = { 0 };
	size_t cursor = 0;

	hold(&off_cpu, 100);
	LEAVE(&off_cpu, 101);
	assert_int_equal(period_of(off_cpu__settle_next(&off_cpu, 130, &cursor)), 30);
	off_cpu__trim(&off_cpu);
	assert_int_equal(WAKE(&off_cpu, 200), 70);
	assert_int_equal(WAKE(&off_cpu, 300), 0);
}

TEST(a_lost_waking_does_not_turn_work_into_waiting)
{
	SCOPED(off_cpu) struct off_cpu off_cpu = { 0 };

	hold(&off_cpu, 100);
	LEAVE(&off_cpu, 101);
	LEAVE(&off_cpu, 900);
	assert_int_equal(WAKE(&off_cpu, 1000), 0);
}

TEST(the_dead_do_not_wait_but_their_ids_come_back)
{
	SCOPED(off_cpu) struct off_cpu off_cpu = { 0 };
	size_t cursor = 0;

	FOLLOW(&off_cpu, RECORD_EXIT, .time = 90);
	hold(&off_cpu, 100);
	assert_null(off_cpu__settle_next(&off_cpu, 500, &cursor));
	FOLLOW(&off_cpu, RECORD_FORK, .time = 600);
	hold(&off_cpu, 700);
	assert_int_equal(WAKE(&off_cpu, 750), 50);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wait_across_two_files_is_counted_once),
		cmocka_unit_test(a_lost_waking_does_not_turn_work_into_waiting),
		cmocka_unit_test(the_dead_do_not_wait_but_their_ids_come_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
