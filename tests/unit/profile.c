/* Whatever the samples, no view may gain or lose weight. Each seed makes up another recording. */
#include "tests/unit/support/test.h"
#include "util/base/text.h"
#include "util/event/made-up.h"
#include "util/profile/activity.h"
#include "util/profile/decay.h"
#include "util/profile/diff.h"
#include "util/profile/hierarchy.h"
#include "util/profile/intake.h"
#include "util/profile/time-zoom.h"

enum { SEEDS = 16, SAMPLES = 1500, THREADS = 5, CPUS = 3, ADDRESSES = 9, DEEPEST = 7 };
enum { ON_CPU, BLOCKED, EVENTS };

#define START (10 * NSEC_PER_SEC)

static const char *const orders[] = {
	"symbol",  "comm,dso,symbol", "tid",	     "tgid,cpu", "time",
	"dso,cpu", "time,tid,symbol", "srcline,pid", "trace",
};

/* What went into a recording, summed without any of the code under test. */
struct truth {
	uint64_t periods[EVENTS], on_cpu_zero[EVENTS], in_window[EVENTS], longest;
};

static const struct time_extent window = { START + 300 * NSEC_PER_MSEC,
					   START + 700 * NSEC_PER_MSEC };
static const struct symbol_config config = { .symfs = "/nonexistent" };
static const struct filter everything;
static struct header header;
static struct dsos *dsos;

static int set_up(UNUSED void **state)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.sample_type = PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN };

	text__init();
	header__add_event(&header, &attr, "cpu-clock", NULL, 0);
	attr.config = made_up_event__config(MADE_UP_OFF_CPU);
	header__add_event(&header, &attr, "waits", NULL, 0);
	dsos = dsos__new(&config, NULL);
	return 0;
}

static int tear_down(UNUSED void **state)
{
	dsos__free(dsos);
	header__deinit(&header);
	return 0;
}

static uint32_t below(unsigned int *seed, uint32_t limit)
{
	return (uint32_t)rand_r(seed) % limit;
}

static void note(struct truth *truth, const struct record *record)
{
	uint64_t period = record->sample.period, end = record->time;
	uint64_t from = MAX(end - period, window.start), to = MIN(end, window.end);

	truth->periods[record->event] += period;
	truth->on_cpu_zero[record->event] += record->cpu ? 0 : period;
	if (record->event == BLOCKED) {
		truth->in_window[BLOCKED] += from < to ? to - from : 0;
		truth->longest = MAX(truth->longest, period);
	} else if (end >= window.start && end < window.end) {
		truth->in_window[ON_CPU] += period;
	}
}

/* Few addresses, so that stacks often recurse. Periods range from nanoseconds to half a second. */
static void add_recording(struct profile *profile, const struct selection *selection,
			  unsigned int seed, struct truth *truth)
{
	AUTO(intake) struct intake *intake = NULL;
	SCOPED(batch) struct batch batch = { .profile = profile };
	uint64_t time = START, chain[DEEPEST];

	assert_ok(intake__new(profile, &header, true, selection, &intake));
	for (int i = 0; i < SAMPLES; i++) {
		struct record record = { RECORD_SAMPLE, PERF_RECORD_MISC_USER,
					 .sample.callchain = chain };

		record.event = below(&seed, EVENTS);
		record.tid = 100 + below(&seed, THREADS);
		record.pid = record.tid & ~1U;
		record.cpu = below(&seed, CPUS);
		record.time = time += below(&seed, 2 * NSEC_PER_SEC / SAMPLES);
		record.sample.period = 1 + (below(&seed, NSEC_PER_SEC / 2) >> below(&seed, 24));
		record.sample.callchain_length = 1 + below(&seed, DEEPEST);
		array__for_each(address, chain)
			*address = 0x1000 + 16 * below(&seed, ADDRESSES);
		record.sample.ip = chain[0];
		note(truth, &record);
		intake__count(intake, &record, &batch);
	}
	batch__count(&batch);
}

static struct profile *made_up(unsigned int seed, int detail, const char *time, struct truth *truth)
{
	SCOPED(selection) struct selection selection = { .time = time };
	struct profile *profile = profile__new(dsos, NULL, detail | PROFILE_STACKS, NULL);

	attribute_list__add(&selection.attributes, attribute__named("cpu"));
	if (!(detail & PROFILE_TIMES))
		attribute_list__add(&selection.attributes, attribute__named("time"));
	add_recording(profile, &selection, seed, truth);
	return profile;
}

static struct table *table_of(struct profile *profile, uint32_t event, const char *order,
			      const struct filter *filter, bool children)
{
	struct view view = { event, .filter = filter ?: &everything, .children = children };

	assert_ok(sort_order__parse(&view.order, order, NULL));
	return table__new(profile, &view);
}

static uint64_t sum_of_rows(const struct table *table)
{
	uint64_t sum = 0;

	vec__for_each(handle, &table->ranking) {
		const struct row *row = &table->rows.items[*handle];

		assert_in_range(row->total.period, row->self.period, table->whole.period);
		sum += row->self.period;
	}
	return sum;
}

