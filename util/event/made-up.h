/*
 * Events that the kernel does not have: the recorder makes up their samples from other records.
 * Each is a software event with a config that no kernel accepts, so a recording's attr says which
 * one it is, whatever its name.
 */
#pragma once

#include <linux/perf_event.h>

#include "util/base/compiler.h"

/* Recordings hold these numbers, so new ones go last. */
enum made_up_event {
	NOT_MADE_UP,
	MADE_UP_OFF_CPU, /* nanoseconds for which a thread was blocked */
	MADE_UP_RUNQUEUE, /* nanoseconds for which it was ready, and waited for a CPU */
	MADE_UP_WALL, /* nanoseconds in any state; never stored, as it is the sum of three others */
	MADE_UP_SPAN, /* nanoseconds between two events; see util/record/span-definition.h */
	MADE_UP_ON_CPU, /* nanoseconds for which a thread ran */
	MADE_UP_HEAP_ALLOCATED, /* bytes; see util/record/heap.c */
	MADE_UP_HEAP_FREED, /* has no weight, and only serves to work out the next two */
	MADE_UP_HEAP_PEAK, /* never stored */
	MADE_UP_HEAP_LEAKED, /* never stored */
	MADE_UP_EVENT_COUNT
};

/* In the config1 of MADE_UP_OFF_CPU: a wait ends only when its thread runs again. */
enum { OFF_CPU_LACKS_WAKINGS = 1 };

/* Such as "offcpu-time". */
const char *made_up_event__name(enum made_up_event event);

/* The config of its attr, whose type is PERF_TYPE_SOFTWARE. */
uint64_t made_up_event__config(enum made_up_event event);

/*
 * Which one a recording's event is. @name matters only for the time blocked as perf and our first
 * release record it, under the attr of the kernel's event that they derive it from.
 */
enum made_up_event event_attr__made_up(const struct perf_event_attr *attr, const char *name);
