/*
 * Samples a target, and yields what a recording of it would hold: first records that describe the
 * kernel and the running processes, then what the stages make of the kernel's, in time order.
 * loop.h drives it. A thread of the sampler's own empties the rings, so the caller may be slow now
 * and then.
 */
#pragma once

#include "util/record/capture.h"
#include "util/record/source.h"

struct sampler_options {
	struct sampling sampling;
	struct symbol_config symbols;
	char *const *command_line; /* ours, for the header */
	enum caching caching;
	bool renewable; /* allows sampler__renew() */
};

struct sampler_totals {
	uint64_t samples;
	uint64_t truncated_stacks;
	struct source_totals source;
};

struct sampler;

/* Opens the events. All arguments must outlive the sampler. */
struct error *sampler__new(struct sampler_options *options, const struct target *target,
			   struct feedback *feedback, struct sampler **result);
void sampler__free(struct sampler *sampler);
DEFINE_AUTO(sampler);

struct error *sampler__start(struct sampler *sampler);

/* Ends the delay of sampling.delayed, or a pause. Maps and names are followed during both. */
void sampler__enable(struct sampler *sampler);
void sampler__pause(struct sampler *sampler);

/* The time up to which records have been given. It lags by a batch or two. */
uint64_t sampler__time(const struct sampler *sampler);

/* Polls as readable when sampler__read() is worth calling: ten times a second or more. */
int sampler__fd(const struct sampler *sampler);

/* Where records go. The machine has followed each; it lasts for the call, and has no @bytes. */
struct record_sink {
	struct error *(*take)(void *context, const struct record *record);
	void *context;
};

/* Gives one batch to @sink, even if more has arrived since, or until it fails. Never blocks. */
struct error *sampler__read(struct sampler *sampler, struct record_sink sink);

/* Gives what the stages hold back, such as the waits that have not ended yet. */
struct error *sampler__flush(struct sampler *sampler, struct record_sink sink);

/* Stops the events. sampler__read() then gives all that is left. */
void sampler__stop(struct sampler *sampler);
bool sampler__is_stopped(const struct sampler *sampler);

/* These three last until sampler__renew(). The header describes the events of the records. */
struct header *sampler__header(struct sampler *sampler);
struct dsos *sampler__dsos(struct sampler *sampler);
struct machine *sampler__machine(struct sampler *sampler);

struct sampler_totals sampler__totals(const struct sampler *sampler);

/* Knows the sampled binaries. It lasts until sampler__renew(). */
struct capture *sampler__capture(struct sampler *sampler);

/*
 * Starts a new header, dsos and machine, so that memory stays flat. The next records describe the
 * kernel and the living processes again.
 */
void sampler__renew(struct sampler *sampler);
