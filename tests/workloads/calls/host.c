/*
 * Loads, calls and unloads each library that is named. Other arguments change how:
 *
 *	deep, isolated   with RTLD_DEEPBIND, or in a namespace of its own
 *	busy             while another thread makes calls, whose number is printed
 *	next             look up a symbol with RTLD_NEXT
 *	FROM=TO          rename a file
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "traced.h"

static int flags = RTLD_LAZY, isolated;
static atomic_int finished;

TRACED void before(void)
{
	NO_TAIL_CALL();
}

/* This is a tail call, so dlopen() returns to our caller. */
TRACED void *load(const char *path)
{
	return isolated ? dlmopen(LM_ID_NEWLM, path, flags) : dlopen(path, flags);
}

TRACED void use(const char *path)
{
	void *library = load(path);

	CHECK(library);
	CHECK((*(int (**)(int))dlsym(library, "entry"))(250) == 267);
	CHECK(!dlclose(library));
}

static void *keep_busy(void *unused)
{
	long calls = 0;

	for (; !finished; calls++)
		before();
	printf("%ld\n", calls);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t busy = 0;

	before();
	for (char **word = argv + 1; word < argv + argc; word++) {
		char *equals = strchr(*word, '=');

		if (equals) {
			*equals = '\0';
			CHECK(!rename(*word, equals + 1));
		} else if (!strcmp(*word, "deep")) {
			flags |= RTLD_DEEPBIND;
		} else if (!strcmp(*word, "isolated")) {
			isolated = 1;
		} else if (!strcmp(*word, "busy")) {
			pthread_create(&busy, NULL, keep_busy, NULL);
		} else if (!strcmp(*word, "next")) {
			CHECK(dlsym(RTLD_NEXT, "puts") && !dlsym(RTLD_NEXT, "use"));
		} else {
			use(*word);
		}
	}
	finished = 1;
	return busy ? pthread_join(busy, NULL) : 0;
}
