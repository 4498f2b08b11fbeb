#include <errno.h>

#include "tests/unit/support/test.h"
#include "util/base/file.h"
#include "util/base/intern.h"
#include "util/base/parse.h"
#include "util/base/pool.h"
#include "util/base/subprocess.h"
#include "util/base/text.h"

TEST(errors_gather_context)
{
	struct error *error = error__advise(error__wrap(error__system(ENOENT, "a"), "b"), "try c");

	assert_int_equal(error__code(error), ENOENT);
	assert_fails(error, "b: a: No such file or directory; try c");
	assert_null(error__wrap(NULL, "b"));
}

TEST(interning_survives_growth)
{
	SCOPED(intern_table) struct intern_table table = { 0 };

	for (int pass = 0; pass < 2; pass++)
		for (uint32_t i = 0; i < 10000; i++)
			assert_int_equal(intern_table__add(&table, &i, sizeof(i)), i);
	assert_int_equal(intern_table__find(&table, "absent", 6), NO_HANDLE);
	assert_ptr_equal(intern_table__keep(&table, "a"), intern_table__keep(&table, "a"));
}

TEST(names_stay_text)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };

	assert_string_equal(text__printable(&scratch, "a\033[2J\n"), "a\\x1b[2J\\x0a");
	assert_string_equal(text__printable(&scratch, "\xff\xc2\x9b"), "\\xff\\xc2\\x9b");
	assert_string_equal(text__printable(&scratch, "caf\xc3"), "caf\\xc3");
	assert_string_equal(text__printable(&scratch, "関数é"), "関数é");
	assert_int_equal(text__width("関数é"), 5);
	assert_int_equal(text__prefix_within("関数é", 3), strlen("関"));
}

TEST(typed_values)
{
	AUTO_VEC struct u32_vec cpus = { 0 };
	uint64_t value;

	assert_ok(parse__size("64k", &value));
	assert_int_equal(value, 65536);
	assert_ok(parse__duration("1.5ms", &value));
	assert_int_equal(value, 1500000);
	assert_ok(parse__duration("2MS", &value));
	assert_fails(parse__duration("6M", &value), "m for minutes");
	assert_ok(parse__number("010", 100, &value));
	assert_int_equal(value, 10);
	assert_fails(parse__number("-1", UINT64_MAX, &value), "not a whole number");
	assert_fails(parse__number("101", 100, &value), "too large");
	assert_ok(parse__ranges("0-2, 8", 100, &cpus));
	assert_int_equal(cpus.len, 4);
	assert_memory_equal(cpus.items, ((uint32_t[]){ 0, 1, 2, 8 }), 4 * sizeof(uint32_t));
	assert_fails(parse__ranges("3-1", 100, &cpus), "backwards");
}

TEST(devices_are_not_read)
{
	SCOPED(strbuf) struct strbuf contents = { 0 };

	assert_fails(file__read("/dev/zero", 100, &contents), "not a regular file");
	assert_fails(file__read("/proc/self/maps", 10, &contents), "larger than the limit");
}

TEST(arguments_reach_no_shell)
{
	SCOPED(strbuf) struct strbuf output = { 0 };

	assert_ok(subprocess__capture((const char *[]){ "echo", "$HOME;", NULL }, 100, &output));
	assert_string_equal(strbuf__text(&output), "$HOME;\n");
	assert_fails(subprocess__capture((const char *[]){ "false", NULL }, 0, &output),
		     "status 1");
}

TEST(a_folder_in_the_path_is_no_program)
{
	AUTO_FREE char *path = mem__strdup(getenv("PATH"));

	setenv("PATH", "/", true);

	AUTO_FREE char *found = subprocess__find("tmp");

	setenv("PATH", path, true);
	assert_null(found);
}

static void count_call(void *calls, size_t index)
{
	((int *)calls)[index]++;
}

TEST(each_job_runs_once)
{
	int calls[1000] = { 0 };

	pool__for_each(ARRAY_SIZE(calls), count_call, calls);
	array__for_each(count, calls)
		assert_int_equal(*count, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(errors_gather_context),
		cmocka_unit_test(interning_survives_growth),
		cmocka_unit_test(names_stay_text),
		cmocka_unit_test(typed_values),
		cmocka_unit_test(devices_are_not_read),
		cmocka_unit_test(arguments_reach_no_shell),
		cmocka_unit_test(a_folder_in_the_path_is_no_program),
		cmocka_unit_test(each_job_runs_once),
	};

	text__init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
