/*
 * Most of a recording is long runs of samples from one thread, with only the simplest fields. Each
 * field is then at a known word, and is read many times faster than record__parse() could.
 */
#pragma once

#include "util/data/format.h"
#include "util/data/layout.h"
#include "util/data/queue.h"

/* The index of each field's word. A field that an event lacks has that of the task. */
struct plain_layout {
	bool is_plain; /* otherwise the rest means nothing */
	uint8_t id, ip, task, time, period, chain_length;
	uint8_t words; /* in a sample with an empty chain */
	uint64_t fixed_period; /* if samples carry none */
};

static inline struct plain_layout plain_layout__of(const struct perf_event_attr *attr)
{
	const uint64_t needed = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	const uint64_t allowed = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID | PERF_SAMPLE_CPU |
				 PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_AUX;
	uint64_t type = attr->sample_type;
	uint8_t ip = HAS(type, IDENTIFIER), task = ip + 1, time = ip + 2;
	uint8_t period = time + 1 + HAS(type, ID) + HAS(type, CPU);
	uint8_t chain_length = period + HAS(type, PERIOD);

	return (struct plain_layout){
		.is_plain = (type & ~allowed) == needed,
		.id = HAS(type, IDENTIFIER) ? 0 :
		      HAS(type, ID)	    ? time + 1 :
					      task,
		.ip = ip,
		.task = task,
		.time = time,
		.period = HAS(type, PERIOD) ? period : task,
		.chain_length = HAS(type, CALLCHAIN) ? chain_length : task,
		.words = chain_length + HAS(type, CALLCHAIN) + HAS(type, AUX),
		.fixed_period = attr->sample_period,
	};
}

struct plain_sample {
	uint64_t ip, time, period;
	const uint64_t *chain;
	uint32_t chain_length;
	uint8_t cpumode;
};

/*
 * Reads the first record of @span, if it is a whole sample with no extras, and has the event and
 * the thread of @model. Returns its size, or else 0.
 */
static ALWAYS_INLINE size_t plain_sample__read(struct plain_sample *sample, struct record_span span,
					       const struct plain_layout *layout,
					       const struct perf_event_header *model)
{
	const struct perf_event_header *bytes = (const void *)span.next;
	size_t left = span.end - span.next, least = (1 + layout->words) * sizeof(uint64_t);

	if (left < least || bytes->type != PERF_RECORD_SAMPLE)
		return 0;

	const uint64_t *words = record_bytes__words(bytes), *wanted = record_bytes__words(model);
	uint64_t length = layout->chain_length != layout->task ? words[layout->chain_length] : 0;
	size_t size = least + length * sizeof(uint64_t);

	if (length > UINT16_MAX || size != bytes->size || size > left ||
	    words[layout->task] != wanted[layout->task] || words[layout->id] != wanted[layout->id])
		return 0;
	*sample = (struct plain_sample){
		words[layout->ip],
		words[layout->time],
		layout->period != layout->task ? words[layout->period] : layout->fixed_period,
		&words[layout->chain_length + 1],
		length,
		bytes->misc & PERF_RECORD_MISC_CPUMODE_MASK,
	};
	return length >= 2 && sample->chain[length - 2] == CONTEXT_USER_DEFERRED ? 0 : size;
}
