#include "util/record/java/jvm.h"

#include <errno.h>

enum {
	MOST_FLAGS = 4096,
	MOST_SEGMENT_BITS = 16,
	MOST_KEPT_FRAMES = 1 << 21,
	/* From this version on, a compressed number has no zero byte. */
	VERSION_WITHOUT_ZEROS = 20,
};

#define RACED "the JVM replaced that code or unloaded classes before they could be read"

uint64_t jvm__word(struct jvm *jvm, uint64_t address)
{
	uint64_t word;

	return kept_memory__read(&jvm->memory, address, &word, sizeof(word)) ? word : 0;
}

uint64_t jvm__get(struct jvm *jvm, uint64_t object, enum jvm_field field)
{
	struct jvm_member member = jvm->layout.fields[field];
	unsigned spare_bits = 64 - 8 * member.size;
	uint64_t value = 0;

	if (!member.size ||
	    !kept_memory__read(&jvm->memory, object + member.offset, &value, member.size))
		return 0;
	return member.is_signed ? (uint64_t)((int64_t)(value << spare_bits) >> spare_bits) : value;
}

static bool flag_is_set(struct jvm *jvm, const char *wanted)
{
	uint64_t flag = jvm__get(jvm, 0, JVM_FLAGS);
	uint64_t count = MIN(jvm__get(jvm, 0, JVM_FLAG_COUNT), MOST_FLAGS);
	char name[32];
	uint8_t value;

	for (; count--; flag += jvm->layout.sizes[JVM_FLAG])
		if (kept_memory__string(&jvm->memory, jvm__get(jvm, flag, JVM_FLAG_NAME), name,
					sizeof(name)) &&
		    !strcmp(name, wanted))
			return kept_memory__read(&jvm->memory, jvm__get(jvm, flag, JVM_FLAG_VALUE),
						 &value, sizeof(value)) &&
			       value;
	return false;
}

static struct jvm_heap read_heap(struct jvm *jvm, uint64_t heap)
{
	uint64_t space = heap + jvm->layout.fields[JVM_HEAP_SPACE].offset;
	uint64_t map = heap + jvm->layout.fields[JVM_HEAP_SEGMENT_MAP].offset;
	uint64_t start = jvm__get(jvm, space, JVM_SPACE_START);

	return (struct jvm_heap){
		.start = start,
		.size = jvm__get(jvm, space, JVM_SPACE_END) - start,
		.segment_map = jvm__get(jvm, map, JVM_SPACE_START),
		.segment_bits = MIN(jvm__get(jvm, heap, JVM_HEAP_SEGMENT_BITS), MOST_SEGMENT_BITS),
	};
}

/* The JVM makes these as it starts, the interpreter last, and runs no Java before that. */
static bool find_code(struct jvm *jvm)
{
	uint64_t interpreter = jvm__get(jvm, 0, JVM_INTERPRETER_CODE);
	uint64_t heaps = jvm__get(jvm, 0, JVM_CODE_HEAPS);
	uint64_t count = MIN(jvm__get(jvm, heaps, JVM_ARRAY_LENGTH), JVM_MOST_HEAPS);
	uint64_t items = jvm__get(jvm, heaps, JVM_ARRAY_DATA);

	jvm->interpreter_start = jvm__get(jvm, interpreter, JVM_QUEUE_START);
	jvm->interpreter_size = jvm__get(jvm, interpreter, JVM_QUEUE_SIZE);
	jvm->call_stub_return = jvm__get(jvm, 0, JVM_CALL_STUB_RETURN);
	for (size_t i = 0; i < count; i++)
		jvm->heaps[i] = read_heap(jvm, jvm__word(jvm, items + i * sizeof(uint64_t)));
	return jvm->interpreter_size && jvm__heap_at(jvm, jvm->interpreter_start) &&
	       jvm__heap_at(jvm, jvm->call_stub_return);
}

