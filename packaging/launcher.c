/*
 * bin/profiler of the portable build. It is static, so it needs nothing from the machine, and it
 * starts the real program with the dynamic linker and the libraries in ../lib. It leaves the
 * environment alone, because the profiled programs inherit that.
 */
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Noreturn void fail(const char *what)
{
	fprintf(stderr, "profiler: %s: %s\n", what, strerror(errno));
	exit(127);
}

static char *in_lib(const char *bin, const char *name)
{
	char *path;

	if (asprintf(&path, "%s/../lib/%s", bin, name) < 0)
		fail(name);
	return path;
}

int main(int argc, char **argv)
{
	char *self = realpath("/proc/self/exe", NULL);

	if (!self)
		fail("cannot find its libraries, because /proc is not mounted");

	const char *bin = dirname(self);
	/* The linker is named after us, because its name is the one that ps and top show. */
	char *start[] = { in_lib(bin, "profiler"), "--library-path", "$ORIGIN",
			  in_lib(bin, "program") };
	size_t count = sizeof(start) / sizeof(start[0]);
	char **words = calloc(count + argc + 1, sizeof(*words));

	if (!words)
		fail("cannot start");
	memcpy(words, start, sizeof(start));
	for (int i = 1; i < argc; i++)
		words[count + i - 1] = argv[i];
	execv(words[0], words);
	fail(words[0]);
}
