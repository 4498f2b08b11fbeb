/* What an instruction does to the flow of control and to the registers that describe a frame. */
#pragma once

#include "arch/arch.h"

enum effect_flow {
	EFFECT_ONWARD,
	EFFECT_PADDING, /* goes onward, and does nothing */
	EFFECT_CALL,
	EFFECT_BRANCH, /* to the target, or onward */
	EFFECT_JUMP,
	EFFECT_IMPORT, /* jumps through a fixed pointer: to another function, that is */
	EFFECT_COMPUTED_JUMP, /* to another function, or to a case of a switch */
	EFFECT_RETURN, /* to the address at the top of the stack */
	EFFECT_TRAP,
};

static inline bool effect_flow__goes_onward(enum effect_flow flow)
{
	return flow == EFFECT_ONWARD || flow == EFFECT_PADDING || flow == EFFECT_CALL ||
	       flow == EFFECT_BRANCH;
}

/* Between one whole register and the sum @base + @offset. Registers have DWARF's numbers. */
struct transfer {
	enum { TRANSFER_SUM, TRANSFER_LOAD, TRANSFER_STORE } kind;
	uint8_t number; /* ARCH_NO_REGISTER for a store of anything else */
	uint8_t base;
	int32_t offset;
};

struct effect {
	enum effect_flow flow;
	uint8_t length;
	uint64_t target; /* of a direct call, branch or jump; else 0 */
	uint8_t jumps_through; /* the register with a jump's target; or ARCH_NO_REGISTER */
	uint8_t transfer_count;
	struct transfer transfers[3]; /* in order */
	uint64_t clobbered; /* a bit for each register that is changed in any other way */
};
