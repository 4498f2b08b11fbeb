#include "util/data/record.h"

#include "util/base/scanner.h"
#include "util/data/extras.h"
#include "util/data/format.h"
#include "util/data/layout.h"

enum {
	MISC_LOST_TO_BPF_FILTER = 1 << 15,
	USUAL_FIELDS = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD,
	OPTIONAL_FIELDS = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID | PERF_SAMPLE_CPU |
			  PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_AUX,
};

static inline uint64_t word_if(struct scanner *in, bool present, uint64_t otherwise)
{
	return present ? scanner__u64(in) : otherwise;
}

static inline void parse_task(struct record *record, struct scanner *in)
{
	record->pid = scanner__u32(in);
	record->tid = scanner__u32(in);
}

/* These follow one another both in a sample and in the sample id of other records. */
static inline void parse_id_and_cpu(struct record *record, struct scanner *in, uint64_t type)
{
	record->id = word_if(in, HAS(type, ID), record->id);
	word_if(in, HAS(type, STREAM_ID), 0);
	if (HAS(type, CPU)) {
		record->cpu = scanner__u32(in);
		scanner__u32(in);
	}
}

static inline const uint64_t *take_counts(struct scanner *in, uint64_t format)
{
	const uint64_t *counts = (const uint64_t *)in->next;
	uint64_t counters = word_if(in, format & PERF_FORMAT_GROUP, 1);

	scanner__take_array(in, read_format__time_words(format), sizeof(uint64_t));
	scanner__take_array(in, counters, read_format__counter_words(format) * sizeof(uint64_t));
	return counts;
}

static inline void parse_branches(struct sample *sample, struct scanner *in, uint64_t branch_type)
{
	uint64_t count = scanner__u64(in);

	sample->branch_index = word_if(in, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX, 0);
	sample->branches = scanner__take_array(in, count, sizeof(*sample->branches));
	sample->branch_count = count;
	if (branch_type & BRANCH_SAMPLE_COUNTERS)
		sample->branch_counters = scanner__take_array(in, count, sizeof(uint64_t));
}

static ALWAYS_INLINE void parse_user_state(struct sample *sample, struct scanner *in,
					   const struct perf_event_attr *attr, uint64_t type)
{
	sample->user_regs_abi = word_if(in, HAS(type, REGS_USER), 0);
	if (sample->user_regs_abi) {
		sample->user_regs_mask = attr->sample_regs_user;
		sample->user_regs = scanner__take_array(
			in, __builtin_popcountll(sample->user_regs_mask), sizeof(uint64_t));
	}
	if (HAS(type, STACK_USER)) {
		uint64_t size = scanner__u64(in);

		sample->user_stack = scanner__take(in, size);

		uint64_t valid = word_if(in, size, 0);

		sample->user_stack_size = MIN(valid, size);
	}
}

static inline const uint64_t *take_interrupt_regs(struct scanner *in, uint64_t mask)
{
	const uint64_t *abi = (const uint64_t *)in->next;

	if (!scanner__u64(in))
		return NULL;
	scanner__take_array(in, __builtin_popcountll(mask), sizeof(uint64_t));
	return abi;
}

static inline void parse_extras(struct sample *sample, struct scanner *in)
{
	uint64_t size = scanner__u64(in);
	const uint64_t *words = scanner__take(in, size);

	if (words && size >= sizeof(*words) && size <= LARGEST_EXTRAS && *words == EXTRAS_MAGIC) {
		sample->extras = words;
		sample->extra_words = size / sizeof(*words);
	}
}

/* From the weight on. The order is the kernel's, not that of the comment in its header. */
static ALWAYS_INLINE void parse_last_fields(struct sample *sample, struct scanner *in,
					    const struct perf_event_attr *attr, uint64_t type)
{
	uint64_t weight = word_if(in, HAS(type, WEIGHT_TYPE), 0);

	sample->weight = HAS(type, WEIGHT_STRUCT) ? weight & UINT32_MAX : weight;
	sample->more_weights = HAS(type, WEIGHT_STRUCT) ? weight >> 32 : 0;
	sample->data_source = word_if(in, HAS(type, DATA_SRC), 0);
	sample->transaction = word_if(in, HAS(type, TRANSACTION), 0);
	sample->interrupt_regs = HAS(type, REGS_INTR) ?
					 take_interrupt_regs(in, attr->sample_regs_intr) :
					 NULL;
	sample->physical_address = word_if(in, HAS(type, PHYS_ADDR), 0);
	sample->cgroup = word_if(in, HAS(type, CGROUP), 0);
	sample->data_page_size = word_if(in, HAS(type, DATA_PAGE_SIZE), 0);
	sample->code_page_size = word_if(in, HAS(type, CODE_PAGE_SIZE), 0);
	sample->extras = NULL;
	sample->extra_words = 0;
	if (HAS(type, AUX))
		parse_extras(sample, in);
}

