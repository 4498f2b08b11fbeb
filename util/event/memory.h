/* The events that sample loads and stores, which each kind of CPU names in its own way. */
#pragma once

#include "util/base/error.h"
#include "util/base/strbuf.h"

struct memory_request {
	bool loads, stores;
	/* Only loads that take this many cycles are sampled, if the CPU can choose. */
	unsigned int least_latency;
};

/* Appends them as -e takes them. @pmu_directory is NULL for the kernel's own. */
struct error *memory_events__spell(const struct memory_request *request, const char *pmu_directory,
				   struct strbuf *spec);
