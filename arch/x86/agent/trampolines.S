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
.macro	call_agent handler
	sub	$128, %rsp
	.cfi_adjust_cfa_offset 128
	.set	number, 0
	.irp	register, rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, \
		r8, r9, r10, r11, r12, r13, r14, r15
	.ifc	\register, rsp
	lea	136(%rsp), %rax
	mov	%rax, 8 * number(%rsp)
	.else
	mov	%\register, 8 * number(%rsp)
	.endif
	.set	number, number + 1
	.endr
	mov	%rsp, %rdi
	call	\handler
	mov	0(%rsp), %rax
	mov	8(%rsp), %rdx
	mov	16(%rsp), %rcx
	mov	32(%rsp), %rsi
	mov	40(%rsp), %rdi
	mov	64(%rsp), %r8
	mov	72(%rsp), %r9
	mov	80(%rsp), %r10
	mov	88(%rsp), %r11
	add	$128, %rsp
	.cfi_adjust_cfa_offset -128
.endm

	.text
	.irp	hook, function_entry, exec_entry, mcount, function_return, profile_enter, profile_exit
function trampoline__\hook
	call_agent agent__\hook
	ret
end	trampoline__\hook
	.endr

function trampoline__loader_entry
	push	(%rsp)
	.cfi_adjust_cfa_offset 8
	push	(%rsp)
	.cfi_adjust_cfa_offset 8
	call_agent agent__loader_entry
	ret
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