static ALWAYS_INLINE void parse_sample(struct record *record, struct scanner *in,
				       const struct perf_event_attr *attr, uint64_t type)
{
	struct sample *sample = &record->sample;

	record->kind = RECORD_SAMPLE;
	record->id = word_if(in, HAS(type, IDENTIFIER), 0);
	sample->ip = word_if(in, HAS(type, IP), 0);
	sample->exact_ip = record->bytes->misc & PERF_RECORD_MISC_EXACT_IP;
	if (HAS(type, TID))
		parse_task(record, in);
	record->time = word_if(in, HAS(type, TIME), 0);
	sample->addr = word_if(in, HAS(type, ADDR), 0);
	parse_id_and_cpu(record, in, type);
	sample->period = word_if(in, HAS(type, PERIOD), attr->sample_period);
	sample->counts = HAS(type, READ) ? take_counts(in, attr->read_format) : NULL;

	uint64_t depth = word_if(in, HAS(type, CALLCHAIN), 0);

	sample->callchain = depth ? scanner__take_array(in, depth, sizeof(uint64_t)) : NULL;
	sample->callchain_length = depth;
	sample->raw = sample->user_regs = sample->branch_counters = NULL;
	sample->user_stack = NULL;
	sample->branches = NULL;
	sample->raw_size = sample->branch_count = sample->user_stack_size = 0;
	sample->user_regs_mask = sample->branch_index = 0;
	if (HAS(type, RAW)) {
		sample->raw_size = scanner__u32(in);
		sample->raw = scanner__take(in, sample->raw_size);
		scanner__take(in, MIN(-(uintptr_t)in->next % sizeof(uint64_t), in->left));
	}
	if (HAS(type, BRANCH_STACK))
		parse_branches(sample, in, attr->branch_sample_type);
	parse_user_state(sample, in, attr, type);
	parse_last_fields(sample, in, attr, type);
}

/* The sample id is at the end of @in. */
static void parse_sample_id(struct record *record, const struct scanner *in,
			    const struct perf_event_attr *attr)
{
	size_t size = sample_id__words(attr) * sizeof(uint64_t);
	struct scanner id = scanner__at(*in, in->left - size, size);
	uint64_t type = attr->sample_type;

	if (!size || id.overrun)
		return;
	if (HAS(type, TID))
		parse_task(record, &id);
	record->time = word_if(&id, HAS(type, TIME), 0);
	parse_id_and_cpu(record, &id, type);
	record->id = word_if(&id, HAS(type, IDENTIFIER), record->id);
}

static void parse_identity(struct file_identity *identity, struct scanner *in, uint16_t misc)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		const uint8_t *id = scanner__take(in, sizeof(uint32_t) + BUILD_ID_MAX_SIZE);

		if (id)
			identity->build_id = build_id__from(id + sizeof(uint32_t), id[0]);
		return;
	}
	identity->major = scanner__u32(in);
	identity->minor = scanner__u32(in);
	identity->inode = scanner__u64(in);
	identity->generation = scanner__u64(in);
}

static void parse_mapping(struct record *record, struct scanner *in)
{
	struct mapping *mapping = &record->mapping;
	uint16_t misc = record->bytes->misc;

	*mapping = (struct mapping){ .executable = !(misc & PERF_RECORD_MISC_MMAP_DATA) };
	parse_task(record, in);
	mapping->start = scanner__u64(in);
	mapping->size = scanner__u64(in);
	mapping->pgoff = scanner__u64(in);
	if (record->bytes->type == PERF_RECORD_MMAP2) {
		parse_identity(&mapping->identity, in, misc);
		mapping->protection = scanner__u32(in);
		mapping->flags = scanner__u32(in);
	}
	mapping->path = scanner__string(in);
}

static void parse_comm(struct record *record, struct scanner *in)
{
	parse_task(record, in);
	record->comm.name = scanner__string(in);
	record->comm.exec = record->bytes->misc & PERF_RECORD_MISC_COMM_EXEC;
}

static void parse_fork(struct record *record, struct scanner *in)
{
	record->pid = scanner__u32(in);
	record->fork.parent_pid = scanner__u32(in);
	record->tid = scanner__u32(in);
	record->fork.parent_tid = scanner__u32(in);
	record->fork.synthesized = record->bytes->misc & PERF_RECORD_MISC_FORK_EXEC;
}

static void parse_lost(struct record *record, struct scanner *in)
{
	record->id = word_if(in, record->bytes->type == PERF_RECORD_LOST, record->id);
	record->lost.count = scanner__u64(in);
	record->lost.switches = false;
	record->lost.tracking = record->bytes->misc & MISC_LOST_TRACKING;
	if (record->bytes->misc & MISC_LOST_TO_BPF_FILTER)
		record->kind = RECORD_OTHER;
}

static void parse_switch(struct record *record, UNUSED struct scanner *in)
{
	record->context_switch.out = record->bytes->misc & PERF_RECORD_MISC_SWITCH_OUT;
	record->context_switch.preempted = record->bytes->misc &
					   PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
}

static void parse_ksymbol(struct record *record, struct scanner *in)
{
	record->ksymbol.start = scanner__u64(in);
	record->ksymbol.size = scanner__u32(in);
	scanner__u16(in);
	record->ksymbol.removed = scanner__u16(in) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	record->ksymbol.name = scanner__string(in);
}

