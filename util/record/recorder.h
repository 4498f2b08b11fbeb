/* Samples a target into perf.data, into a series of such files, or into memory until asked. */
#pragma once

#include "util/record/sampler.h"
#include "util/record/window.h"

/* When to go on in a new file. Zeroed means never. */
struct rotation {
	uint64_t interval; /* in nanoseconds */
	uint64_t size;
	bool on_signal; /* SIGUSR2 */
	struct u32_vec on_events; /* at a sample of any of these */
	unsigned int most_files; /* older ones are removed; 0 keeps all */
	bool keeps_none; /* each is removed once the listener has had it */
};

static inline bool rotation__is_wanted(const struct rotation *rotation)
{
	return rotation->interval || rotation->size || rotation->on_signal ||
	       rotation->on_events.len;
}

struct recorder_options {
	struct target_options target;
	struct sampler_options sampler;
	struct writer_options output;
	struct rotation rotation;
	bool dates_name; /* even of a file that is the only one */
	struct window_limits window; /* with a size, a file holds only this much of the past */
	uint64_t most_bytes; /* in all files; 0 for no limit */
	struct u64_vec switches; /* as in struct sampling_loop */
	const char *control; /* as control__open() takes it; or NULL */
};

struct finished_file {
	const char *path;
	uint64_t samples;
	uint64_t size, uncompressed_size;
};

/* Any member may be NULL. */
struct recorder_listener {
	struct feedback *feedback;
	void (*started)(const struct recorder_options *options);
	void (*wrote)(const struct recorder_options *options, const struct finished_file *file);
	/* Has each file after wrote(), while all that it needs is still in the cache. */
	void (*consume)(void *consumer, const char *path);
	void *consumer;
};

/* Records to the end. @status is the one for us to exit with, if there is no error. */
struct error *recorder__run(struct recorder_options *options,
			    const struct recorder_listener *listener, struct sampler_totals *totals,
			    int *status);
