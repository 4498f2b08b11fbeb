/*
 * How often each jump is taken, from branch stacks. Those hold only the branches that were taken.
 * But from one's target to the next one's source the CPU ran straight on, so every conditional jump
 * within such a *block* was reached and not taken.
 */
#pragma once

#include "util/profile/sample-context.h"

/* Adds the blocks of the context's sample to its profile's. */
void sample_context__count_blocks(struct sample_context *context, uint32_t event);

struct jump_counts {
	uint64_t address; /* as dso__address() gives it */
	uint64_t reached, taken, mispredicted;
};

/* Fills in the counts of @count @jumps, which have their addresses in @dso, in ascending order. */
void profile__count_jumps(const struct profile *profile, uint32_t event, struct dso *dso,
			  struct jump_counts *jumps, size_t count);