static void parse_cgroup(struct record *record, struct scanner *in)
{
	record->cgroup.id = scanner__u64(in);
	record->cgroup.path = scanner__string(in);
}

static const struct record_type {
	const char *name;
	enum record_kind kind;
	void (*parse)(struct record *record,
		      struct scanner *in); /* NULL if we have no use for it */
} types[] = {
	[PERF_RECORD_MMAP] = { "MMAP", RECORD_MAPPING, parse_mapping },
	[PERF_RECORD_LOST] = { "LOST", RECORD_LOST, parse_lost },
	[PERF_RECORD_COMM] = { "COMM", RECORD_COMM, parse_comm },
	[PERF_RECORD_EXIT] = { "EXIT", RECORD_EXIT, parse_fork },
	[PERF_RECORD_THROTTLE] = { .name = "THROTTLE" },
	[PERF_RECORD_UNTHROTTLE] = { .name = "UNTHROTTLE" },
	[PERF_RECORD_FORK] = { "FORK", RECORD_FORK, parse_fork },
	[PERF_RECORD_READ] = { .name = "READ" },
	[PERF_RECORD_SAMPLE] = { .name = "SAMPLE" },
	[PERF_RECORD_MMAP2] = { "MMAP2", RECORD_MAPPING, parse_mapping },
	[PERF_RECORD_AUX] = { .name = "AUX" },
	[PERF_RECORD_ITRACE_START] = { .name = "ITRACE_START" },
	[PERF_RECORD_LOST_SAMPLES] = { "LOST_SAMPLES", RECORD_LOST, parse_lost },
	[PERF_RECORD_SWITCH] = { "SWITCH", RECORD_SWITCH, parse_switch },
	[PERF_RECORD_SWITCH_CPU_WIDE] = { "SWITCH_CPU_WIDE", RECORD_SWITCH, parse_switch },
	[PERF_RECORD_NAMESPACES] = { .name = "NAMESPACES" },
	[PERF_RECORD_KSYMBOL] = { "KSYMBOL", RECORD_KSYMBOL, parse_ksymbol },
	[PERF_RECORD_BPF_EVENT] = { .name = "BPF_EVENT" },
	[PERF_RECORD_CGROUP] = { "CGROUP", RECORD_CGROUP, parse_cgroup },
	[PERF_RECORD_TEXT_POKE] = { .name = "TEXT_POKE" },
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = { .name = "AUX_OUTPUT_HW_ID" },
	[TYPE_DEFERRED_CALLCHAIN] = { .name = "CALLCHAIN_DEFERRED" },
};

const char *record__type_name(uint32_t type)
{
	static const char *const of_tools[] = {
		"ATTR",		"EVENT_TYPE",	 "TRACING_DATA", "BUILD_ID",	   "FINISHED_ROUND",
		"ID_INDEX",	"AUXTRACE_INFO", "AUXTRACE",	 "AUXTRACE_ERROR", "THREAD_MAP",
		"CPU_MAP",	"STAT_CONFIG",	 "STAT",	 "STAT_ROUND",	   "EVENT_UPDATE",
		"TIME_CONV",	"FEATURE",	 "COMPRESSED",	 "FINISHED_INIT",  "COMPRESSED2",
		"BPF_METADATA",
	};

	if (type < ARRAY_SIZE(types))
		return types[type].name;
	type -= TYPE_FIRST_OF_TOOLS;
	return type < ARRAY_SIZE(of_tools) ? of_tools[type] : NULL;
}

static bool parse_other(struct record *record, struct scanner in,
			const struct perf_event_attr *attr)
{
	uint32_t type = record->bytes->type;

	record->kind = RECORD_OTHER;
	record->id = record->time = 0;
	parse_sample_id(record, &in, attr);
	if (type < ARRAY_SIZE(types) && types[type].parse) {
		record->kind = types[type].kind;
		types[type].parse(record, &in);
	}
	return !in.overrun;
}

struct error *record__parse(struct record *record, const struct header *header,
			    const struct perf_event_header *bytes)
{
	struct scanner in = { .next = (const uint8_t *)(bytes + 1),
			      .left = bytes->size - sizeof(*bytes) };

	record->bytes = bytes;
	record->is_lasting = false;
	record->cpumode = bytes->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	record->pid = record->tid = record->cpu = RECORD_UNKNOWN;
	record->event = header__event_of(header, bytes);
	if (unlikely(record->event == NO_HANDLE))
		return error__new("a sample belongs to no event");

	const struct perf_event_attr *attr = &header->events.items[record->event].attr;
	uint64_t optional = attr->sample_type & OPTIONAL_FIELDS;

	/* In the usual case, the compiler is told enough to drop most tests of the type. */
	if (unlikely(bytes->type != PERF_RECORD_SAMPLE))
		in.overrun = !parse_other(record, in, attr);
	else if (likely(attr->sample_type == (USUAL_FIELDS | optional)))
		parse_sample(record, &in, attr, USUAL_FIELDS | optional);
	else
		parse_sample(record, &in, attr, attr->sample_type);
	if (unlikely(in.overrun))
		return error__new("a %s record is shorter than its fields",
				  record__type_name(bytes->type));
	return NULL;
}
