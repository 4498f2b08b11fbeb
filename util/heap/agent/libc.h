/*
 * The agent is built on one machine and may be loaded with another's libc, where a symbol that is
 * missing would keep the program from starting. So it is linked without symbol versions, and uses
 * only what musl and glibc from 2.17 on all export. This stands in for the rest.
 */
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>

#ifdef __GLIBC__

/* glibc exports only this; its pthread_atfork() is in a static library. */
extern int __register_atfork(void (*before)(void), void (*parent)(void), void (*child)(void),
			     void *library) __attribute__((weak, visibility("default")));

static inline bool libc__is_the_recorders(void)
{
	return __register_atfork;
}

static inline void libc__after_fork(void (*child)(void))
{
	if (__register_atfork)
		__register_atfork(NULL, NULL, child, NULL);
}

#pragma weak dladdr1

/* The loader's entry for @function; or NULL. */
static inline ElfW(Sym) * libc__symbol(const void *function)
{
	Dl_info info;
	void *symbol = NULL;

	return dladdr1 && dladdr1(function, &info, &symbol, RTLD_DL_SYMENT) ? symbol : NULL;
}

#else

static inline ElfW(Sym) * libc__symbol(const void *function)
{
	(void)function;
	return NULL;
}

static inline bool libc__is_the_recorders(void)
{
	return true;
}

static inline void libc__after_fork(void (*child)(void))
{
	pthread_atfork(NULL, NULL, child);
}

#endif
