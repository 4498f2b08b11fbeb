/* The inverse of record.c: a struct record as the kernel would have written it. */
#include <sys/mman.h>

#include "util/data/format.h"
#include "util/data/layout.h"

enum {
	LARGEST_RECORD = UINT16_MAX / sizeof(uint64_t) * sizeof(uint64_t),
	/* More than any run of fixed fields that can follow a field of variable size. */
	RESERVE = 1280,
};

struct composer {
	const struct record *record;
	const struct perf_event_attr *attr;
	uint64_t id;
	union record_buffer *buffer;
	size_t size;
	size_t extras_size; /* they come last, and are never cut */
};

static void put(struct composer *out, const void *bytes, size_t size)
{
	if (size)
		memcpy((uint8_t *)out->buffer + out->size, bytes, size);
	out->size += size;
}

static void put_zeros(struct composer *out, size_t size)
{
	memset((uint8_t *)out->buffer + out->size, 0, size);
	out->size += size;
}

static void put_word(struct composer *out, uint64_t word)
{
	put(out, &word, sizeof(word));
}

static void put_word_if(struct composer *out, bool wanted, uint64_t word)
{
	if (wanted)
		put_word(out, word);
}

static void put_pair(struct composer *out, uint32_t first, uint32_t second)
{
	put(out, (uint32_t[]){ first, second }, sizeof(uint64_t));
}

static void align(struct composer *out)
{
	put_zeros(out, -out->size % sizeof(uint64_t));
}

/* What a field of variable size may take, if @later bytes of others are still to come. */
static size_t room(const struct composer *out, size_t later)
{
	size_t taken = out->size + later + out->extras_size + RESERVE;

	return taken < LARGEST_RECORD ? LARGEST_RECORD - taken : 0;
}

static void put_string(struct composer *out, const char *text)
{
	put(out, text, strnlen(text, room(out, 0)));
	put_zeros(out, 1);
	align(out);
}

static void put_id_and_cpu(struct composer *out)
{
	uint64_t type = out->attr->sample_type;

	put_word_if(out, HAS(type, ID), out->id);
	put_word_if(out, HAS(type, STREAM_ID), out->id);
	if (HAS(type, CPU))
		put_pair(out, out->record->cpu, 0);
}

/* Zeros stand for @words that are NULL. */
static void put_words(struct composer *out, const void *words, size_t count)
{
	if (words)
		put(out, words, count * sizeof(uint64_t));
	else
		put_zeros(out, count * sizeof(uint64_t));
}

static void put_counts(struct composer *out, const uint64_t *counts)
{
	uint64_t format = out->attr->read_format;
	bool is_group = format & PERF_FORMAT_GROUP;
	size_t counters = !is_group ? 1 : counts ? counts[0] : 0;
	size_t words = is_group + read_format__time_words(format) +
		       counters * read_format__counter_words(format);

	put_words(out, counts, words);
}

static size_t branch_size(const struct perf_event_attr *attr)
{
	return sizeof(struct perf_branch_entry) +
	       (attr->branch_sample_type & BRANCH_SAMPLE_COUNTERS ? sizeof(uint64_t) : 0);
}

static void put_callchain(struct composer *out, const struct sample *sample)
{
	uint64_t type = out->attr->sample_type;
	size_t later = HAS(type, RAW) * (size_t)sample->raw_size +
		       HAS(type, BRANCH_STACK) * branch_size(out->attr) * sample->branch_count;
	size_t kept = MIN(sample->callchain_length, room(out, later) / sizeof(uint64_t));
	bool cut = kept < sample->callchain_length;

	put_word(out, kept + cut);
	put(out, sample->callchain, kept * sizeof(uint64_t));
	put_word_if(out, cut, CALLCHAIN_TRUNCATED);
}

static void put_raw(struct composer *out, const struct sample *sample)
{
	size_t size = MIN(sample->raw_size, room(out, 0));
	uint32_t padded = roundup(sizeof(padded) + size, sizeof(uint64_t)) - sizeof(padded);

	put(out, &padded, sizeof(padded));
	put(out, sample->raw, size);
	align(out);
}

