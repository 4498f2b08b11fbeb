/*
 * What `calls` is timed on. Built with -DLIBRARY, it is the small library that is loaded.
 *
 *	calls_workload COUNT                   makes COUNT calls, two deep
 *	calls_workload dlopen LIBRARY COUNT    loads, calls and unloads LIBRARY, COUNT times
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define TRACED __attribute__((noinline))

static volatile long total;

static TRACED long scale(long value, int factor)
{
	total += value;
	return value * factor + total;
}

TRACED long step(long index)
{
	return scale(index, (int)(index % 7)) + 1;
}

#ifndef LIBRARY
static int load_repeatedly(const char *path, long count)
{
	for (long i = 0; i < count; i++) {
		void *library = dlopen(path, RTLD_NOW);
		long (*loaded_step)(long index) = library ? dlsym(library, "step") : NULL;

		if (!loaded_step) {
			fprintf(stderr, "%s\n", dlerror());
			return 1;
		}
		loaded_step(i);
		dlclose(library);
	}
	return 0;
}

int main(int argc, char **argv)
{
	long count = strtol(argv[argc - 1], NULL, 10);

	if (argc == 4)
		return load_repeatedly(argv[2], count);
	for (long i = 0; i < count / 2; i++)
		total = step(i) % 1000;
	return 0;
}
#endif
