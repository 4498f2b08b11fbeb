/*
 * Generated code on x86-64 that has only a perf map. work() is called through relay() and then
 * directly, when its frame still holds the return address of the first call. It lingers in one loop
 * or another to show which call it is in.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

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
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "w");

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		fprintf(map, "%p %tx %s\n", page + (starts[i] - top), starts[i + 1] - starts[i],
			names[i]);
	fclose(map);
	printf("%s %p\n", path, page + (direct - top));
	memcpy(page, top, last - top);
	while (clock() < CLOCKS_PER_SEC / 8)
		((void (*)(void))page)();
	return 0;
}