static void put_branches(struct composer *out, const struct sample *sample)
{
	uint64_t type = out->attr->branch_sample_type;
	size_t count = MIN(sample->branch_count, room(out, 0) / branch_size(out->attr));

	put_word(out, count);
	put_word_if(out, type & PERF_SAMPLE_BRANCH_HW_INDEX, sample->branch_index);
	put(out, sample->branches, count * sizeof(*sample->branches));
	if (type & BRANCH_SAMPLE_COUNTERS)
		put_words(out, sample->branch_counters, count);
}

static void put_user_state(struct composer *out, const struct sample *sample)
{
	uint64_t type = out->attr->sample_type;
	bool has_registers = sample->user_regs_abi &&
			     sample->user_regs_mask == out->attr->sample_regs_user;

	put_word_if(out, HAS(type, REGS_USER), has_registers ? sample->user_regs_abi : 0);
	if (HAS(type, REGS_USER) && has_registers)
		put(out, sample->user_regs,
		    __builtin_popcountll(sample->user_regs_mask) * sizeof(uint64_t));
	if (!HAS(type, STACK_USER))
		return;

	size_t valid = MIN(sample->user_stack_size, room(out, 0));

	put_word(out, roundup(valid, sizeof(uint64_t)));
	put(out, sample->user_stack, valid);
	align(out);
	put_word_if(out, valid, valid);
}

static void put_last_fields(struct composer *out, const struct sample *sample)
{
	uint64_t type = out->attr->sample_type;
	uint64_t registers = sample->interrupt_regs ? out->attr->sample_regs_intr : 0;

	put_word_if(out, HAS(type, WEIGHT_TYPE),
		    sample->weight | (uint64_t)sample->more_weights << 32);
	put_word_if(out, HAS(type, DATA_SRC), sample->data_source);
	put_word_if(out, HAS(type, TRANSACTION), sample->transaction);
	if (HAS(type, REGS_INTR))
		put_words(out, sample->interrupt_regs, 1 + __builtin_popcountll(registers));
	put_word_if(out, HAS(type, PHYS_ADDR), sample->physical_address);
	put_word_if(out, HAS(type, CGROUP), sample->cgroup);
	put_word_if(out, HAS(type, DATA_PAGE_SIZE), sample->data_page_size);
	put_word_if(out, HAS(type, CODE_PAGE_SIZE), sample->code_page_size);
	put_word_if(out, HAS(type, AUX), out->extras_size);
	put(out, sample->extras, out->extras_size);
}

static void compose_sample(struct composer *out)
{
	const struct record *record = out->record;
	const struct sample *sample = &record->sample;
	uint64_t type = out->attr->sample_type;

	out->buffer->header.type = PERF_RECORD_SAMPLE;
	out->buffer->header.misc |= sample->exact_ip ? PERF_RECORD_MISC_EXACT_IP : 0;
	out->extras_size = HAS(type, AUX) ? sample->extra_words * sizeof(uint64_t) : 0;
	put_word_if(out, HAS(type, IDENTIFIER), out->id);
	put_word_if(out, HAS(type, IP), sample->ip);
	if (HAS(type, TID))
		put_pair(out, record->pid, record->tid);
	put_word_if(out, HAS(type, TIME), record->time);
	put_word_if(out, HAS(type, ADDR), sample->addr);
	put_id_and_cpu(out);
	put_word_if(out, HAS(type, PERIOD), sample->period);
	if (HAS(type, READ))
		put_counts(out, sample->counts);
	if (HAS(type, CALLCHAIN))
		put_callchain(out, sample);
	if (HAS(type, RAW))
		put_raw(out, sample);
	if (HAS(type, BRANCH_STACK))
		put_branches(out, sample);
	put_user_state(out, sample);
	put_last_fields(out, sample);
}

static void begin(struct composer *out, uint32_t type, uint16_t misc)
{
	out->buffer->header.type = type;
	out->buffer->header.misc |= misc;
}

