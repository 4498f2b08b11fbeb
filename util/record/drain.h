/* A thread that does nothing but empty the rings, so that they never wait for unwinding. */
#pragma once

#include "util/record/map-watcher.h"
#include "util/record/rings.h"

/* What one or more passes over all the rings gave: a round, in the sense of the record queue. */
struct ring_batch {
	struct u64_vec words; /* records, end to end; stack copies hold only their valid bytes */
	struct u32_vec starts; /* of each in @words */
	uint64_t dropped; /* samples left out, because too many batches were waiting */
	uint64_t time; /* when its last pass began */
	struct ring_batch *next;
};

struct drain;

/* @header describes the events that write to @rings. All must outlive the drain. */
struct error *drain__start(struct rings *rings, const struct header *header,
			   struct map_watcher *map_watcher, struct drain **result);

/* Ends the thread after a last pass. Batches can still be taken. */
void drain__stop(struct drain *drain);
void drain__free(struct drain *drain);
DEFINE_AUTO(drain);

/* Polls as readable while a batch waits. One comes at least every 50 ms, even if it is empty. */
int drain__fd(const struct drain *drain);

/* The oldest waiting batch, or NULL. */
struct ring_batch *drain__take(struct drain *drain);

/* Gives a batch back. Accepts NULL. */
void drain__recycle(struct drain *drain, struct ring_batch *batch);
