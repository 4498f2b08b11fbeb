/*
 * Works out the rule for code that has no CFI from its instructions.
 *
 * A function hands back to its caller what it was given: the stack pointer, the return address and
 * the callee-saved registers. These are plain to see at two places, the function's entry and its
 * returns. Following the code from the entry, or to a return, says where each of them is at every
 * instruction between, and that is a rule.
 */
#pragma once

#include "util/base/intern.h"
#include "util/unwind/dataflow.h"
#include "util/unwind/rule.h"

/* What has been worked out for one body of code. A zeroed one is empty. */
struct inference {
	struct u64_map by_address; /* handles in @rules */
	struct intern_table rules;
	struct u64_map callees; /* enum reach, by a hash of the two addresses */
	size_t entry_points; /* the work spent on seeking entries */
};

/*
 * The rule at @place, which is the start of an instruction if the frame was @interrupted, and else
 * the last byte of a call. Its kind is RULE_OFFSETS, RULE_OUTERMOST or RULE_UNKNOWN.
 */
struct rule inference__rule(struct inference *inference, const struct code_view *code,
			    uint64_t place, bool interrupted);

/* The same if it has been worked out already; else NULL. */
const struct rule *inference__recall(const struct inference *inference, uint64_t place);

/* Whether the code at @address can be seen never to return, nor to jump to a function that may. */
bool inference__never_returns(const struct code_view *code, uint64_t address);

enum reach { REACH_NEVER = 1, REACH_PERHAPS, REACH_SURELY };

/* Whether a call of @callee can lead to @address with no frame between: by jumps alone. */
enum reach inference__reach(struct inference *inference, const struct code_view *code,
			    uint64_t callee, uint64_t address);

void inference__deinit(struct inference *inference);
