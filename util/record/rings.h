/* Each CPU's rings, as large as the limits on locked memory allow. A zeroed set is empty. */
#pragma once

#include "util/event/ring.h"
#include "util/record/sampling.h"

struct ring_list VEC_MEMBERS(struct ring);

struct rings {
	struct ring_list samples; /* wake the reader when a part is full */
	struct ring_list tracking; /* wake it at once, and samples cannot crowd them */
	/* For context switches, so that times stay exact while samples are lost. May be empty. */
	struct ring_list switches;
};

struct error *rings__open(struct rings *rings, const struct sampling *sampling,
			  const struct target *target);
void rings__deinit(struct rings *rings);

/* Sends the records of @evlist's open events to their CPUs' rings. */
struct error *ring_list__attach(const struct ring_list *list, const struct evlist *evlist);
