/* The ways between the program and the agent. See machine.h. */
#include "arch/x86/agent/layout.h"

.macro	function name
	.globl	\name
	.hidden	\name
	.type	\name, @function
	.p2align 4
\name:
	.cfi_startproc
.endm

.macro	end name
	.cfi_endproc
	.size	\name, . - \name
.endm

/*
 * Builds a struct registers under the return address. Even the registers that a callee may clobber
 * are restored, since a compiler that sees the whole of a callee relies on those it leaves alone.
 */
.macro	call_agent handler, for_arguments=1
	sub	$SAVED_REGISTERS_SIZE, %rsp
	.cfi_adjust_cfa_offset SAVED_REGISTERS_SIZE
	mov	%rax, 0(%rsp)
	mov	%rdx, 8(%rsp)
	mov	%rcx, 16(%rsp)
	mov	%rsi, 32(%rsp)
	mov	%rdi, 40(%rsp)
	lea	SAVED_REGISTERS_SIZE + 8(%rsp), %rax
	mov	%rax, 56(%rsp)
	.irp	number, 8, 9, 10, 11
	mov	%r\number, 8 * \number(%rsp)
	.endr
	.if	\for_arguments
	mov	%rbx, 24(%rsp)
	mov	%rbp, 48(%rsp)
	.irp	number, 12, 13, 14, 15
	mov	%r\number, 8 * \number(%rsp)
	.endr
	.endif
	mov	%rsp, %rdi
	call	\handler
.endm

.macro	restore_registers
	mov	0(%rsp), %rax
	mov	8(%rsp), %rdx
	mov	16(%rsp), %rcx
	mov	32(%rsp), %rsi
	mov	40(%rsp), %rdi
	.irp	number, 8, 9, 10, 11
	mov	8 * \number(%rsp), %r\number
	.endr
.endm

.macro	return
	restore_registers
	add	$SAVED_REGISTERS_SIZE, %rsp
	.cfi_adjust_cfa_offset -SAVED_REGISTERS_SIZE
	ret
.endm

/*
 * The processor predicts that a return goes to just after the latest call, so it would mispredict
 * each return to a thunk. The handler therefore gives the thunk that the program will return to
 * next, or 0. We run the primer, which is a call just before that thunk and leads back here, and
 * then leave by a jump, so that this call stays the latest.
 */
.macro	prime_and_return
	.cfi_remember_state
	test	%rax, %rax
	jz	2f
	lea	1f(%rip), %rcx
	sub	$PRIMER_SIZE, %rax
	jmp	*%rax
	.cfi_adjust_cfa_offset 8
1:	pop	%rax
	.cfi_adjust_cfa_offset -8
	restore_registers
	add	$SAVED_REGISTERS_SIZE + 8, %rsp
	.cfi_adjust_cfa_offset -(SAVED_REGISTERS_SIZE + 8)
	jmp	*-8(%rsp)
	.cfi_restore_state
2:	return
.endm

	.text
	.irp	hook, function_entry, mcount
function trampoline__\hook
	call_agent agent__\hook
	prime_and_return
end	trampoline__\hook
	.endr

function trampoline__function_return
	call_agent agent__function_return, 0
	prime_and_return
end	trampoline__function_return

	.irp	hook, exec_entry, profile_enter, profile_exit
function trampoline__\hook
	call_agent agent__\hook
	return
end	trampoline__\hook
	.endr

function trampoline__loader_entry
	push	(%rsp)
	.cfi_adjust_cfa_offset 8
	push	(%rsp)
	.cfi_adjust_cfa_offset 8
	call_agent agent__loader_entry
	return
end	trampoline__loader_entry

function trampoline__nothing
	ret
end	trampoline__nothing

function machine__springboard
	add	$8, %rsp
	ret
end	machine__springboard

/* In DWARF, %xmm0 is register 17, and the top of the x87's stack is 33. */
function machine__read_float_register
	.irp	index, 0, 1, 2, 3, 4, 5, 6, 7
	cmp	$17 + \index, %edi
	jne	1f
	movups	%xmm\index, -16(%rsp)
	jmp	2f
1:
	.endr
	fld	%st(0)
	fstpt	-16(%rsp)
2:	mov	%esi, %esi
	mov	-16(%rsp, %rsi), %rax
	ret
end	machine__read_float_register

/* Compilers emit calls of these even in freestanding code. */
function memcpy
	mov	%rdi, %rax
	mov	%rdx, %rcx
	rep movsb
	ret
end	memcpy

function memset
	mov	%rdi, %r8
	mov	%esi, %eax
	mov	%rdx, %rcx
	rep stosb
	mov	%r8, %rax
	ret
end	memset

	.section .note.GNU-stack, "", @progbits
