/* The records of a recording or a ring, decoded. Pointers lead into the record's own bytes. */
#pragma once

#include <linux/perf_event.h>

#include "util/base/build-id.h"
#include "util/base/error.h"

/* Ends a call chain whose unwinding could not be finished. perf shows it as an address. */
#define CALLCHAIN_TRUNCATED UINT64_C(1)

/* Our mark on a PERF_RECORD_LOST, in a bit that the kernel uses only on other records. */
#define MISC_LOST_TRACKING PERF_RECORD_MISC_MMAP_DATA

/* A pid, tid or cpu that the record does not give. */
#define RECORD_UNKNOWN UINT32_MAX

enum record_kind {
	RECORD_SAMPLE,
	RECORD_MAPPING, /* MMAP and MMAP2 */
	RECORD_COMM,
	RECORD_FORK,
	RECORD_EXIT,
	RECORD_LOST, /* LOST and LOST_SAMPLES */
	RECORD_SWITCH, /* SWITCH and SWITCH_CPU_WIDE */
	RECORD_KSYMBOL,
	RECORD_CGROUP,
	RECORD_OTHER,
	/* Passes only between stages of recording: the thread has been made runnable. */
	RECORD_WAKING,
};

struct sample {
	uint64_t ip;
	uint64_t period; /* the event's fixed period, if samples carry none */
	uint64_t addr;
	uint64_t weight;
	uint32_t more_weights; /* the upper half of PERF_SAMPLE_WEIGHT_STRUCT */
	bool exact_ip;

	/*
	 * Innermost first, with PERF_CONTEXT_* markers. The first address after a marker is exact;
	 * the others are return addresses, which lie one byte past the code that they stand for.
	 */
	const uint64_t *callchain;
	uint32_t callchain_length;

	uint32_t user_regs_abi; /* PERF_SAMPLE_REGS_ABI_*; NONE if there are no registers */
	uint64_t user_regs_mask;
	const uint64_t *user_regs; /* one for each bit of the mask */
	const uint8_t *user_stack;
	uint32_t user_stack_size; /* the valid bytes only */

	uint32_t raw_size;
	const void *raw;

	const uint64_t *counts; /* laid out by the event's read_format; or NULL */
	const struct perf_branch_entry *branches; /* latest first */
	const uint64_t *branch_counters; /* one for each branch; or NULL */
	uint64_t branch_index; /* the hardware's, of the latest */
	uint32_t branch_count;

	uint32_t extra_words;
	const uint64_t *extras; /* see extras.h */

	const uint64_t *interrupt_regs; /* the ABI, then those of sample_regs_intr; or NULL */
	uint64_t data_source, transaction, physical_address, cgroup;
	uint64_t data_page_size, code_page_size;
};

/* What tells a file from a later one at the same path. Unknown parts are 0. */
struct file_identity {
	struct build_id build_id;
	uint32_t major, minor;
	uint64_t inode, generation;
};

struct mapping {
	uint64_t start, size, pgoff;
	const char *path;
	struct file_identity identity;
	bool executable;
	uint32_t protection, flags; /* PROT_* and MAP_*; 0 if the record does not say */
};

struct record {
	enum record_kind kind;
	uint8_t cpumode; /* PERF_RECORD_MISC_KERNEL and so on */
	uint32_t event; /* index in the header's events; 0 if the record does not say */
	uint32_t pid, tid, cpu; /* the task that the record is about */
	uint64_t id; /* of the event's descriptor; 0 if the record does not say */
	uint64_t time; /* 0 if the record has none */
	const struct perf_event_header *bytes; /* the whole record, in our byte order */
	bool is_lasting; /* what it points to stays valid for as long as its reader */
	union {
		struct sample sample;
		struct mapping mapping;
		struct {
			const char *name;
			bool exec;
		} comm;
		struct {
			uint32_t parent_pid, parent_tid;
			bool synthesized; /* the task was already running: it inherits no maps */
		} fork;
		struct {
			uint64_t count;
			bool tracking; /* not samples, but records of maps and threads */
			/* Context switches may be among them; known only to the recorder. */
			bool switches;
		} lost;
		struct {
			bool out, preempted;
		} context_switch;
		struct {
			uint64_t start, size;
			const char *name;
			bool removed;
		} ksymbol;
		struct {
			uint64_t id;
			const char *path;
		} cgroup;
		const struct waker *waker; /* of a RECORD_WAKING */
	};
};

struct header;

/* Decodes one kernel record, whose size field the caller has checked against its buffer. */
struct error *record__parse(struct record *record, const struct header *header,
			    const struct perf_event_header *bytes);

/* Room for any record. */
union record_buffer {
	struct perf_event_header header;
	uint64_t words[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

/*
 * The inverse of record__parse(), for all kinds but RECORD_OTHER: lays @record out as its event
 * in @header asks, sample-id trailer included. So a sample that was parsed with a stack copy can
 * be composed with a call chain in its place, and a stack copy shrinks to its valid bytes. An id
 * of 0 stands for the event's first. @record->bytes is not used. A call chain that does not fit is
 * cut and marked; a name that does not fit is cut.
 */
void record__compose(const struct record *record, const struct header *header,
		     union record_buffer *buffer);

/* "SAMPLE", "MMAP2" and so on; NULL for a type that we do not know. */
const char *record__type_name(uint32_t type);

/* Where in @user_regs the register with @bit of @user_regs_mask is. */
static inline size_t sample__user_reg_index(const struct sample *sample, uint64_t bit)
{
	return __builtin_popcountll(sample->user_regs_mask & (bit - 1));
}
