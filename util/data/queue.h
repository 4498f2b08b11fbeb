/*
 * Puts records in time order. A ring's records are nearly sorted already, so the queue keeps runs
 * of neighbouring records whose times rise, and merges those. Equal times keep their order.
 *
 *	for each ring, for each record
 *		record_queue__add(queue, bytes);
 *	record_queue__end_round(queue);
 *	while ((bytes = record_queue__pop(queue)))
 *		...
 */
#pragma once

#include "util/data/header.h"

struct record_queue;

/* @header tells where records keep their times, and must outlive the queue. */
struct record_queue *record_queue__new(const struct header *header);
void record_queue__free(struct record_queue *queue);
DEFINE_AUTO(record_queue);

/* Adds a copy of a record. */
void record_queue__add(struct record_queue *queue, const struct perf_event_header *bytes);

/* The same in two steps: fill the room with a record of at most @size bytes, then commit it. */
struct perf_event_header *record_queue__reserve(struct record_queue *queue, size_t size);
void record_queue__commit(struct record_queue *queue);

/* Adds a record that stays where it is until it has been popped. */
void record_queue__add_in_place(struct record_queue *queue, const struct perf_event_header *bytes);

/* Every ring has been drained once more: releases what is as old as the previous round. */
void record_queue__end_round(struct record_queue *queue);

/* Releases the records up to @time; UINT64_MAX for all. Those without a time need no release. */
void record_queue__release(struct record_queue *queue, uint64_t time);

/* The oldest released record, valid until the next call on @queue; or NULL. */
const struct perf_event_header *record_queue__pop(struct record_queue *queue);

struct record_span {
	const uint8_t *next, *end;
};

/* The rest of the run of the record that was last popped, if all of it is due next. The caller may
 * take from its front. */
struct record_span *record_queue__ready(struct record_queue *queue);

/* While it @is_loose, samples keep their order only with other records, which is much quicker. */
void record_queue__loosen(struct record_queue *queue, bool is_loose);

struct queue_traffic {
	uint64_t popped_bytes; /* with those that are ready */
	bool last_was_in_place; /* of the records popped */
};

/* It stays up to date for as long as the queue lives. */
const struct queue_traffic *record_queue__traffic(const struct record_queue *queue);

/* The bytes of memory that waiting records hold. */
size_t record_queue__footprint(const struct record_queue *queue);

bool record_queue__is_empty(const struct record_queue *queue);

/* Whether a record that was added in place has changed. Popping then gives NULL. */
bool record_queue__is_spoilt(const struct record_queue *queue);

/* The time of the record that was added last. */
uint64_t record_queue__latest(const struct record_queue *queue);
