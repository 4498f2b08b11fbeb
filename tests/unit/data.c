/* Seeded properties of the ordering queue, and of writing a recording and reading it back. */
#include "tests/unit/support/test.h"

#include "util/data/queue.h"
#include "util/data/reader.h"
#include "util/data/writer.h"

enum { SEEDS = 20, RINGS = 4, ROUNDS = 40, RECORDS = 600, DEEPEST = 9000 };

static union record_buffer buffer;

static uint64_t below(unsigned int *seed, uint64_t limit)
{
	return rand_r(seed) % limit;
}

static void describe_events(struct header *header)
{
	const uint64_t usual = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
	struct perf_event_attr attr = { .sample_type = usual, .sample_id_all = true };

	header__add_event(header, &attr, "plain", (uint64_t[]){ 1 }, 1);
	attr.sample_type |= PERF_SAMPLE_CPU | PERF_SAMPLE_RAW | PERF_SAMPLE_STACK_USER |
			    PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
	header__add_event(header, &attr, "rich", (uint64_t[]){ 2, 3 }, 2);
}

struct outflow {
	uint64_t count, time, serial;
};

/* Times rise, and records of one time keep the order in which they were added. */
static void drain(struct record_queue *queue, const struct header *header, struct outflow *out)
{
	for (const struct perf_event_header *bytes; (bytes = record_queue__pop(queue));) {
		struct record record;

		assert_ok(record__parse(&record, header, bytes));
		assert_true(record.time > out->time ||
			    (record.time == out->time && record.sample.ip > out->serial));
		*out = (struct outflow){ out->count + 1, record.time, record.sample.ip };
	}
}

/* Each ring is read at its own moment, so it may hold records older than the last ring's. */
static void order_rings(unsigned int seed)
{
	SCOPED(header) struct header header = { 0 };
	AUTO(record_queue) struct record_queue *queue = record_queue__new(&header);
	uint64_t now = 1, added = 0, drained_at[RINGS] = { 0 };
	struct outflow out = { 0 };

	describe_events(&header);
	for (int round = 0; round < ROUNDS; round++) {
		array__for_each(time, drained_at) {
			for (now += below(&seed, 500); (*time += below(&seed, 12)) < now;) {
				struct record record = { .event = below(&seed, 2),
							 .time = *time + 1 };

				record.sample.ip = ++added;
				record__compose(&record, &header, &buffer);
				record_queue__add(queue, &buffer.header);
			}
			*time = now;
		}
		record_queue__end_round(queue);
		drain(queue, &header, &out);
	}
	assert_true(out.count > added / 2);
	record_queue__release(queue, UINT64_MAX);
	drain(queue, &header, &out);
	assert_int_equal(out.count, added);
}

TEST(records_leave_the_queue_in_time_order)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++)
		order_rings(seed);
}

static uint64_t words[DEEPEST];
static char long_name[300];

static struct record made_up(unsigned int *seed, uint64_t time)
{
	const char *name = long_name + below(seed, sizeof(long_name));
	struct record record = { .kind = below(seed, 2) ? RECORD_SAMPLE : below(seed, RECORD_OTHER),
				 .cpumode = PERF_RECORD_MISC_USER,
				 .event = below(seed, 2),
				 .pid = below(seed, 99),
				 .tid = below(seed, 99),
				 .time = time };

	if (record.kind == RECORD_SAMPLE)
		record.sample = (struct sample){ .ip = rand_r(seed),
						 .period = rand_r(seed),
						 .callchain = words,
						 .callchain_length = below(seed, 300),
						 .raw = words,
						 .raw_size = 8 * below(seed, 9) + 4,
						 .user_stack = (uint8_t *)words,
						 .user_stack_size = below(seed, 3000) };
	if (record.kind == RECORD_MAPPING)
		record.mapping = (struct mapping){
			rand_r(seed),
			rand_r(seed),
			rand_r(seed),
			name,
			.identity.build_id = build_id__from(long_name, below(seed, 21)),
			.executable = below(seed, 2)
		};
	if (record.kind == RECORD_COMM)
		record.comm.name = name;
	if (record.kind == RECORD_KSYMBOL)
		record.ksymbol.name = name;
	if (record.kind == RECORD_CGROUP)
		record.cgroup.path = name;
	if (record.kind == RECORD_LOST)
		record.lost.count = rand_r(seed);
	return record;
}

