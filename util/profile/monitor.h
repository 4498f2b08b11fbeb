/*
 * A running target's recent samples, as a series of profiles. Memory stays bounded: old samples
 * decay, and the tables of threads and binaries are renewed once enough has come and gone.
 */
#pragma once

#include "util/profile/intake.h"
#include "util/record/loop.h"

struct monitor_options {
	struct sampler_options sampler;
	struct srcline_config srclines;
	struct selection selection;
	int detail; /* enum profile_detail */
};

struct monitor;

/* Starts sampling. All arguments must outlive the monitor. */
struct error *monitor__new(struct monitor_options *options, const struct target *target,
			   struct feedback *feedback, struct monitor **monitor);
void monitor__free(struct monitor *monitor);
DEFINE_AUTO(monitor);

/* Makes @loop feed the monitor. */
void monitor__connect(struct monitor *monitor, struct sampling_loop *loop);

/* Gives the profile so far to the caller, and goes on with the share @kept of its samples. */
struct profile *monitor__take(struct monitor *monitor, double kept);

/*
 * Reads the JITs' symbols afresh, and finds by its time which function each new sample was in.
 * Profiles that were taken may afterwards only be freed.
 */
void monitor__follow_jits(struct monitor *monitor);

/* How much the tables have grown since the last renewal. At 1, monitor__renew() is due. */
double monitor__growth(const struct monitor *monitor);

/* Starts again from nothing. Profiles that were taken may afterwards only be freed. */
struct error *monitor__renew(struct monitor *monitor);
