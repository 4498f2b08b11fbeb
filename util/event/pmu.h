/* The performance monitoring units that sysfs describes, with their terms and named events. */
#pragma once

#include "util/base/parse.h"
#include "util/event/evlist.h"

/* In all of these, @directory is NULL for the kernel's own. Names come sorted. */
void pmu__list(const char *directory, struct words *names);
void pmu__list_events(const char *directory, const char *pmu, struct words *names);

/* Whether @pmu has the counters of the CPU's cores, or of one kind of them. */
bool pmu__is_of_cores(const char *directory, const char *pmu);

/* Gives @evsel the type and the CPUs of @pmu. */
struct error *pmu__configure(const char *directory, const char *pmu, struct evsel *evsel);

/* Applies one of @pmu's terms, such as umask=0x1, or one of its named events. */
struct error *pmu__apply_term(const char *directory, const char *pmu, const char *term,
			      uint64_t value, struct evsel *evsel);
