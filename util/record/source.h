/* The open events of a recording, and their records as the kernel wrote them, in time order. */
#pragma once

#include "util/record/drain.h"

struct source;

struct source_totals {
	uint64_t lost_samples;
	/* If not, they were never taken: a clock's ticks that come too late count as lost. */
	bool lacked_room;
	uint64_t lost_tracking; /* records of maps, names, forks and exits */
	uint64_t throttles; /* times that the kernel paused an event for firing too often */
};

/* Opens the events of @sampling, disabled. It and @target must outlive the source. */
struct error *source__new(struct sampling *sampling, const struct target *target,
			  struct feedback *feedback, struct source **result);
void source__free(struct source *source);
DEFINE_AUTO(source);

/* Starts to follow maps, names, forks and exits. @listener mostly hears of a map early. */
struct error *source__start(struct source *source, mapping_listener *listener, void *context);

/* Starts the samples, unless they wait for the command's exec. */
void source__enable(struct source *source);

/* Stops the samples of the user's events until source__enable(). */
void source__pause(struct source *source);

/* Stops the events. source__next() then gives all that is left. */
void source__stop(struct source *source);

/* Polls as readable while a batch waits. */
int source__fd(const struct source *source);

/*
 * The next @records, for the caller to use and change until the next call. Returns how many, or 0
 * at the end of a batch. A sample's event is as the sampling numbers it. Each loss is in one
 * RECORD_LOST.
 */
size_t source__next(struct source *source, struct record **records);

/* The time up to which records have been given. */
uint64_t source__time(const struct source *source);

const struct source_totals *source__totals(const struct source *source);
