/*
 * The agent's whole runtime. It does without libc, so it can run inside malloc(), in a signal
 * handler and before any constructor, and it never touches errno or a vector register.
 */
#pragma once

#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>

#include "arch/agent.h"
#include "util/calls/tick-clock.h"

#define EXPORTED __attribute__((visibility("default")))
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))
/* A hot function has all that it calls inlined, except what is rare. */
#define HOT __attribute__((flatten))
#define OUT_OF_LINE __attribute__((noinline, flatten))
#define RARE __attribute__((cold, noinline))

#define SYSCALL(name, ...) SYSCALL_PADDED(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSCALL_PADDED(number, a, b, c, d, e, f, ...) \
	machine__syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* What a child of fork() finds zeroed. */
struct agent_process {
	_Atomic uint32_t lock;
	uint32_t epoch; /* differs from that of every ancestor, once it is set */
};

extern struct agent_process *process;
extern struct tick_clock system__clock;

/* Nanoseconds that this thread has spent in critical sections since it last wrote an event. */
extern PER_THREAD _Atomic uint64_t system__stalled;

bool system__init(const struct tick_clock *clock);

uint64_t system__ask_time(void);

static inline uint64_t system__now(void)
{
	return likely(system__clock.tick) ? tick_clock__now(&system__clock) : system__ask_time();
}

/* Keeps the compiler from moving memory accesses across a point where a signal may arrive. */
static inline void system__signal_fence(void)
{
	atomic_signal_fence(memory_order_seq_cst);
}

struct critical_section {
	uint64_t signals;
	uint64_t began;
	bool locked;
};

struct critical_section critical_section__begin(bool lock);
void critical_section__end(struct critical_section *section);

/* No signal is handled until the end of the scope, and the time does not count as the program's. */
#define UNINTERRUPTED() CRITICAL_SECTION(false)

/*
 * The same, under the process's one lock. Only what happens once for a function or thread takes it.
 */
#define EXCLUSIVE() CRITICAL_SECTION(true)

#define CRITICAL_SECTION(lock)                                                                    \
	__attribute__((unused, cleanup(critical_section__end))) struct critical_section section = \
		critical_section__begin(lock)

/* The result of mmap or mremap as a pointer; NULL on failure. */
static inline void *system__mapping(long result)
{
	return result < 0 ? NULL : (void *)result;
}

/* Zeroed pages, or NULL. */
void *system__map(size_t size);

/* A small zeroed object that is never freed, so readers need no lock; or NULL. Needs the lock. */
void *system__allocate(size_t size);

/* Gives "" on failure. */
void system__read_link(const char *path, char *target, size_t room);

/* What follows @prefix in @text, or NULL if @text does not start with it. */
const char *string__after(const char *text, const char *prefix);
bool string__equal(const char *a, const char *b);
void string__copy(char *to, size_t room, const char *from);