static void compose_mapping(struct composer *out)
{
	const struct mapping *mapping = &out->record->mapping;
	const struct file_identity *identity = &mapping->identity;

	begin(out, PERF_RECORD_MMAP2,
	      (mapping->executable ? 0 : PERF_RECORD_MISC_MMAP_DATA) |
		      (identity->build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));
	put_pair(out, out->record->pid, out->record->tid);
	put_word(out, mapping->start);
	put_word(out, mapping->size);
	put_word(out, mapping->pgoff);
	if (identity->build_id.size) {
		put(out, (uint8_t[sizeof(uint32_t)]){ identity->build_id.size }, sizeof(uint32_t));
		put(out, identity->build_id.bytes, BUILD_ID_MAX_SIZE);
	} else {
		put_pair(out, identity->major, identity->minor);
		put_word(out, identity->inode);
		put_word(out, identity->generation);
	}
	put_pair(out, mapping->protection ?: PROT_READ | (mapping->executable ? PROT_EXEC : 0),
		 mapping->flags ?: MAP_PRIVATE);
	put_string(out, mapping->path);
}

static void compose_comm(struct composer *out)
{
	const struct record *record = out->record;

	begin(out, PERF_RECORD_COMM, record->comm.exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
	put_pair(out, record->pid, record->tid);
	put_string(out, record->comm.name);
}

static void compose_fork(struct composer *out)
{
	const struct record *record = out->record;

	begin(out, record->kind == RECORD_FORK ? PERF_RECORD_FORK : PERF_RECORD_EXIT,
	      record->fork.synthesized ? PERF_RECORD_MISC_FORK_EXEC : 0);
	put_pair(out, record->pid, record->fork.parent_pid);
	put_pair(out, record->tid, record->fork.parent_tid);
	put_word(out, record->time);
}

static void compose_lost(struct composer *out)
{
	begin(out, PERF_RECORD_LOST, out->record->lost.tracking ? MISC_LOST_TRACKING : 0);
	put_word(out, out->id);
	put_word(out, out->record->lost.count);
}

static void compose_switch(struct composer *out)
{
	const struct record *record = out->record;

	begin(out, PERF_RECORD_SWITCH,
	      (record->context_switch.out ? PERF_RECORD_MISC_SWITCH_OUT : 0) |
		      (record->context_switch.preempted ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0));
}

static void compose_ksymbol(struct composer *out)
{
	const struct record *record = out->record;
	uint32_t size = record->ksymbol.size;
	uint16_t type_and_flags[] = {
		PERF_RECORD_KSYMBOL_TYPE_BPF,
		record->ksymbol.removed ? PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER : 0,
	};

	begin(out, PERF_RECORD_KSYMBOL, 0);
	put_word(out, record->ksymbol.start);
	put(out, &size, sizeof(size));
	put(out, type_and_flags, sizeof(type_and_flags));
	put_string(out, record->ksymbol.name);
}

static void compose_cgroup(struct composer *out)
{
	begin(out, PERF_RECORD_CGROUP, 0);
	put_word(out, out->record->cgroup.id);
	put_string(out, out->record->cgroup.path);
}

static void put_sample_id(struct composer *out)
{
	uint64_t type = out->attr->sample_type;

	if (HAS(type, TID))
		put_pair(out, out->record->pid, out->record->tid);
	put_word_if(out, HAS(type, TIME), out->record->time);
	put_id_and_cpu(out);
	put_word_if(out, HAS(type, IDENTIFIER), out->id);
}

void record__compose(const struct record *record, const struct header *header,
		     union record_buffer *buffer)
{
	static void (*const composers[])(struct composer * out) = {
		[RECORD_SAMPLE] = compose_sample, [RECORD_MAPPING] = compose_mapping,
		[RECORD_COMM] = compose_comm,	  [RECORD_FORK] = compose_fork,
		[RECORD_EXIT] = compose_fork,	  [RECORD_LOST] = compose_lost,
		[RECORD_SWITCH] = compose_switch, [RECORD_KSYMBOL] = compose_ksymbol,
		[RECORD_CGROUP] = compose_cgroup,
	};
	const struct recorded_event *event = &header->events.items[record->event];
	uint64_t first_id = event->ids.len ? event->ids.items[0] : 0;
	struct composer out = { record, &event->attr, record->id ?: first_id, buffer,
				.size = sizeof(buffer->header) };

	buffer->header.misc = record->cpumode;
	composers[record->kind](&out);
	if (record->kind != RECORD_SAMPLE && event->attr.sample_id_all)
		put_sample_id(&out);
	buffer->header.size = out.size;
}
