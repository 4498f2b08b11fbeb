#include "util/machine/machine.h"

#include "tests/unit/support/test.h"
#include "util/machine/threads.h"

enum { USER = PERF_RECORD_MISC_USER, KERNEL = PERF_RECORD_MISC_KERNEL };
enum { GUEST = PERF_RECORD_MISC_GUEST_KERNEL };
enum { CODE = 0x400000, SIZE = 0x1000 };

#define KERNEL_TEXT UINT64_C(0xffffffff81000000)
#define MODULE_TEXT UINT64_C(0xffffffffc0000000)

static const struct symbol_config config;
static const struct header header;
static struct dsos *dsos;
static struct machine *machine;

static int set_up(UNUSED void **state)
{
	dsos = dsos__new(&config, NULL);
	machine = machine__new(dsos, &header);
	return 0;
}

static int tear_down(UNUSED void **state)
{
	machine__free(machine);
	dsos__free(dsos);
	return 0;
}

#define RECORD(record_kind, process, thread, ...) \
	(&(struct record){ .kind = (record_kind), \
			   .pid = (process),      \
			   .tid = (thread),       \
			   .time = 1,             \
			   __VA_ARGS__ })
#define APPLY(...) machine__apply(machine, RECORD(__VA_ARGS__))

static void map(uint8_t cpumode, uint32_t pid, uint64_t start, uint64_t size, const char *path)
{
	APPLY(RECORD_MAPPING, pid, pid, .cpumode = cpumode,
	      .mapping = { .start = start, .size = size, .path = path, .executable = true });
}

static void run_program(uint32_t pid, const char *comm, const char *path)
{
	APPLY(RECORD_COMM, pid, pid, .comm = { comm, true });
	map(USER, pid, CODE, SIZE, path);
}

static const char *comm_of(uint32_t pid, uint32_t tid)
{
	return machine__thread(machine, pid, tid)->comm;
}

static const char *code_at(uint8_t cpumode, uint32_t pid, uint32_t tid, uint64_t address)
{
	const struct map *found = machine__find_map(machine, machine__thread(machine, pid, tid),
						    cpumode, address);

	return found ? dso__name(found->dso) : "nothing";
}

TEST(threads_without_a_comm_are_named_as_perf_names_them)
{
	assert_string_equal(comm_of(0, 0), "swapper");
	assert_string_equal(comm_of(7, 8), ":8");
	assert_string_equal(comm_of(RECORD_UNKNOWN, RECORD_UNKNOWN), ":-1");
	APPLY(RECORD_FORK, 9, 9, .fork = { 7, 8 });
	assert_string_equal(comm_of(9, 9), ":9");
}

TEST(threads_share_maps_and_children_copy_them)
{
	run_program(10, "parent", "/bin/parent");
	APPLY(RECORD_FORK, 10, 11, .fork = { 10, 10 });
	APPLY(RECORD_FORK, 12, 12, .fork = { 10, 11 });
	map(USER, 10, CODE, SIZE, "/lib/later.so");
	assert_string_equal(code_at(USER, 10, 11, CODE), "later.so");
	assert_string_equal(code_at(USER, 12, 12, CODE), "parent");
	assert_string_equal(comm_of(12, 12), "parent");
}

TEST(a_process_that_was_already_running_inherits_no_maps)
{
	run_program(10, "shell", "/bin/shell");
	APPLY(RECORD_FORK, 11, 11, .fork = { 10, 10, true });
	assert_string_equal(code_at(USER, 11, 11, CODE), "nothing");
}

TEST(exec_drops_the_maps_and_renaming_keeps_them)
{
	uint32_t serial;

	run_program(10, "first", "/bin/first");
	serial = machine__thread(machine, 10, 10)->serial;
	APPLY(RECORD_COMM, 10, 10, .comm = { "renamed", false });
	assert_int_not_equal(machine__thread(machine, 10, 10)->serial, serial);
	assert_string_equal(code_at(USER, 10, 10, CODE), "first");
	APPLY(RECORD_COMM, 10, 10, .comm = { "second", true });
	assert_string_equal(code_at(USER, 10, 10, CODE), "nothing");
}

