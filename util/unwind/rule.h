/* How to get from a frame to its caller, worked out once for each place in the code. */
#pragma once

#include "util/unwind/cfi.h"
#include "util/unwind/frame.h"

enum rule_kind {
	RULE_OFFSETS, /* nearly all CFI: a register plus a constant, and slots at offsets from that
		       */
	RULE_FRAME_POINTER, /* no CFI: the offsets are those of a frame record */
	RULE_EXPRESSION, /* CFI that needs evaluating each time */
	RULE_SIGRETURN, /* see struct arch_sigreturn */
	RULE_OUTERMOST,
	RULE_UNKNOWN, /* we lack the binary */
	RULE_NOT_CODE,
};

enum { RULE_MAX_SAVED = 11 }; /* arm64's x19 to x29 */

/* The CFA is the stack pointer before the call. Equal rules are equal byte for byte. */
struct rule {
	int32_t cfa_offset;
	int32_t return_at; /* from the CFA, unless the return address is in a register */
	uint8_t kind;
	uint8_t cfa_register;
	uint8_t return_register; /* or ARCH_NO_REGISTER */
	uint8_t saved_count;
	bool signal_frame; /* the next frame made no call: it was interrupted */
	bool has_frame_record; /* the frame pointer leads to its saved value and the return address
				*/
	uint16_t padding;
	struct saved_register {
		int32_t at; /* from the CFA */
		uint32_t number;
	} saved[RULE_MAX_SAVED];
};

/* The rule at @offset in the dso of @cfi. */
struct rule rule__at(struct cfi *cfi, const struct arch *arch, uint64_t offset);

/* The rule at the first instruction of any function. */
struct rule rule__on_entry(const struct arch *arch);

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
