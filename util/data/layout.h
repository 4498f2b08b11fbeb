/* Where a kernel record keeps its id and its time, which depends on its event's sample_type. */
#pragma once

#include "util/data/header.h"

#define HAS(sample_type, field) (!!((sample_type)&PERF_SAMPLE_##field))

static inline const uint64_t *record_bytes__words(const struct perf_event_header *bytes)
{
	return (const uint64_t *)(bytes + 1);
}

static inline size_t record_bytes__word_count(const struct perf_event_header *bytes)
{
	return bytes->size / sizeof(uint64_t) - 1;
}

/* The words after the time in the sample id, which ends each record that is not a sample. */
static inline size_t sample_id__words_after_time(uint64_t type)
{
	return HAS(type, ID) + HAS(type, STREAM_ID) + HAS(type, CPU) + HAS(type, IDENTIFIER);
}

static inline size_t sample_id__words(const struct perf_event_attr *attr)
{
	uint64_t type = attr->sample_type;

	return attr->sample_id_all ?
		       HAS(type, TID) + HAS(type, TIME) + sample_id__words_after_time(type) :
		       0;
}

/* The words that read_format gives each counter, and those that precede the counters of a group. */
static inline size_t read_format__counter_words(uint64_t format)
{
	return 1 + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);
}

static inline size_t read_format__time_words(uint64_t format)
{
	return !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
	       !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
}

/* NO_HANDLE for a sample whose id is no event's. @header has at least one event. */
uint32_t header__search_event(const struct header *header, const struct perf_event_header *bytes);

static inline uint32_t header__event_of(const struct header *header,
					const struct perf_event_header *bytes)
{
	return likely(header->events.len == 1) ? 0 : header__search_event(header, bytes);
}

/* 0 if the record has no time, or if the recording cannot be ordered because only samples do. */
static inline uint64_t header__time_of(const struct header *header,
				       const struct perf_event_header *bytes)
{
	uint32_t event = header__event_of(header, bytes);
	size_t words = record_bytes__word_count(bytes), at;

	if (unlikely(event == NO_HANDLE))
		return 0;

	const struct perf_event_attr *attr = &header->events.items[event].attr;
	uint64_t type = attr->sample_type;

	if (likely(bytes->type == PERF_RECORD_SAMPLE))
		at = HAS(type, IDENTIFIER) + HAS(type, IP) + HAS(type, TID);
	else
		at = words - 1 - sample_id__words_after_time(type);
	if (unlikely(!HAS(type, TIME) || !attr->sample_id_all || at >= words))
		return 0;
	return record_bytes__words(bytes)[at] == UINT64_MAX ? 0 : record_bytes__words(bytes)[at];
}
