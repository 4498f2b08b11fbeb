/* Symbols that a compiler seldom makes. Each stretch of code is 16 bytes. It is never run. */
#define FUNCTION(name, binding, bytes) binding name; .type name, @function; .size name, bytes; name:

	.text
FUNCTION(main, .globl, 16)
	.skip 16
FUNCTION(internal_name_of_it, .local, 16)
FUNCTION(__reserved_name, .globl, 16)
FUNCTION(weak_name, .weak, 16)
FUNCTION(name, .globl, 16)
	.skip 16
	.globl sizeless
sizeless:
	.skip 16
FUNCTION(outer, .globl, 64)
	.skip 16
label:
	.skip 16
FUNCTION(nested, .local, 16)
	.skip 32
	.skip 16 /* belongs to nothing */
FUNCTION(last, .globl, 16)
	.skip 16
	.section .note.GNU-stack, "", @progbits
