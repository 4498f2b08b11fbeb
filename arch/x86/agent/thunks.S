/*
 * Room for thunks, with their unwind information. That information is what lets exceptions, thread
 * cancellation and backtrace() pass a return address that the agent has replaced.
 */
#include "arch/x86/agent/layout.h"

#define DW_CFA_val_expression 0x16
#define DW_OP_deref 0x06
#define DW_OP_const1u 0x08
#define DW_OP_const1s 0x09
#define DW_OP_const4u 0x0c
#define DW_OP_over 0x14
#define DW_OP_and 0x1a
#define DW_OP_minus 0x1c
#define DW_OP_mul 0x1e
#define DW_OP_plus 0x22
#define DW_OP_gt 0x2b
#define DW_OP_lit0 0x30
#define DW_OP_breg0 0x70
#define RSP 7
#define RIP 16

#define BYTES_OF(word) (word) & 0xff, (word) >> 8 & 0xff, (word) >> 16 & 0xff, (word) >> 24

/* Gives 1 in the second half of a thunk, which holds only the primer, and 0 in the first. */
#define IS_IN_PRIMER \
	DW_OP_breg0 + RIP, 0, DW_OP_lit0 + THUNK_SIZE / 2, DW_OP_and, DW_OP_lit0, DW_OP_gt

.macro	object name
	.globl	\name
	.hidden	\name
\name:
.endm

	.bss
	.p2align 12
	.skip	4096 - THUNK_SIZE

/*
 * A return thunk leaves the stack pointer as it is, and its caller is the target in its data. It
 * still claims a frame of one word: libgcc tells frames apart by their addresses, and would take
 * the thunk for a caller that catches.
 *
 * A signal may also arrive at a primer, whose caller is that of the trampoline that jumped there.
 * Each rule is the thunk's value plus IS_IN_PRIMER times the difference.
 *
 * Unwinders look up the byte before a return address, so the entry starts before the first thunk.
 */
	.cfi_startproc
	.cfi_escape DW_CFA_val_expression, RSP, 12, \
		DW_OP_breg0 + RSP, 0, IS_IN_PRIMER, DW_OP_const1u, SAVED_REGISTERS_SIZE + 8, \
		DW_OP_mul, DW_OP_plus
	.cfi_escape DW_CFA_val_expression, RIP, 27, \
		DW_OP_breg0 + RIP, 0, DW_OP_const1s, -THUNK_SIZE & 0xff, DW_OP_and, \
		DW_OP_const4u, BYTES_OF(THUNK_DATA_DISTANCE + THUNK_TARGET_OFFSET), DW_OP_plus, \
		DW_OP_breg0 + RSP, 0, DW_OP_const1u, SAVED_REGISTERS_SIZE, DW_OP_plus, \
		DW_OP_over, DW_OP_minus, IS_IN_PRIMER, DW_OP_mul, DW_OP_plus, DW_OP_deref
	.skip	THUNK_SIZE
object	machine__return_thunks
	.skip	RETURN_THUNKS * THUNK_SIZE
	.cfi_endproc

/* An import thunk is a function without a prologue. */
	.cfi_startproc
object	machine__import_thunks
	.skip	IMPORT_THUNKS * THUNK_SIZE
	.cfi_endproc

	.skip	THUNK_DATA_DISTANCE

	.section .note.GNU-stack, "", @progbits
