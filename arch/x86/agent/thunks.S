/*
 * Room for thunks, with their unwind information. That information is what lets exceptions, thread
 * cancellation and backtrace() pass a return address that the agent has replaced.
 */
#include "arch/x86/agent/layout.h"

#define DW_CFA_val_expression 0x16
#define DW_EH_PE_indirect_pcrel_sdata4 0x9b
#define DW_OP_deref 0x06
#define DW_OP_const1s 0x09
#define DW_OP_const4u 0x0c
#define DW_OP_and 0x1a
#define DW_OP_minus 0x1c
#define DW_OP_plus 0x22
#define DW_OP_lit1 0x31
#define DW_OP_breg_rip 0x80
#define RIP 16

#define BYTES_OF(word) (word) & 0xff, (word) >> 8 & 0xff, (word) >> 16 & 0xff, (word) >> 24

.macro	object name
	.globl	\name
	.hidden	\name
\name:
.endm

	.bss
	.p2align 12
object	machine__thunk_personality
	.skip	4096 - THUNK_SIZE

/*
 * A return thunk is a frame of no size, whose caller is the target in its data. libgcc tells frames
 * apart by their stack pointers and by whether a signal interrupted them, so this one poses as a
 * signal frame. Its caller's address must then lie within the call, hence the 1 that is taken off.
 *
 * Unwinders look up the byte before a return address, so the entry starts before the first thunk.
 */
	.cfi_startproc
	.cfi_signal_frame
	.cfi_personality DW_EH_PE_indirect_pcrel_sdata4, machine__thunk_personality
	.cfi_def_cfa_offset 0
	.cfi_escape DW_CFA_val_expression, RIP, 14, \
		DW_OP_breg_rip, 0, DW_OP_const1s, -THUNK_SIZE & 0xff, DW_OP_and, \
		DW_OP_const4u, BYTES_OF(THUNK_DATA_DISTANCE + THUNK_TARGET_OFFSET), DW_OP_plus, \
		DW_OP_deref, DW_OP_lit1, DW_OP_minus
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
