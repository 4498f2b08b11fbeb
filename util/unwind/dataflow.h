/*
 * Follows code along all its paths from one instruction, the *origin*, without running it. What
 * each register holds at each instruction is put in terms of the registers at the origin. After
 *
 *	push %rbx; sub $16, %rsp; mov %rdi, %rbx
 *
 * rsp holds "rsp - 24", rbx holds "rdi", and the word at "rsp - 8" holds "rbx". Where paths meet
 * and disagree, as after a loop that moves rsp, the value is unknown.
 */
#pragma once

#include "arch/effect.h"
#include "arch/registers.h"
#include "util/base/hash.h"
#include "util/symbol/dso.h"

/* The code to follow: a dso's, or if that is NULL, a copy of some memory. */
struct code_view {
	const struct arch *arch;
	struct dso *dso;
	const uint8_t *bytes;
	uint64_t start, size;
};

/* The code at @address, with @size cut to what is there; or NULL. */
const uint8_t *code_view__at(const struct code_view *code, uint64_t address, size_t *size);
bool code_view__decode(const struct code_view *code, uint64_t address, struct effect *effect);

/* The address of the call that returns to @address, after any prefixes; 0 if there is none. */
uint64_t code_view__call_before(const struct code_view *code, uint64_t address);

/* Equal terms are equal byte for byte, and a zeroed one is unknown. */
struct term {
	uint16_t kind;
	uint16_t base; /* a register at the origin */
	int32_t offset;
};

enum { TERM_UNKNOWN, TERM_SUM, TERM_WORD_AT_SUM };

static inline bool term__equal(struct term a, struct term b)
{
	return a.kind != TERM_UNKNOWN && !memcmp(&a, &b, sizeof(a));
}

static inline struct term term__plus(struct term term, int64_t addend)
{
	int64_t offset = term.offset + addend;

	if (addend && (term.kind != TERM_SUM || offset != (int32_t)offset))
		return (struct term){ 0 };
	return (struct term){ term.kind, term.base, (int32_t)offset };
}

/* Fails, with a @difference of 0, unless the two are a constant apart. */
static inline bool term__subtract(struct term a, struct term b, int32_t *difference)
{
	int64_t wide = (int64_t)a.offset - b.offset;
	bool is_known = a.kind == TERM_SUM && b.kind == TERM_SUM && a.base == b.base &&
			wide == (int32_t)wide;

	*difference = is_known ? (int32_t)wide : 0;
	return is_known;
}

enum { DATAFLOW_REGISTERS = 16, DATAFLOW_STORES = 16 };

/* What is known just before an instruction. */
struct flow_state {
	struct term registers[DATAFLOW_REGISTERS];
	struct stored_term {
		struct term address, value;
	} stores[DATAFLOW_STORES];
	uint32_t store_count;
};

struct term flow_state__load(const struct flow_state *state, struct term address);

struct flow_point {
	uint64_t address;
	struct effect effect;
	struct flow_state state;
	/* Indices in the points, plus 1; or 0. */
	uint32_t first_predecessor, successors[2];
	bool leads_to_exit;
	bool is_sp_disputed; /* paths meet here with different stack pointers */
};

static inline bool flow_point__is_exit(const struct flow_point *point)
{
	return point->effect.flow == EFFECT_RETURN || point->effect.flow == EFFECT_IMPORT;
}

/* Set the first members, and the rest to zero. */
struct dataflow {
	const struct code_view *code;
	uint64_t start, end; /* paths stop where they leave this range; @end is 0 for no limit */
	struct u64_vec dead_ends; /* calls that never return */
	bool until_exit; /* no call is crossed once a way out has been found */

	VEC(struct flow_point) points; /* the origin comes first */
	struct u64_map by_address;
	bool leaves; /* some path goes where it was not followed */
};

static inline struct term dataflow__sp_at(const struct dataflow *flow,
					  const struct flow_point *point)
{
	return point->state.registers[flow->code->arch->registers->sp];
}

/* Replaces the points. It gives up on paths after some thousands of instructions. */
void dataflow__run(struct dataflow *flow, uint64_t origin);

/* NULL if no path was followed to @address. */
const struct flow_point *dataflow__at(const struct dataflow *flow, uint64_t address);

void dataflow__deinit(struct dataflow *flow);
