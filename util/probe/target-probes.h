/*
 * The probes that a command's options imply: those of its spans, and of markers among its events.
 */
#pragma once

#include "util/probe/span.h"

/* A zeroed one is empty. */
struct target_probes {
	struct string_vec spans; /* as --span takes them */
	struct temporary_probes temporary;
};

/*
 * Sets the probes, gives the markers among @events their tracepoints, and appends a definition for
 * each span to @definitions, which may be NULL if there are none.
 */
struct error *target_probes__set(struct target_probes *probes, const struct target_options *target,
				 struct evlist *events, struct span_definitions *definitions,
				 struct feedback *feedback);

/* Removes them. Close their events first. */
void target_probes__deinit(struct target_probes *probes);
