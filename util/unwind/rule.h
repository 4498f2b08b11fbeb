/* How to get from a frame to its caller, worked out once for each place in the code. */
#pragma once

#include "util/unwind/cfi.h"
#include "util/unwind/frame.h"

enum rule_kind {
	RULE_OFFSETS, /* a register plus a constant, and slots at offsets from that */
	RULE_FRAME_POINTER, /* a guess: the offsets are those of a frame record */
	RULE_EXPRESSION, /* CFI that needs evaluating each time */
	RULE_SIGRETURN, /* see struct arch_sigreturn */
	RULE_STACK_SWITCH, /* its callers are on another stack: only a frame record leads there */
	RULE_OUTERMOST,
	RULE_UNKNOWN, /* we lack the binary, or can make nothing of its code */
	RULE_NOT_CODE,
};

enum {
	RULE_MAX_SAVED = 11, /* arm64's x19 to x29 */
	RULE_LOST = INT32_MAX, /* as a slot: the register's value is nowhere to be found */
};

/* The CFA is the stack pointer before the call. Equal rules are equal byte for byte. */
struct rule {
	int32_t cfa_offset;
	int32_t return_at; /* from the CFA, unless the return address is in a register */
	int32_t frame_size; /* the CFA from sp, if that was inferred beside a frame record; or 0 */
	uint8_t kind;
	uint8_t cfa_register;
	uint8_t return_register; /* or ARCH_NO_REGISTER */
	uint8_t saved_count;
	bool signal_frame; /* the next frame made no call: it was interrupted */
	bool has_frame_record; /* the frame pointer leads to its old value and the return address */
	bool inferred; /* from the instructions, not from CFI */
	bool uncalled; /* it is for a return address, but no call comes before that */
	bool may_lack_record; /* of a switch: the frame pointer may still be its caller's */
	bool may_be_root; /* of a switch: its stack counts as whole without the other */
	bool rewrites_return; /* to hand an exception to a frame further up */
	bool sets_sp; /* the caller's is not the CFA, as in longjmp(): libunwind overlooks that */
	struct saved_register {
		int32_t at; /* from the CFA */
		uint32_t number;
	} saved[RULE_MAX_SAVED];
};

/* The rule that a row of CFI amounts to. */
struct rule rule__from_row(Dwarf_Frame *row, const struct arch *arch);

/* The rule for a function that has set up a frame record. */
struct rule rule__by_frame_pointer(const struct arch *arch);

/* The rule at the first instruction of any function. */
struct rule rule__on_entry(const struct arch *arch);

static inline bool rule__loses(const struct rule *rule, unsigned number)
{
	for (size_t i = 0; i < rule->saved_count; i++)
		if (rule->saved[i].number == number)
			return rule->saved[i].at == RULE_LOST;
	return false;
}

/* For a rule with offsets; fails if it rests on a register whose value is lost. */
static inline bool rule__cfa(const struct rule *rule, const struct arch *arch,
			     const struct register_set *frame, uint64_t *cfa)
{
	if (likely(register_set__get(frame, rule->cfa_register, cfa))) {
		*cfa += rule->cfa_offset;
		return true;
	}
	if (!rule->has_frame_record || !register_set__get(frame, arch->registers->fp, cfa))
		return false;
	*cfa += arch->word_size - (int64_t)rule->return_at;
	return true;
}
