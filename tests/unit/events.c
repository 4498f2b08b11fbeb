/* Event specs and counts for hardware that the machine need not have: sysfs is made up. */
#include <ftw.h>
#include <libgen.h>

#include "tests/unit/support/test.h"
#include "ui/stdio/counts.h"
#include "util/base/file.h"
#include "util/event/memory.h"
#include "util/event/spec.h"

static char sysfs[] = "/tmp/profiler-pmus-XXXXXX";

static const struct {
	const char *path, *contents;
} files[] = {
	{ "cpu/type", "4" },
	{ "cpu/format/event", "config:0-7,32-35" },
	{ "cpu/format/umask", "config:8-15" },
	{ "cpu/format/edge", "config:18" },
	{ "cpu/format/ldlat", "config1:0-15" },
	{ "cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
	{ "cpu/events/mem-loads-aux", "event=0x03,umask=0x82" },
	{ "cpu/events/mem-stores", "event=0xcd,umask=0x2" },
	{ "power/type", "9" },
	{ "power/cpumask", "0,2" },
	{ "power/format/event", "config:0-7" },
	{ "power/events/energy", "event=0x02" },
	{ "power/events/energy.scale", "2.5e-1" },
	{ "power/events/energy.unit", "Joules" },
};

static int make_sysfs(UNUSED void **state)
{
	assert_non_null(mkdtemp(sysfs));
	array__for_each(file, files) {
		AUTO_FREE char *path = mem__printf("%s/%s", sysfs, file->path);
		AUTO_FREE char *folder = mem__strdup(path);

		assert_ok(file__make_directories(dirname(folder), 0700));

		AUTO_FCLOSE FILE *out = fopen(path, "we");

		fprintf(out, "%s\n", file->contents);
	}
	return 0;
}

static int remove_one(const char *path, UNUSED const struct stat *status, UNUSED int kind,
		      UNUSED struct FTW *walk)
{
	return remove(path);
}

static int remove_sysfs(UNUSED void **state)
{
	return nftw(sysfs, remove_one, 4, FTW_DEPTH | FTW_PHYS);
}

static struct evlist parsed(const char *spec)
{
	struct evlist evlist = { .pmu_directory = sysfs };

	assert_ok(evlist__parse(&evlist, spec));
	return evlist;
}

TEST(terms_go_to_the_bits_that_sysfs_names)
{
	SCOPED(evlist)
	struct evlist list = parsed("cpu/event=0x13c,umask=2,edge/kpp,mem-loads,"
				    "cpu/mem-loads,ldlat=30,period=7/,r1a8:u");
	const struct evsel *event = list.events.items;

	assert_int_equal(list.events.len, 4);
	assert_int_equal(event[0].attr.config, 0x10004023c);
	assert_int_equal(event[0].attr.precise_ip, 2);
	assert_true(event[0].attr.exclude_user && !event[0].attr.exclude_kernel);
	assert_int_equal(event[1].attr.config, 0x1cd);
	assert_int_equal(event[1].attr.config1, 3);
	assert_int_equal(event[2].attr.config1, 30);
	assert_int_equal(event[2].attr.sample_period, 7);
	assert_int_equal(event[3].attr.type, PERF_TYPE_RAW);
	assert_int_equal(event[3].attr.config, 0x1a8);
}

TEST(a_group_shares_its_leader_and_modifiers)
{
	SCOPED(evlist) struct evlist list = parsed("cs,{cycles:k,instructions}:uD");
	const struct evsel *event = list.events.items;

	assert_int_equal(event[0].leader, 0);
	assert_int_equal(event[2].leader, 1);
	assert_true(!event[1].attr.exclude_kernel && event[2].attr.exclude_kernel);
	assert_true(event[1].attr.pinned && !event[2].attr.pinned);
}

TEST(mistakes_are_named)
{
	static const char *const mistakes[][2] = {
		{ "cpu/umask=0x100/", "does not fit in 8 bits" },
		{ "cpu/umsk=1/", "did you mean 'umask'" },
		{ "cpo/event=1/", "did you mean 'cpu'" },
		{ "cpu/event=1", "closing '/'" },
		{ "{cycles", "closing '}'" },
		{ "cycles:pppp", "highest precision" },
		{ "cycles:S", "'S' is not supported" },
		{ "cycles,", "missing" },
	};

	array__for_each(mistake, mistakes) {
		SCOPED(evlist) struct evlist list = { .pmu_directory = sysfs };

		assert_fails(evlist__parse(&list, (*mistake)[0]), (*mistake)[1]);
	}
}

TEST(counts_are_scaled_to_their_time_and_unit)
{
	static const struct event_count readings[] = {
		{ .value = 1000, .time_enabled = 400, .time_running = 100 },
		{ .value = 3000, .time_enabled = 400, .time_running = 200 },
		{ .value = 0, .time_enabled = 400, .time_running = 0 },
		{ .value = 10, .time_enabled = 400, .time_running = 400 },
	};
	SCOPED(evlist) struct evlist list = parsed("cycles,instructions,branches,power/energy/");
	struct counter counters[ARRAY_SIZE(readings)];
	struct counts counts = { .counters = { counters, ARRAY_SIZE(counters), 0 } };
	AUTO_FREE char *text = NULL;
	size_t size;
	AUTO_FCLOSE FILE *out = open_memstream(&text, &size);

	for (size_t i = 0; i < ARRAY_SIZE(readings); i++) {
		counters[i] = (struct counter){ .evsel = &list.events.items[i] };
		counter__add(&counters[i], &readings[i]);
	}
	counts_page__print(&(struct counts_page){ out, .separator = ";" }, &counts);
	assert_string_equal(text, "4000;;cycles;100;25.00;;\n"
				  "6000;;instructions;200;50.00;1.50;insn per cycle\n"
				  "<not counted>;;branches;0;0.00;;\n"
				  "2.50;Joules;power/energy/;400;100.00;;\n");
}

TEST(a_run_in_which_no_task_ran_counts_as_zero)
{
	SCOPED(evlist) struct evlist list = parsed("cycles");
	struct counter counter = { .evsel = list.events.items };

	counter__add(&counter,
		     &(struct event_count){ .value = 900, .time_enabled = 5, .time_running = 5 });
	counter__add(&counter, &(struct event_count){ .time_enabled = 5 }); /* it had no counter */
	counter__add(&counter, &(struct event_count){ 0 });
	assert_int_equal(counter.count.value, 450);
}

TEST(loads_and_stores_are_found_by_their_names_in_sysfs)
{
	SCOPED(strbuf) struct strbuf spec = { 0 };

	assert_fails(memory_events__spell(&(struct memory_request){ .loads = true }, "/nonexistent",
					  &spec),
		     "page-faults");
	assert_ok(memory_events__spell(&(struct memory_request){ true, true, 50 }, sysfs, &spec));

	SCOPED(evlist) struct evlist list = parsed(strbuf__text(&spec));
	const struct evsel *events = list.events.items;

	assert_int_equal(list.events.len, 3);
	assert_int_equal(events[0].attr.config, 0x8203);
	assert_int_equal(events[1].attr.config, 0x1cd);
	assert_int_equal(events[1].attr.config1, 50);
	assert_int_equal(events[1].leader, 0);
	assert_true(events[1].most_precise && events[2].most_precise);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(loads_and_stores_are_found_by_their_names_in_sysfs),
		cmocka_unit_test(terms_go_to_the_bits_that_sysfs_names),
		cmocka_unit_test(a_group_shares_its_leader_and_modifiers),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(counts_are_scaled_to_their_time_and_unit),
		cmocka_unit_test(a_run_in_which_no_task_ran_counts_as_zero),
	};

	return cmocka_run_group_tests(tests, make_sysfs, remove_sysfs);
}
