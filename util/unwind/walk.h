/* A position on one sample's stack, and the step from there to the caller. */
#pragma once

#include "util/symbol/maps.h"
#include "util/unwind/remote.h"
#include "util/unwind/rules.h"

struct walk {
	const struct arch *arch;
	struct rules *rules;
	struct remote *remote; /* or NULL */
	struct maps *maps;
	struct stack_copy stack;

	struct register_set frame;
	bool interrupted; /* the frame's pc is the instruction to run next, not a return address */

	/* Set by walk__locate(). */
	uint64_t place; /* an address within the instruction that the frame is at */
	const struct map *map;
	const struct rule *rule;
};

/* Looks up the frame's pc. Fails if there is no code there. */
bool walk__locate(struct walk *walk);

/*
 * False if no call precedes @address. A stale frame pointer may lead to any pointer to code. JIT
 * code cannot be checked, and passes.
 */
bool walk__could_return_to(struct walk *walk, uint64_t address);

/* Moves a located walk to the caller. On failure, the frame is as it was. */
bool walk__step(struct walk *walk);

static inline uint64_t walk__pc(const struct walk *walk)
{
	return walk->frame.registers[walk->arch->registers->pc] &
	       walk->arch->registers->code_address_mask;
}
