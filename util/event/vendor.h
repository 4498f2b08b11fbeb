/* Events by their makers' names, such as INST_RETIRED:ANY_P, through libpfm4 if installed. */
#pragma once

#include <linux/perf_event.h>

#include "util/base/error.h"

/* Sets the type, the configs and the levels of @attr. Fails with ENOENT if the name is unknown. */
struct error *vendor_event__encode(const char *name, struct perf_event_attr *attr);