static uint64_t sum_under(struct profile *profile, uint32_t event, const struct filter *filter)
{
	AUTO(table) struct table *table = table_of(profile, event, "tid,symbol", filter, false);

	assert_int_equal(sum_of_rows(table), table->passed.period);
	return table->passed.period;
}

TEST(every_order_conserves_the_total)
{
	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		uint32_t event = seed / 2 % EVENTS;
		struct truth truth = { 0 };
		AUTO(profile) struct profile *profile = made_up(seed, 0, NULL, &truth);

		array__for_each(order, orders) {
			AUTO(table)
			struct table *table = table_of(profile, event, *order, NULL, seed % 2);

			assert_int_equal(sum_of_rows(table), truth.periods[event]);
			assert_int_equal(table->whole.period, truth.periods[event]);
		}
	}
}

TEST(each_level_of_a_hierarchy_conserves_the_total)
{
	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		uint32_t event = seed / 2 % EVENTS;
		struct truth truth = { 0 };
		AUTO(profile) struct profile *profile = made_up(seed, 0, NULL, &truth);
		AUTO(table)
		struct table *table = table_of(profile, event, "cpu,tid,symbol", NULL, false);
		AUTO_VEC struct hierarchy hierarchy = table__hierarchy(table);
		uint64_t sums[3] = { 0 };

		vec__for_each(entry, &hierarchy)
			sums[entry->level] += entry->weight.period;
		array__for_each(sum, sums)
			assert_int_equal(*sum, truth.periods[event]);
	}
}

TEST(a_condition_and_its_opposite_part_the_total)
{
	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		uint32_t event = seed / 2 % EVENTS;
		struct truth truth = { 0 };
		AUTO(profile) struct profile *profile = made_up(seed, 0, NULL, &truth);
		SCOPED(filter) struct filter zero = { 0 };
		SCOPED(filter) struct filter others = { 0 };

		assert_ok(filter__add_condition(&zero, "cpu=0", NULL));
		assert_ok(filter__add_condition(&others, " cpu != 000 ", NULL));
		assert_int_equal(sum_under(profile, event, &zero), truth.on_cpu_zero[event]);
		assert_int_equal(sum_under(profile, event, &others),
				 truth.periods[event] - truth.on_cpu_zero[event]);
	}
}

TEST(a_selection_takes_just_its_part_of_each_duration)
{
	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		uint32_t event = seed / 2 % EVENTS;
		struct truth truth = { 0 };
		/* Ranges that overlap, and are out of order, must count nothing twice. */
		AUTO(profile)
		struct profile *profile = made_up(seed, seed % 2 * PROFILE_TIMES,
						  "10.45,10.699999999 10.3,10.5", &truth);

		assert_int_equal(sum_under(profile, event, NULL), truth.in_window[event]);
	}
}

TEST(ranges_of_a_timeline_part_the_total)
{
	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		uint32_t event = seed / 2 % EVENTS;
		struct truth truth = { 0 };
		AUTO(profile) struct profile *profile = made_up(seed, PROFILE_TIMES, NULL, &truth);
		struct time_extent ranges[] = { { 0, window.start },
						window,
						{ window.end, UINT64_MAX } };
		uint64_t sums[ARRAY_SIZE(ranges)];

		for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
			AUTO_VEC struct tallies tallies = profile__tallies_within(profile,
										  ranges[i]);
			struct view view = { event, .filter = &everything, .tallies = &tallies };
			AUTO(table) struct table *table = table__new(profile, &view);

			sums[i] = table->passed.period;
		}
		/* Cutting a moment rounds its parts down. */
		assert_in_range(sums[0] + sums[1] + sums[2], truth.periods[event] - SAMPLES,
				truth.periods[event]);
		if (event == BLOCKED)
			assert_in_range(sums[1], truth.in_window[event] / 100 * 99,
					truth.in_window[event] / 100 * 101);
	}
}

TEST(the_lanes_of_each_level_conserve_the_total)
{
	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		uint32_t event = seed % EVENTS;
		struct truth truth = { 0 };
		AUTO(profile) struct profile *profile = made_up(seed, PROFILE_TIMES, NULL, &truth);
		AUTO(table) struct table *table = table_of(profile, event, "symbol", NULL, false);
		struct tables tables = { &table, 1, 1 };
		SCOPED(timeline) struct timeline timeline;
		SCOPED(activity) struct activity activity;
		uint64_t sums[LANE_THREAD + 1] = { 0 }, lone_threads = 0;

		timeline__init(&timeline, &tables, 20 * seed);
		activity__init(&activity, &timeline, &tables, table);
		assert_in_range(timeline.columns, 1, 20 * seed);
		for (uint32_t lane = 0; lane < timeline.lanes.len; lane++) {
			for (uint32_t column = 0; column < timeline.columns; column++) {
				uint64_t amount = activity__amount(&activity,
								   event == BLOCKED ? LANE_BLOCKED :
										      LANE_RUNNING,
								   lane, column);

				sums[timeline.lanes.items[lane].kind] += amount;
				lone_threads += timeline.lanes.items[lane].number ==
								100 + THREADS - 1 ?
							amount :
							0;
			}
		}
		assert_int_equal(sums[LANE_ALL], truth.periods[event]);
		assert_int_equal(sums[LANE_PROCESS], truth.periods[event]);
		assert_int_equal(sums[LANE_THREAD] + lone_threads, truth.periods[event]);
	}
}

