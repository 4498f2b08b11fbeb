/*
 * Attaching takes time, and a thread that starts meanwhile inherits the events only if its parent
 * already has them. There is no asking the kernel which did, so each such latecomer gets events of
 * its own. Those that then have two of each report everything twice, and one is dropped here.
 */
#pragma once

#include "util/base/hash.h"
#include "util/data/record.h"
#include "util/record/target.h"

/* A zeroed one is empty. */
struct latecomers {
	struct u64_map cpu_by_id; /* of the descriptors of events that were opened on any */
	struct u64_map
		by_tid; /* each a struct u64_map *: the id that is kept for an event on a CPU */
};

/* Opens @evlist on @target, and then on the threads that have started since, until none has. */
struct error *latecomers__open(struct latecomers *latecomers, struct evlist *evlist,
			       const struct target *target, enum target_purpose purpose,
			       struct feedback *feedback);

/* Follows any record. Maps, names and forks do no harm twice, so they are never called repeats. */
bool latecomers__is_repeat(struct latecomers *latecomers, const struct record *record);

void latecomers__deinit(struct latecomers *latecomers);
