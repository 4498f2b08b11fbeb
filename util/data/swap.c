/*
 * Nearly all of a record is 64-bit words, so every word is turned first. That makes the id, and so
 * the event, readable. Then the few words that hold anything else are put right.
 */
#include "util/data/swap.h"

#include <byteswap.h>

#include "util/data/layout.h"

#define SWAP(field) reverse(&(field), sizeof(field))

static void reverse(void *field, size_t size)
{
	for (uint8_t *low = field, *high = low + size - 1; low < high; low++, high--) {
		uint8_t kept = *low;

		*low = *high;
		*high = kept;
	}
}

void event_attr__swap(struct perf_event_attr *attr)
{
	/* The other order also fills each byte of a bit field from its other end. */
	uint8_t *flags = (uint8_t *)attr + offsetof(struct perf_event_attr, read_format) +
			 sizeof(attr->read_format);

	for (size_t i = 0; i < sizeof(uint64_t); i++) {
		uint8_t mirrored = 0;

		for (int bit = 0; bit < 8; bit++)
			mirrored |= (flags[i] >> bit & 1) << (7 - bit);
		flags[i] = mirrored;
	}
	attr->precise_ip = attr->precise_ip >> 1 | (attr->precise_ip & 1) << 1;
	SWAP(attr->type);
	SWAP(attr->size);
	SWAP(attr->config);
	SWAP(attr->sample_period);
	SWAP(attr->sample_type);
	SWAP(attr->read_format);
	SWAP(attr->bp_type);
	SWAP(attr->config1);
	SWAP(attr->config2);
	SWAP(attr->branch_sample_type);
	SWAP(attr->sample_regs_user);
	SWAP(attr->sample_stack_user);
	SWAP(attr->clockid);
	SWAP(attr->sample_regs_intr);
}

struct words_left {
	uint64_t *next, *end;
};

static uint64_t skip(struct words_left *words, uint64_t count)
{
	uint64_t first = words->next < words->end ? *words->next : 0;

	words->next += MIN(count, (uint64_t)(words->end - words->next));
	return first;
}

/* @shape has a letter for each word: w for a number, p for two halves, b for bytes, k for 4+2+2. */
static void mend(struct words_left *words, const char *shape)
{
	for (; *shape && words->next < words->end; shape++, words->next++) {
		uint8_t *bytes = (uint8_t *)words->next;

		if (*shape == 'w')
			continue;
		reverse(bytes, 8);
		if (*shape != 'b')
			reverse(bytes, 4);
		if (*shape == 'p')
			reverse(bytes + 4, 4);
		if (*shape == 'k') {
			reverse(bytes + 4, 2);
			reverse(bytes + 6, 2);
		}
	}
}

static void mend_bytes(struct words_left *words, uint64_t count)
{
	for (; count && words->next < words->end; count--)
		mend(words, "b");
}

/* Raw data stays as it was written: its tracing data says in which order to read it. */
static void mend_raw(struct words_left *words)
{
	uint32_t size;
	uint64_t *first = words->next;

	if (first == words->end)
		return;
	mend(words, "b");
	reverse(first, sizeof(size));
	memcpy(&size, first, sizeof(size));
	mend_bytes(words, (size + sizeof(size) - 1) / sizeof(uint64_t));
}

static void mend_sample(struct words_left *words, const struct perf_event_attr *attr)
{
	uint64_t type = attr->sample_type, format = attr->read_format;

	skip(words, HAS(type, IDENTIFIER) + HAS(type, IP));
	mend(words, HAS(type, TID) ? "p" : "");
	skip(words, HAS(type, TIME) + HAS(type, ADDR) + HAS(type, ID) + HAS(type, STREAM_ID));
	mend(words, HAS(type, CPU) ? "p" : "");
	skip(words, HAS(type, PERIOD));
	if (HAS(type, READ)) {
		uint64_t counters = format & PERF_FORMAT_GROUP ? skip(words, 1) : 1;

		skip(words, read_format__time_words(format));
		skip(words, counters * read_format__counter_words(format));
	}
	if (HAS(type, CALLCHAIN))
		skip(words, skip(words, 1));
	if (HAS(type, RAW))
		mend_raw(words);
}

static void mend_other(struct words_left *words, const struct perf_event_header *bytes,
		       const struct perf_event_attr *attr)
{
	size_t id_words = MIN(sample_id__words(attr), record_bytes__word_count(bytes));
	struct words_left id = { words->end - id_words, words->end };
	uint64_t type = attr->sample_type;

	words->end = id.next;
	mend(&id, HAS(type, TID) ? "p" : "");
	skip(&id, HAS(type, TIME) + HAS(type, ID) + HAS(type, STREAM_ID));
	mend(&id, HAS(type, CPU) ? "p" : "");

	switch (bytes->type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		mend(words, "ppw");
		break;
	case PERF_RECORD_COMM:
		mend(words, "p");
		break;
	case PERF_RECORD_MMAP:
		mend(words, "pwww");
		break;
	case PERF_RECORD_MMAP2:
		mend(words, bytes->misc & PERF_RECORD_MISC_MMAP_BUILD_ID ? "pwwwbbbp" : "pwwwpwwp");
		break;
	case PERF_RECORD_CGROUP:
		mend(words, "w");
		break;
	case PERF_RECORD_KSYMBOL:
		mend(words, "wk");
		break;
	default:
		return;
	}
	mend_bytes(words, UINT64_MAX); /* the name */
}

void record_bytes__swap(struct perf_event_header *bytes, const struct header *header)
{
	struct words_left words = { (uint64_t *)(bytes + 1), NULL };

	words.end = words.next + record_bytes__word_count(bytes);
	for (uint64_t *word = words.next; word < words.end; word++)
		*word = bswap_64(*word);

	uint32_t event = header__event_of(header, bytes);

	if (event == NO_HANDLE)
		return;
	if (bytes->type == PERF_RECORD_SAMPLE)
		mend_sample(&words, &header->events.items[event].attr);
	else
		mend_other(&words, bytes, &header->events.items[event].attr);
}
