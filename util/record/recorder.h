/* Samples a target into perf.data, or into a series of such files. */
#pragma once

#include "util/data/writer.h"
#include "util/record/sampler.h"

/* When to go on in a new file. Zeroed means never. */
struct rotation {
	uint64_t interval; /* in nanoseconds */
	uint64_t size;
	bool on_signal; /* SIGUSR2 */
	unsigned int most_files; /* older ones are removed; 0 keeps all */
};

struct recorder_options {
	struct target_options target;
	struct sampler_options sampler;
	struct writer_options output;
	struct rotation rotation;
	unsigned int delay_ms;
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
};

/* Records to the end. @status is the one for us to exit with, if there is no error. */
struct error *recorder__run(struct recorder_options *options,
			    const struct recorder_listener *listener, struct sampler_totals *totals,
			    int *status);
