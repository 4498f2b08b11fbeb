/*
 * A JIT in miniature. `jit map` runs a loop that it lists in its perf map only as it exits.
 * `jit dump` runs two loops in turn at one address, and describes each in a jitdump file.
 * `jit nested` describes a loop, and a function that calls it.
 */
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { CODE_LOAD = 0, DEBUG_INFO = 2, PAGE = 4096 };

/* 1: dec %rdi; jnz 1b; ret */
static const uint8_t loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };

/* push %rbp; mov %rsp, %rbp; call what follows; pop %rbp; ret */
static const uint8_t outer[] = { 0x55, 0x48, 0x89, 0xe5, 0xe8, 2, 0, 0, 0, 0x5d, 0xc3 };

static void run(void *code, long milliseconds)
{
	for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
		((void (*)(long))code)(200000);
}

static void begin_record(FILE *dump, uint32_t type, size_t size)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	fwrite((uint32_t[]){ type, 16 + size }, 4, 2, dump);
	fwrite((uint64_t[]){ now.tv_sec * 1000000000 + now.tv_nsec }, 8, 1, dump);
}

static void describe(FILE *dump, void *code, size_t size, const char *name, uint32_t line)
{
	uint64_t address = (uintptr_t)code;

	begin_record(dump, DEBUG_INFO, 32 + sizeof("script.js"));
	fwrite((uint64_t[]){ address, 1, address, line }, 8, 4, dump);
	fwrite("script.js", sizeof("script.js"), 1, dump);
	begin_record(dump, CODE_LOAD, 40 + strlen(name) + 1 + size);
	fwrite((uint32_t[]){ getpid(), getpid() }, 4, 2, dump);
	fwrite((uint64_t[]){ address, address, size, line }, 8, 4, dump);
	fwrite(name, strlen(name) + 1, 1, dump);
	fwrite(code, size, 1, dump);
	fflush(dump);
}

int main(int argc, char **argv)
{
	void *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int dumps = argc > 1 && strcmp(argv[1], "map");
	char path[64];

	memcpy(code, loop, sizeof(loop));
	snprintf(path, sizeof(path), dumps ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
	puts(path);
	if (!dumps) {
		run(code, 300);
		return fprintf(fopen(path, "w"), "%lx %zx mapped loop\n", (long)code,
			       sizeof(loop)) < 0;
	}

	FILE *dump = fopen(path, "w+");

	fwrite((uint32_t[]){ 0x4a695444, 1, 40, EM_X86_64, 0, getpid(), 0, 0, 0, 0 }, 4, 10, dump);
	if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		return 1;
	if (!strcmp(argv[1], "nested")) {
		memcpy(code, outer, sizeof(outer));
		memcpy((char *)code + sizeof(outer), loop, sizeof(loop));
		describe(dump, code, sizeof(outer), "outer", 10);
		describe(dump, (char *)code + sizeof(outer), sizeof(loop), "leaf", 20);
		run(code, 100);
		return 0;
	}
	describe(dump, code, sizeof(loop), "first", 10);
	run(code, 100);
	describe(dump, code, sizeof(loop), "second", 20);
	run(code, 300);
	return 0;
}
