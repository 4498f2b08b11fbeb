/* A position on one sample's stack, and the step from there to the caller. */
#pragma once

#include "util/symbol/kinds.h"
#include "util/symbol/maps.h"
#include "util/unwind/remote.h"
#include "util/unwind/rules.h"

/* Where in the code a frame is. */
struct spot {
	uint64_t place; /* an address within the instruction */
	const struct map *map;
	const struct rule *rule;
	bool interrupted; /* the frame's pc is the instruction to run next, not a return address */
};

static inline uint64_t spot__offset(const struct spot *spot)
{
	return spot->place - spot->map->bias;
}

/* What the dso calls the place. */
static inline uint64_t spot__address(const struct spot *spot)
{
	return dso__address(spot->map->dso, spot__offset(spot));
}

static inline bool spot__is_generated(const struct spot *spot)
{
	return dso__traits(spot->map->dso)->frames == DSO_FRAMES_POINTER;
}

struct walk {
	const struct arch *arch;
	struct rules *rules;
	struct remote *remote; /* or NULL */
	struct maps *maps;
	struct stack_copy stack;
	uint32_t live_pid; /* the process, if its memory may be read; else 0 */
	uint64_t time;

	struct register_set frame;
	struct spot spot;
	const struct map *callee; /* that of the frame before; or NULL */
};

/* Fails if there is no code at @pc. */
bool walk__find_spot(const struct walk *walk, uint64_t pc, bool interrupted, struct spot *spot);

/* The same for the frame's own pc and spot. */
bool walk__locate(struct walk *walk, bool interrupted);

/* Fails unless the word at @slot could be a return address. */
bool walk__find_caller_at(const struct walk *walk, uint64_t slot, struct spot *caller);

/* Fails unless @spot is the end of a direct call. @callee is an address of the same dso. */
bool walk__direct_call(const struct walk *walk, const struct spot *spot, uint64_t *callee);

enum step {
	STEP_CALLER,
	STEP_END, /* the frame is the outermost */
	STEP_STUCK,
};

/* Moves a located walk to the caller. Otherwise the walk is as it was. */
enum step walk__step(struct walk *walk);

/* The same by a rule of offsets that may be wrong. Fails unless it leads to a return address. */
bool walk__try_rule(struct walk *walk, const struct rule *rule);

/* The same for a frame that switches stacks, if its caller is on @other. Swaps the two copies. */
bool walk__cross_to(struct walk *walk, struct stack_copy *other);

static inline uint64_t walk__pc(const struct walk *walk)
{
	return walk->frame.registers[walk->arch->registers->pc] &
	       walk->arch->registers->code_address_mask;
}

static inline uint64_t walk__sp(const struct walk *walk)
{
	return walk->frame.registers[walk->arch->registers->sp];
}

/*
 * The frame's registers, and the last known values of those that a callee may change. Assembly
 * relies on some across calls of its own helpers. Whatever is found with them must be checked.
 */
static inline struct register_set walk__frame_with_scratch(const struct walk *walk)
{
	const struct arch_registers *registers = walk->arch->registers;
	struct register_set frame = walk->frame;

	frame.known |= (register_bit(registers->count) - 1) &
		       ~(registers->callee_saved | register_bit(registers->sp));
	return frame;
}

/* It may be stale: see the frame's known registers. */
static inline uint64_t walk__fp(const struct walk *walk)
{
	return walk->frame.registers[walk->arch->registers->fp];
}
