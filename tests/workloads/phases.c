/*
 * Does as each line of its input says, and then prints "done". All work is exact in page faults.
 *
 *	first N, second N, third N   N faults in that function
 *	child N                      N faults in first(), in a child
 *	jit N                        N faults in new code named jit_0, jit_1 and so on
 */
#define _GNU_SOURCE 1
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef void toucher(volatile char *page);

#define TOUCHER(name, value)                                           \
	__attribute__((noinline, used)) void name(volatile char *page) \
	{                                                              \
		*page = (value);                                       \
	}

TOUCHER(first, 1)
TOUCHER(second, 2)
TOUCHER(third, 3)

enum { CODE_SIZE = 32 };

static void touch(toucher *function, long count)
{
	char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	while (count--) {
		function(page);
		madvise(page, 1, MADV_DONTNEED);
	}
	munmap(page, 1);
}

static toucher *compile(void)
{
	static char *code;
	static int serial;
	char path[64];

	code = code ? code + CODE_SIZE :
		      mmap(NULL, 1, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	memcpy(code, (void *)first, CODE_SIZE);
	__builtin___clear_cache(code, code + CODE_SIZE);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, serial ? "a" : "w");

	fprintf(map, "%lx %x jit_%d\n", (long)code, CODE_SIZE, serial++);
	fclose(map);
	return (toucher *)code;
}

int main(void)
{
	char what[16];
	long count;

	setlinebuf(stdout);
	puts("ready");
	while (scanf("%15s %ld", what, &count) == 2) {
		if (!strcmp(what, "jit")) {
			touch(compile(), count);
		} else if (strcmp(what, "child")) {
			touch(*what == 'f' ? first : *what == 's' ? second : third, count);
		} else if (!fork()) {
			touch(first, count);
			_exit(0);
		}
		wait(NULL);
		puts("done");
	}
	return 0;
}
