/*
 * What the heap agent, inside the profiled programs, shares with the recorder: one file in memory,
 * with a control block and then a ring of messages.
 *
 * All processes write to the one ring, under one lock. An allocation is told after it is made and
 * a free before it is, so the ring has each address's uses in their true order, whichever threads
 * they were on. Both sides map the ring twice in a row, so no message is ever in two pieces.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "util/base/compiler.h"

/* Its value is the path of the file. */
#define HEAP_VARIABLE "PROFILER_HEAP"
#define HEAP_MAGIC UINT64_C(0x3170616548464f52)

enum {
	HEAP_CONTROL_SIZE = 64 << 10, /* a whole number of pages, of any size */
	HEAP_LARGEST_STACK = 512 << 10,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each end has a cache line of its own */
struct heap_control {
	uint64_t magic;
	uint64_t ring_size; /* a power of two */
	uint64_t interval; /* the mean number of bytes between samples; 1 for every allocation */
	uint64_t pid_namespace; /* the recorder's inode; in another, ids would mean nothing to it */

	/* Both are robust: if a holder dies, the next to ask is told so. */
	pthread_mutex_t writing;
	pthread_mutex_t recorder_lives; /* the recorder holds it throughout */
	_Atomic uint64_t python_salt; /* see struct python_walk; 0 if no frames are wanted */
	atomic_bool closed; /* nobody reads any more */

	_Atomic uint64_t lost_allocations, lost_frees;
	_Alignas(64) _Atomic uint64_t written; /* bytes, ever */
	_Alignas(64) _Atomic uint64_t read;
};

enum heap_message_kind {
	HEAP_STARTED,
	HEAP_ALLOCATED,
	HEAP_PYTHON, /* in place of a stack, a message of util/python about the next allocation */
	HEAP_FREED,
};

/* What a program that has just started knows that we will miss. */
enum heap_blind_spot {
	HEAP_OWN_MALLOC = 1 << 0,
	HEAP_PYMALLOC = 1 << 1,
	HEAP_BYPASSED = 1 << 2,
};

struct heap_message {
	uint32_t kind;
	uint32_t pid, tid;
	uint32_t stack_size; /* so many bytes from @sp follow; a multiple of 8 */
	uint64_t time;
	uint64_t address; /* of the block; for HEAP_STARTED, the enum heap_blind_spot */
	uint64_t size;
	uint64_t pc, sp, fp; /* within the agent, whose frame holds the other registers */
};

/* Returns the control block, which the ring follows; or NULL. */
static inline struct heap_control *heap_control__map(int fd, size_t ring_size)
{
	const int both = PROT_READ | PROT_WRITE;
	size_t once = HEAP_CONTROL_SIZE + ring_size;
	char *base = mmap(NULL, once + ring_size, both, MAP_SHARED, fd, 0);

	if (base == MAP_FAILED)
		return NULL;
	if (mmap(base + once, ring_size, both, MAP_SHARED | MAP_FIXED, fd, HEAP_CONTROL_SIZE) !=
	    MAP_FAILED)
		return (struct heap_control *)base;
	munmap(base, once + ring_size);
	return NULL;
}

static inline struct heap_message *heap_control__message(struct heap_control *control,
							 size_t ring_size, uint64_t position)
{
	return (struct heap_message *)((char *)control + HEAP_CONTROL_SIZE +
				       (position & (ring_size - 1)));
}
