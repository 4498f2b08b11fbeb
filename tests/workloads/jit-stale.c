/*
 * Generated code on x86-64 that has only a perf map. work() is called through relay() and then
 * directly, when its frame still holds the return address of the first call. It lingers in one loop
 * or another to show which call it is in.
 */
#include <time.h>

#include "generated-code.h"

#define FRAME "push %rbp; mov %rsp, %rbp;"

__asm__(".text;"
	"top:" FRAME "call relay; xor %eax, %eax; call work; leave; ret;"
	"relay:" FRAME "mov $1, %eax; call work; leave; ret;"
	"work:" FRAME "mov $1000000, %ecx; test %eax, %eax; jz 2f; 1: loop 1b; leave; ret;"
	"2: sub $16, %rsp; direct: loop direct; leave; ret;"
	"last:");

extern const char top[], relay[], work[], direct[], last[];

int main(void)
{
	const char *names[] = { "top", "relay", "work" }, *starts[] = { top, relay, work, last };
	char *page = generate(names, starts, sizeof(names) / sizeof(*names));

	printf(" %p\n", page + (direct - top));
	while (clock() < CLOCKS_PER_SEC / 8)
		((void (*)(void))page)();
	return 0;
}
