#include "util/calls/agent/system.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>

enum { UNLOCKED, LOCKED, CONTENDED };
enum { HEAP_STEP = 256 << 10 };

struct agent_process *process;
struct tick_clock system__clock;
PER_THREAD _Atomic uint64_t system__stalled;

RARE uint64_t system__ask_time(void)
{
	struct timespec now = { 0 };

	SYSCALL(clock_gettime, CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

bool system__init(const struct tick_clock *clock)
{
	system__clock = *clock;
	process = system__map(MACHINE_PAGE_SIZE);
	return process && !SYSCALL(madvise, process, MACHINE_PAGE_SIZE, MADV_WIPEONFORK);
}

static void take_lock(void)
{
	uint32_t expected = UNLOCKED;

	if (atomic_compare_exchange_strong(&process->lock, &expected, LOCKED))
		return;
	while (atomic_exchange(&process->lock, CONTENDED) != UNLOCKED)
		SYSCALL(futex, &process->lock, FUTEX_WAIT_PRIVATE, CONTENDED);
}

struct critical_section critical_section__begin(bool lock)
{
	struct critical_section section = { .locked = lock };
	uint64_t all = UINT64_MAX;

	SYSCALL(rt_sigprocmask, SIG_SETMASK, &all, &section.signals, sizeof(all));
	/* Taking off what has been counted keeps a section within another from counting twice. */
	section.began = system__now() - system__stalled;
	if (lock)
		take_lock();
	return section;
}

void critical_section__end(struct critical_section *section)
{
	if (section->locked && atomic_exchange(&process->lock, UNLOCKED) == CONTENDED)
		SYSCALL(futex, &process->lock, FUTEX_WAKE_PRIVATE, 1);
	system__stalled = system__now() - section->began;
	SYSCALL(rt_sigprocmask, SIG_SETMASK, &section->signals, NULL, sizeof(section->signals));
}

void *system__map(size_t size)
{
	return system__mapping(
		SYSCALL(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1));
}

void *system__allocate(size_t size)
{
	/* One pointer is all the state, so a fork by another thread never sees it half changed. */
	static struct heap {
		size_t used;
		uint64_t words[];
	} * heap;
	size_t words = howmany(size, sizeof(heap->words[0]));

	if (!heap || sizeof(*heap) + (heap->used + words) * sizeof(heap->words[0]) > HEAP_STEP)
		heap = system__map(HEAP_STEP);
	if (!heap)
		return NULL;
	heap->used += words;
	return &heap->words[heap->used - words];
}

void system__read_link(const char *path, char *target, size_t room)
{
	long length = SYSCALL(readlinkat, AT_FDCWD, path, target, room - 1);

	target[MAX(length, 0)] = '\0';
}

const char *string__after(const char *text, const char *prefix)
{
	while (*prefix)
		if (*text++ != *prefix++)
			return NULL;
	return text;
}

bool string__equal(const char *a, const char *b)
{
	const char *rest = string__after(a, b);

	return rest && !*rest;
}

void string__copy(char *to, size_t room, const char *from)
{
	while (--room && *from)
		*to++ = *from++;
	*to = '\0';
}
