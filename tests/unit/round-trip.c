/*
 * Composing a parsed sample gives its bytes back, for any choice of fields. The bytes are laid out
 * here from the kernel's description, not by our composer.
 */
#include "tests/unit/support/test.h"

#include "util/data/extras.h"
#include "util/data/format.h"
#include "util/data/layout.h"
#include "util/record/kept.h"

enum { SEEDS = 3000, ID = 77 };

static union record_buffer written, composed;
static unsigned int seed;
static size_t length;

static uint64_t below(uint64_t limit)
{
	return rand_r(&seed) % limit;
}

static uint64_t any(void)
{
	return hash__mix(0, rand_r(&seed));
}

static uint64_t add(uint64_t word)
{
	return written.words[length++] = word;
}

static void add_any(size_t count)
{
	while (count--)
		add(any());
}

static struct perf_event_attr any_attr(void)
{
	uint64_t type = any() & (2 * PERF_SAMPLE_WEIGHT_STRUCT - 1);

	return (struct perf_event_attr){
		.sample_type = HAS(type, WEIGHT) ? type & ~PERF_SAMPLE_WEIGHT_STRUCT : type,
		.read_format = below(2 * PERF_FORMAT_LOST),
		.branch_sample_type = any() &
				      (PERF_SAMPLE_BRANCH_HW_INDEX | BRANCH_SAMPLE_COUNTERS),
		.sample_regs_user = any(),
		.sample_regs_intr = any(),
	};
}

static void add_counts(uint64_t format)
{
	uint64_t counters = format & PERF_FORMAT_GROUP ? add(below(4)) : 1;

	add_any(read_format__time_words(format) + counters * read_format__counter_words(format));
}

static void add_branches(uint64_t type)
{
	uint64_t count = add(below(33));

	add_any(!!(type & PERF_SAMPLE_BRANCH_HW_INDEX) +
		count * (type & BRANCH_SAMPLE_COUNTERS ? 4 : 3));
}

static void add_registers(uint64_t mask)
{
	if (add(below(3)))
		add_any(__builtin_popcountll(mask));
}

static void add_first_fields(const struct perf_event_attr *attr)
{
	uint64_t type = attr->sample_type, words = below(9);

	if (HAS(type, IDENTIFIER))
		add(ID);
	add_any(HAS(type, IP) + HAS(type, TID) + HAS(type, TIME) + HAS(type, ADDR));
	for (int ids = HAS(type, ID) + HAS(type, STREAM_ID); ids; ids--)
		add(ID);
	if (HAS(type, CPU))
		add(below(512));
	add_any(HAS(type, PERIOD));
	if (HAS(type, READ))
		add_counts(attr->read_format);
	if (HAS(type, CALLCHAIN))
		add_any(add(below(200)));
	if (HAS(type, RAW)) {
		add(any() << 32 | (8 * words + 4));
		add_any(words);
	}
	if (HAS(type, BRANCH_STACK))
		add_branches(attr->branch_sample_type);
}

static void add_last_fields(const struct perf_event_attr *attr)
{
	uint64_t type = attr->sample_type, stack_words = below(50), extra_words = below(5);

	if (HAS(type, REGS_USER))
		add_registers(attr->sample_regs_user);
	if (HAS(type, STACK_USER) && add(8 * stack_words)) {
		add_any(stack_words);
		add(8 * stack_words);
	}
	add_any(HAS(type, WEIGHT_TYPE) + HAS(type, DATA_SRC) + HAS(type, TRANSACTION));
	if (HAS(type, REGS_INTR))
		add_registers(attr->sample_regs_intr);
	add_any(HAS(type, PHYS_ADDR) + HAS(type, CGROUP) + HAS(type, DATA_PAGE_SIZE) +
		HAS(type, CODE_PAGE_SIZE));
	if (HAS(type, AUX) && add(8 * extra_words)) {
		add(EXTRAS_MAGIC);
		add_any(extra_words - 1);
	}
}

static void write_sample(const struct perf_event_attr *attr)
{
	length = 1;
	add_first_fields(attr);
	add_last_fields(attr);
	written.header = (struct perf_event_header){
		PERF_RECORD_SAMPLE, below(6) | below(2) * PERF_RECORD_MISC_EXACT_IP, 8 * length
	};
}

/* A copy must not point into the original, so that is wiped before the copy is composed. */
static void go_round(const struct perf_event_attr *attr, bool through_copy)
{
	SCOPED(header) struct header header = { 0 };
	SCOPED(kept_record) struct kept_record kept = { 0 };
	static union record_buffer original;
	struct record record;

	header__add_event(&header, attr, "any", (uint64_t[]){ ID }, 1);
	write_sample(attr);
	memcpy(&original, &written, written.header.size);
	assert_ok(record__parse(&record, &header, &original.header));
	if (through_copy) {
		kept_record__set(&kept, &record);
		memset(&original, 0, written.header.size);
		record = kept.record;
	}
	record__compose(&record, &header, &composed);
	assert_memory_equal(&composed, &written, written.header.size);
}

TEST(a_parsed_sample_is_composed_as_it_was)
{
	for (unsigned int start = 0; start < SEEDS; start++) {
		seed = start;

		struct perf_event_attr attr = any_attr();

		go_round(&attr, false);
		attr.sample_type &= ~(PERF_SAMPLE_READ | PERF_SAMPLE_REGS_INTR);
		go_round(&attr, true);
	}
}

static uint64_t filler[9000];

TEST(extras_outlast_a_call_chain_that_is_too_long)
{
	SCOPED(header) struct header header = { 0 };
	AUTO_VEC struct u64_vec room = { 0 }, other_room = { 0 };
	struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_AUX };
	struct record record = { .sample = { .callchain = filler,
					     .callchain_length = ARRAY_SIZE(filler) } };

	header__add_event(&header, &attr, "any", NULL, 0);
	sample__add_extra(&record.sample, &room, 1000, "eleven long", 11);
	sample__add_extra(&record.sample, &room, 1001, filler, LARGEST_EXTRAS);
	sample__add_extra(&record.sample, &room, 1002, filler, LARGEST_EXTRAS / 2);
	sample__add_number(&record.sample, &other_room, EXTRA_LOCK, 42);
	record__compose(&record, &header, &composed);
	assert_ok(record__parse(&record, &header, &composed.header));

	assert_int_equal(sample__extra(&record.sample, 1000).size, 11);
	assert_string_equal((const char *)sample__extra(&record.sample, 1000).words, "eleven long");
	assert_null(sample__extra(&record.sample, 1001).words);
	assert_int_equal(sample__extra(&record.sample, 1002).size, LARGEST_EXTRAS / 2);
	assert_int_equal(sample__number(&record.sample, EXTRA_LOCK, 0), 42);
	assert_int_equal(sample__number(&record.sample, EXTRA_WAKER, 7), 7);
}

TEST(an_extra_that_claims_more_than_there_is_is_absent)
{
	const uint64_t words[] = { EXTRAS_MAGIC, (uint64_t)EXTRA_LOCK << 32 | 9, 42 };
	struct sample sample = { .extras = words, .extra_words = ARRAY_SIZE(words) };

	assert_null(sample__extra(&sample, EXTRA_LOCK).words);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_parsed_sample_is_composed_as_it_was),
		cmocka_unit_test(extras_outlast_a_call_chain_that_is_too_long),
		cmocka_unit_test(an_extra_that_claims_more_than_there_is_is_absent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
