/*
 * Events as -e takes them, in perf's syntax. A spec is a list of these, with commas between:
 *
 *	cycles  r1a8  tsc		a generic event, a raw code, an event that some PMU names
 *	sched:sched_wak*		tracepoints
 *	cpu/event=0x3c,umask=1/		a PMU and its terms
 *	cpu-clock/period=100000/	terms on any other event
 *	cycles:upp  cpu/event=1/k	modifiers
 *	{cycles,instructions}:u		a group, which the kernel schedules as one
 */
#pragma once

#include "util/event/evlist.h"

/* Appends the events of @spec. After a failure, some of them may have been added. */
struct error *evlist__parse(struct evlist *evlist, const char *spec);

/* Adds one event as libpfm4 spells it, with its own modifiers: "INST_RETIRED:ANY_P:c=1:u". */
struct error *evlist__add_vendor_event(struct evlist *evlist, const char *name);