static void assert_no_recursion(const struct table *table)
{
	table__for_each_tally(tally, table) {
		struct call_path path = table__path(table, tally);
		SCOPED(u64_map) struct u64_map seen = { 0 };

		call_path__for_each(at, path)
			assert_false((*u64_map__at(&seen, table__function_at(table, path, at)))++);
	}
}

TEST(reshaping_keeps_what_it_should)
{
	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		struct truth truth = { 0 };
		AUTO(profile) struct profile *profile = made_up(seed, 0, NULL, &truth);
		AUTO(table) struct table *plain = table_of(profile, ON_CPU, "symbol", NULL, false);
		const struct row *row = &plain->rows.items[seed % plain->rows.len];
		const char *name = profile__function(profile,
						     profile__site(profile, row->site)->function)
					   ->name;

		for (int kind = RESHAPE_FOCUS; kind <= RESHAPE_COLLAPSE_RECURSION; kind++) {
			struct reshape_step step = { kind, false, name, NULL };
			struct view view = plain->view;

			view.steps = &(struct reshape_steps){ &step, 1, 1 };

			AUTO(table) struct table *table = table__new(profile, &view);

			assert_int_equal(sum_of_rows(table), kind == RESHAPE_FOCUS ?
								     row->total.period :
								     truth.periods[ON_CPU]);
			if (kind == RESHAPE_COLLAPSE_RECURSION)
				assert_no_recursion(table);
		}
	}
}

TEST(merging_adds_and_a_diff_takes_apart)
{
	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		uint32_t event = seed / 2 % EVENTS;
		struct truth first = { 0 }, both = { 0 };
		AUTO(profile) struct profile *one = made_up(seed, 0, NULL, &first);
		AUTO(profile) struct profile *merged = made_up(seed, 0, NULL, &both);

		add_recording(merged, &(struct selection){ 0 }, seed + SEEDS, &both);
		assert_int_equal(merged->events.len, EVENTS);
		assert_int_equal(sum_under(merged, event, NULL), both.periods[event]);

		AUTO(table) struct table *before = table_of(one, event, "tid", NULL, false);
		struct compared_runs runs = { { { &one, 1, 1 }, { &merged, 1, 1 } }, DIFF_COST };
		SCOPED(diff) struct diff diff = { 0 };
		double change = 0;

		diff__init(&diff, &runs, before->view, table__event(before));
		vec__for_each(row, &diff.rows)
			change += diff_row__change(row);
		assert_int_equal((uint64_t)change, both.periods[event] - first.periods[event]);
	}
}

TEST(rows_know_their_longest_duration_through_a_copy)
{
	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		struct truth truth = { 0 };
		AUTO(profile) struct profile *profile = made_up(seed, PROFILE_TIMES, NULL, &truth);
		AUTO(profile) struct profile *copy = profile__decayed(profile, 1);
		AUTO(table) struct table *table = table_of(copy, BLOCKED, "dso", NULL, true);

		assert_int_equal(table->rows.items[table->ranking.items[0]].longest, truth.longest);
		assert_int_equal(sum_of_rows(table), truth.periods[BLOCKED]);
	}
}

TEST(amounts_take_the_multiple_that_suits_them)
{
	static const struct {
		enum unit unit;
		double amount;
		const char *text;
	} cases[] = {
		{ UNIT_NANOSECONDS, 999, "999 ns" },	    { UNIT_NANOSECONDS, 999600, "1.00 ms" },
		{ UNIT_NANOSECONDS, -12.34e6, "-12.3 ms" }, { UNIT_NANOSECONDS, 4e12, "4000 s" },
		{ UNIT_BYTES, 1536, "1.50 KiB" },	    { UNIT_COUNT, 1234567, "1234567" },
	};

	array__for_each(each, cases) {
		SCOPED(strbuf) struct strbuf text = { 0 };

		unit__format(each->unit, each->amount, &text);
		assert_string_equal(strbuf__text(&text), each->text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_order_conserves_the_total),
		cmocka_unit_test(each_level_of_a_hierarchy_conserves_the_total),
		cmocka_unit_test(a_condition_and_its_opposite_part_the_total),
		cmocka_unit_test(a_selection_takes_just_its_part_of_each_duration),
		cmocka_unit_test(ranges_of_a_timeline_part_the_total),
		cmocka_unit_test(the_lanes_of_each_level_conserve_the_total),
		cmocka_unit_test(reshaping_keeps_what_it_should),
		cmocka_unit_test(merging_adds_and_a_diff_takes_apart),
		cmocka_unit_test(rows_know_their_longest_duration_through_a_copy),
		cmocka_unit_test(amounts_take_the_multiple_that_suits_them),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