static void assert_same_sample(const struct sample *read, const struct sample *written, bool rich)
{
	assert_int_equal(read->ip, written->ip);
	assert_int_equal(read->period, written->period);
	assert_int_equal(read->callchain_length, written->callchain_length);
	assert_memory_equal(read->callchain ?: words, words,
			    read->callchain_length * sizeof(*words));
	if (!rich)
		return;
	assert_int_equal(read->raw_size, written->raw_size);
	assert_memory_equal(read->raw, words, read->raw_size);
	assert_int_equal(read->user_stack_size, written->user_stack_size);
	assert_memory_equal(read->user_stack, words, read->user_stack_size);
}

static void assert_same(const struct record *read, const struct record *written)
{
	assert_non_null(read);
	assert_int_equal(read->kind, written->kind);
	assert_int_equal(read->event, written->event);
	assert_int_equal(read->time, written->time);
	assert_int_equal(read->pid, written->pid);
	assert_int_equal(read->tid, written->tid);
	if (read->kind == RECORD_SAMPLE)
		assert_same_sample(&read->sample, &written->sample, read->event);
	if (read->kind == RECORD_MAPPING) {
		assert_string_equal(read->mapping.path, written->mapping.path);
		assert_int_equal(read->mapping.pgoff, written->mapping.pgoff);
		assert_int_equal(read->mapping.executable, written->mapping.executable);
		assert_memory_equal(&read->mapping.identity.build_id,
				    &written->mapping.identity.build_id, sizeof(struct build_id));
	}
	if (read->kind == RECORD_COMM)
		assert_string_equal(read->comm.name, written->comm.name);
	if (read->kind == RECORD_LOST)
		assert_int_equal(read->lost.count, written->lost.count);
}

static const struct recorded_file without_id = { .path = "/bin/old",
						 .pid = RECORD_UNKNOWN,
						 .cpumode = PERF_RECORD_MISC_USER,
						 .identity.inode = 7,
						 .size = 8,
						 .since_ns = 9 };

static void write_recording(const char *path, unsigned int seed, int level, bool finish)
{
	SCOPED(header) struct header header = { .hostname = "host" };
	AUTO(writer) struct writer *writer = NULL;

	describe_events(&header);
	assert_ok(writer__open(&(struct writer_options){ path, level }, &header, &writer));
	assert_ok(writer__publish(writer));
	for (uint64_t time = 1; time <= RECORDS; time++) {
		struct record record = made_up(&seed, time);

		assert_ok(writer__add(writer, &record));
		if (time % 200 == 0)
			assert_ok(writer__end_round(writer));
	}
	assert_ok(writer__add_file(writer, &without_id));
	if (finish)
		assert_ok(writer__finish(writer));
}

static void read_recording(const char *path, unsigned int seed)
{
	AUTO(reader) struct reader *reader = NULL;
	const struct record *record;

	assert_ok(reader__open(path, NULL, &reader));

	const struct header *header = reader__header(reader);

	assert_string_equal(header->hostname, "host");
	assert_string_equal(header->events.items[1].name, "rich");
	assert_int_equal(header->files.len, 1);
	assert_int_equal(header->files.items->cpumode, without_id.cpumode);
	assert_int_equal(header->files.items->since_ns, without_id.since_ns);
	for (uint64_t time = 1; time <= RECORDS; time++) {
		struct record written = made_up(&seed, time);

		assert_ok(reader__next(reader, &record));
		assert_same(record, &written);
	}
	assert_ok(reader__next(reader, &record));
	assert_null(record);
}

TEST(what_is_written_is_read_even_if_it_is_never_finished)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		char path[] = P_tmpdir "/profiler-data-XXXXXX";

		close(mkstemp(path));
		write_recording(path, seed, seed & 1 ? 0 : 1, seed & 2);
		read_recording(path, seed);
		unlink(path);
	}
}

TEST(a_call_chain_too_long_for_a_record_is_cut_and_marked)
{
	SCOPED(header) struct header header = { 0 };
	struct record record = { .sample = { .callchain = words, .callchain_length = DEEPEST } };

	describe_events(&header);
	record__compose(&record, &header, &buffer);
	assert_ok(record__parse(&record, &header, &buffer.header));
	assert_in_range(record.sample.callchain_length, 8000, DEEPEST - 1);
	assert_int_equal(record.sample.callchain[record.sample.callchain_length - 1],
			 CALLCHAIN_TRUNCATED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_leave_the_queue_in_time_order),
		cmocka_unit_test(what_is_written_is_read_even_if_it_is_never_finished),
		cmocka_unit_test(a_call_chain_too_long_for_a_record_is_cut_and_marked),
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = hash__mix(0, i) >> 16;
	memset(long_name, 'n', sizeof(long_name) - 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
