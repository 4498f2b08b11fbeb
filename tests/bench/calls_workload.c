/*
 * What `calls` is timed on. Built with -DLIBRARY, it is the small library that is loaded.
 *
 *	calls_workload COUNT                   makes COUNT calls, two deep
 *	calls_workload stack|heap COUNT        the same, passing a string that lies there
 *	calls_workload dlopen LIBRARY COUNT    loads, calls and unloads LIBRARY, COUNT times
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
TRACED long weigh(const char *word)
{
	return total += *word;
}

TRACED long look_up(const char *key)
{
	return weigh(key + 2) + *key;
}

static int pass_strings(const char *place, long count)
{
	char on_stack[] = "a key of the usual length", *on_heap = strdup(on_stack);
	const char *key = strcmp(place, "heap") ? on_stack : on_heap;

	for (long i = 0; i < count / 2; i++)
		total = look_up(key) % 1000;
	free(on_heap);
	return 0;
}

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
	if (argc == 3)
		return pass_strings(argv[1], count);
	for (long i = 0; i < count / 2; i++)
		total = step(i) % 1000;
	return 0;
}
#endif
