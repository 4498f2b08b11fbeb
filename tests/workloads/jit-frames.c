/*
 * Generated code on x86-64 that has only a perf map. Each function below top() lingers at its
 * first instruction, and then where it has no frame record. As in a JVM, a stub calls into the
 * middle of top(), and keeps that address in its frame.
 */
#include <time.h>

#include "generated-code.h"

#define LINGER "1: loop 1b; mov $2000, %ecx;"

__asm__(".text; .p2align 4;"
	"stub: push %rbp; mov %rsp, %rbp; push %rdi; push $0; call *%rdi; leave; ret;"
	"top: int3; .p2align 4;"
	"entry: push %rbp; mov %rsp, %rbp; mov $2000, %ecx; call middle; pop %rbp; ret;"
	"middle:" LINGER
	"push %rbp; mov %rsp, %rbp; call bare; call framed; call unframed; pop %rbp; ret;"
	"bare:" LINGER LINGER "ret;"
	"framed:" LINGER "push %rbp;" LINGER "mov %rsp, %rbp; pop %rbp;" LINGER "ret;"
	"unframed:" LINGER "push $0; call inner; pop %rax; ret;"
	"inner:" LINGER "ret;"
	"last:");

extern const char stub[], top[], entry[], middle[], bare[], framed[], unframed[], inner[], last[];

int main(void)
{
	const char *names[] = { "stub", "top", "middle", "bare", "framed", "unframed", "inner" };
	const char *starts[] = { stub, top, middle, bare, framed, unframed, inner, last };
	char *page = generate(names, starts, sizeof(names) / sizeof(*names));

	putchar('\n');
	while (clock() < CLOCKS_PER_SEC / 8)
		for (int i = 0; i < 100; i++)
			((void (*)(char *))page)(page + (entry - stub));
	return 0;
}