static void get_ready(struct jvm *jvm)
{
	if (!jvm_layout__read(&jvm->layout, &jvm->exports, &jvm->memory)) {
		jvm->state = jvm->memory.refusal ? JVM_STARTING : JVM_UNKNOWN;
		return;
	}
	if (!find_code(jvm))
		return;
	jvm->version = jvm__get(jvm, 0, JVM_VERSION);
	jvm->describes_every_instruction = flag_is_set(jvm, "DebugNonSafepoints");
	sightings__start(jvm);
	jvm->state = jvm->version >= JVM_OLDEST_VERSION && jvm->version <= JVM_NEWEST_VERSION ?
			     JVM_READY :
			     JVM_UNKNOWN;
}

bool jvm__advance(struct jvm *jvm, uint64_t time)
{
	bool is_new_round = kept_memory__advance(&jvm->memory, time);

	jvm->time = time;
	if (is_new_round && jvm->state == JVM_STARTING)
		get_ready(jvm);
	else if (is_new_round && jvm->state == JVM_READY)
		sightings__watch(jvm);
	if (jvm->frames.len > MOST_KEPT_FRAMES || jvm->sites.len > MOST_KEPT_FRAMES) {
		u64_map__deinit(&jvm->site_by_key);
		jvm->sites.len = jvm->frames.len = 0;
	}
	return jvm->state == JVM_READY;
}

const char *jvm__trouble(const struct jvm *jvm)
{
	if (jvm->state == JVM_UNKNOWN)
		return "only HotSpot 11 to 25 on x86-64 can be read; for another JVM, run it with "
		       "-XX:+PreserveFramePointer and have it write a perf map";
	if (jvm->memory.refusal == ESRCH)
		return "the JVM ended before that code could be read; record a longer run";
	if (jvm->memory.refusal)
		return "this user may not read the JVM's memory; start it from the recorder, or "
		       "record as root";
	return RACED;
}

const struct jvm_heap *jvm__heap_at(const struct jvm *jvm, uint64_t pc)
{
	array__for_each(heap, jvm->heaps)
		if (pc - heap->start < heap->size)
			return heap;
	return NULL;
}

bool jvm__recall_site(const struct jvm *jvm, uint64_t key, struct java_site *site)
{
	const uint64_t *index = u64_map__find(&jvm->site_by_key, key);

	if (index)
		*site = jvm->sites.items[*index];
	return index;
}

void jvm__keep_site(struct jvm *jvm, uint64_t key, struct java_site site)
{
	*u64_map__at(&jvm->site_by_key, key) = jvm->sites.len;
	vec__push(&jvm->sites, site);
}

struct java_site jvm__gap_site(struct jvm *jvm)
{
	struct java_site site = { .first = jvm->frames.len, .count = 1 };

	if (!jvm__recall_site(jvm, 0, &site)) {
		vec__push(&jvm->frames,
			  (struct java_frame){
				  language_table__add_gap(jvm->functions, "Java", RACED), 0 });
		jvm__keep_site(jvm, 0, site);
	}
	return site;
}

uint8_t jvm_stream__byte(struct jvm_stream *stream)
{
	uint8_t byte = 0;

	stream->failed |= !kept_memory__read(&stream->jvm->memory, stream->address++, &byte, 1);
	return byte;
}

/* Digits of base 64, least first. They overlap, as a byte of 192 or more says that one follows. */
uint32_t jvm_stream__unsigned(struct jvm_stream *stream)
{
	enum { DIGIT_BITS = 6, MOST_DIGITS = 5, CONTINUED = 192 };
	uint32_t least = stream->jvm->version >= VERSION_WITHOUT_ZEROS, sum = 0;

	for (int i = 0; i < MOST_DIGITS; i++) {
		uint32_t byte = jvm_stream__byte(stream);

		sum += (byte - least) << (DIGIT_BITS * i);
		if (byte < CONTINUED)
			break;
	}
	return sum;
}

int32_t jvm_stream__signed(struct jvm_stream *stream)
{
	uint32_t folded = jvm_stream__unsigned(stream);

	return (int32_t)(folded >> 1 ^ -(folded & 1));
}

void jvm__deinit(struct jvm *jvm)
{
	kept_memory__deinit(&jvm->memory);
	sightings__deinit(&jvm->sightings);
	u64_map__deinit(&jvm->site_by_key);
	vec__free(&jvm->sites);
	vec__free(&jvm->frames);
}
