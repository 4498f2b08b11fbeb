/*
 * Keeps what a recording will need for its names: each sampled binary as it was when mapped, its
 * debug file, the vdso, the kernel's symbols and JIT maps. Copies go to the build-id cache from a
 * thread of their own as soon as a dso is first sampled, so a killed recorder loses little.
 */
#pragma once

#include "util/machine/machine.h"

struct capture;

/* How long the sampled binaries are to be in the build-id cache. */
enum caching {
	CACHING_NEVER,
	CACHING_FOR_GOOD,
	CACHING_WHILE_NEEDED, /* see util/symbol/claims.h */
};

/*
 * @dsos are those of the live machine. @header is the new recording's, whose wall_clock_ns must
 * be set: it names the recording's JIT maps in the cache.
 */
struct capture *capture__new(struct dsos *dsos, const struct header *header, enum caching caching,
			     struct feedback *feedback);

/* Call before dsos__free(). */
void capture__free(struct capture *capture);
DEFINE_AUTO(capture);

/*
 * Takes hold of the file behind a RECORD_MAPPING, synthesized ones included. Call it as soon as
 * the record leaves its ring, from any thread, and before machine__apply() sees the record.
 */
void capture__mapping(struct capture *capture, const struct record *record);

/* Notes the dsos under a sample's ip and @callchain. Call it from the thread that has @machine. */
void capture__sample(struct capture *capture, struct machine *machine, const struct thread *thread,
		     const struct record *record, struct callchain callchain);

/* The same for the dso of a RECORD_MAPPING that @machine has followed. */
void capture__mapped(struct capture *capture, struct machine *machine, const struct record *record);

/* Notes the JITs that an earlier file of a series sampled, so that their maps stay watched. */
void capture__resume_jits(struct capture *capture);

/* Gives, once each, the noted dsos that have been identified so far. False if none is left. */
bool capture__next_file(struct capture *capture, struct recorded_file *file);

/* Waits until all noted dsos are identified and copied. Failed copies are warnings. */
void capture__finish(struct capture *capture);
