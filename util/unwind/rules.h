/* Where each rule comes from, and those that have been needed so far, by dso and exact offset. */
#pragma once

#include "util/unwind/cfi-check.h"
#include "util/unwind/go-callers.h"
#include "util/unwind/inference.h"
#include "util/unwind/replay.h"

struct dso_rules {
	struct cfi cfi; /* its dso is NULL until the first rule is wanted */
	struct u64_map by_offset;
	struct inference inference;
	struct replays replays;
	struct cfi_check cfi_check;
	struct go_callers go_callers;
	struct u64_map has_pointer; /* by function: whether its address is taken */

	/* For generated code. */
	uint64_t inferred_since; /* it changes, so @inference is only from this sample's time on */
	struct u64_map facts; /* a set of hashes: what samples have shown of each function */
	uint32_t ended_pid;
};

/* What may be added to the rules. */
enum learning {
	LEARNS_ANYTHING,
	LEARNS_FROM_CFI, /* unlike an inferred rule, that never depends on what was asked before */
	LEARNS_NOTHING, /* so another thread may use a shallow copy while the original rests */
};

/* Start with `{ .arch = ... }`. */
struct rules {
	const struct arch *arch;
	bool checks_all_cfi;
	VEC(struct dso_rules) by_dso;
	struct intern_table distinct; /* few, so they stay in the CPU's cache */
	/* How often generated code has been read from a process, in which second. */
	uint64_t read_second;
	unsigned reads;

	enum learning learning;
	bool fell_short; /* it would have had to learn more than that, so its answers are void */
};

/* Asks leave to infer, to add to the rules or to read symbols. A refusal sets fell_short. */
static inline bool rules__may_learn(struct rules *rules)
{
	rules->fell_short = rules->learning != LEARNS_ANYTHING;
	return !rules->fell_short;
}

/* Valid until the next call. */
struct dso_rules *rules__of(struct rules *rules, struct dso *dso);

/*
 * The rule for a frame that was @interrupted before the instruction at @offset, or else is to
 * return to the byte after @offset. Valid as long as @rules.
 */
const struct rule *rules__find(struct rules *rules, struct dso *dso, uint64_t offset,
			       bool interrupted);

/* The same from the instructions alone, whatever the CFI says. */
struct rule rules__infer(struct rules *rules, struct dso *dso, uint64_t offset, bool interrupted);

static inline struct code_view rules__code(const struct rules *rules, struct dso *dso)
{
	return (struct code_view){ .arch = rules->arch, .dso = dso };
}

void rules__deinit(struct rules *rules);
