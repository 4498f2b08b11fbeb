/* Files built into the program. The object that embeds one must depend on it in a rules.mk. */
#pragma once

/*
 * Defines @name as the bytes of @path, which a zero byte follows, and name##_end as their end.
 * Both are global, as link-time optimisation may part them from their users.
 */
#define EMBED(name, path)                                                                  \
	__asm__(".pushsection .rodata\n.globl " #name ", " #name "_end\n.balign 8\n" #name \
		":\n.incbin \"" path "\"\n" #name "_end:\n.byte 0\n.popsection");          \
	extern const char name[] __attribute__((visibility("hidden"))),                    \
		name##_end[] __attribute__((visibility("hidden")))