TEST(a_reused_id_starts_afresh)
{
	run_program(10, "old", "/bin/old");
	run_program(20, "shell", "/bin/shell");
	APPLY(RECORD_FORK, 10, 11, .fork = { 10, 10 });
	APPLY(RECORD_EXIT, 10, 11);
	APPLY(RECORD_EXIT, 10, 10);
	assert_string_equal(comm_of(10, 10), "old");

	APPLY(RECORD_FORK, 10, 10, .fork = { 20, 20 });
	assert_string_equal(comm_of(10, 10), "shell");
	assert_string_equal(code_at(USER, 10, 10, CODE), "shell");
	/* No FORK record says that this id is in use again. */
	assert_string_equal(comm_of(20, 11), ":11");
	assert_string_equal(code_at(USER, 20, 11, CODE), "shell");
}

TEST(a_process_outlives_its_first_thread)
{
	run_program(10, "server", "/bin/server");
	APPLY(RECORD_FORK, 10, 11, .fork = { 10, 10 });
	APPLY(RECORD_EXIT, 10, 10);
	for (uint32_t tid = 100; tid < 5000; tid++) {
		APPLY(RECORD_FORK, 10, tid, .fork = { 10, 11 });
		assert_string_equal(code_at(USER, 10, tid, CODE), "server");
		APPLY(RECORD_EXIT, 10, tid);
	}
}

TEST(exited_processes_are_forgotten)
{
	SCOPED(threads) struct threads threads = { 0 };

	threads__comm(&threads, RECORD(RECORD_COMM, 1, 1, .comm = { "make" }));
	for (uint32_t pid = 2; pid < 200000; pid += 2) {
		threads__fork(&threads, RECORD(RECORD_FORK, pid, pid, .fork = { 1, 1 }));
		threads__fork(&threads, RECORD(RECORD_FORK, pid, pid + 1, .fork = { pid, pid }));
		threads__exit(&threads, RECORD(RECORD_EXIT, pid, pid));
		threads__exit(&threads, RECORD(RECORD_EXIT, pid, pid + 1));
		assert_string_equal(threads__get(&threads, pid, pid + 1)->comm, "make");
		assert_in_range(threads.tasks.len, 1, 1000);
	}
	assert_in_range(threads.comms.items.len, 1, 2); /* "make", and ":1" before it */
}

TEST(loaded_code_lies_over_the_kernel_and_leaves_no_hole)
{
	map(KERNEL, RECORD_UNKNOWN, MODULE_TEXT, SIZE, "[ext4]");
	map(KERNEL, RECORD_UNKNOWN, KERNEL_TEXT, UINT64_MAX - KERNEL_TEXT,
	    "[kernel.kallsyms]_text");
	assert_string_equal(code_at(KERNEL, 1, 1, MODULE_TEXT), "[ext4]");
	assert_string_equal(code_at(USER, 1, 1, MODULE_TEXT), "nothing");

	APPLY(RECORD_KSYMBOL, 1, 1, .ksymbol = { MODULE_TEXT + SIZE, 64, "bpf_prog_1" });
	assert_string_equal(code_at(KERNEL, 1, 1, MODULE_TEXT + SIZE), "bpf_prog_1");
	APPLY(RECORD_KSYMBOL, 1, 1, .ksymbol = { MODULE_TEXT + SIZE, 64, "bpf_prog_1", true });
	assert_string_equal(code_at(KERNEL, 1, 1, MODULE_TEXT + SIZE), "[kernel.kallsyms]");
}

TEST(each_guest_has_its_own_kernel)
{
	map(GUEST, 0, MODULE_TEXT, SIZE, "[common]");
	map(GUEST, 50, MODULE_TEXT, SIZE, "[special]");
	assert_string_equal(code_at(GUEST, 50, 51, MODULE_TEXT), "[special]");
	assert_string_equal(code_at(GUEST, 60, 61, MODULE_TEXT), "[common]");
	assert_string_equal(code_at(KERNEL, 50, 51, MODULE_TEXT), "nothing");
}

#define MACHINE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		MACHINE_TEST(threads_without_a_comm_are_named_as_perf_names_them),
		MACHINE_TEST(threads_share_maps_and_children_copy_them),
		MACHINE_TEST(a_process_that_was_already_running_inherits_no_maps),
		MACHINE_TEST(exec_drops_the_maps_and_renaming_keeps_them),
		MACHINE_TEST(a_reused_id_starts_afresh),
		MACHINE_TEST(a_process_outlives_its_first_thread),
		cmocka_unit_test(exited_processes_are_forgotten),
		MACHINE_TEST(loaded_code_lies_over_the_kernel_and_leaves_no_hole),
		MACHINE_TEST(each_guest_has_its_own_kernel),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
