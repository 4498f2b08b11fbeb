/* Frames of each arm64 shape, to be unwound from generated samples. The code never runs. */
#define FUNCTION(name) .globl name; .type name, %function; name:
#define END(name) .size name, . - name

FUNCTION(_start)
	.cfi_startproc
	.cfi_undefined x30
	bl	main
	.cfi_endproc
END(_start)

/* As gcc makes them: the record at the bottom of the frame, and the CFA from sp. */
FUNCTION(main)
	.cfi_startproc
	stp	x29, x30, [sp, -48]!
	.cfi_def_cfa_offset 48
	.cfi_offset x29, -48
	.cfi_offset x30, -40
	mov	x29, sp
	bl	leaf
	nop
	.cfi_endproc
END(main)

FUNCTION(signing)
	.cfi_startproc
	paciasp
	.cfi_negate_ra_state
	str	x30, [sp, -16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x30, -16
	bl	leaf
	.cfi_endproc
END(signing)

/* The CFA is the word at sp + 8, and the return address is at sp. */
FUNCTION(computed)
	.cfi_startproc
	.cfi_escape 0x0f, 3, 0x8f, 8, 0x06
	.cfi_escape 0x10, 30, 2, 0x8f, 0
	nop
	nop
	nop
	bl	leaf
	.cfi_endproc
END(computed)

FUNCTION(without_cfi)
	stp	x29, x30, [sp, -32]!
	mov	x29, sp
	bl	leaf_without_cfi
	nop
END(without_cfi)

FUNCTION(leaf_without_cfi)
	ret
END(leaf_without_cfi)

FUNCTION(trampoline)
	mov	x8, 139
	svc	0
END(trampoline)

FUNCTION(leaf)
	.cfi_startproc
	ret
	.cfi_endproc
END(leaf)
