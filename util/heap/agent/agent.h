/*
 * The heap agent is preloaded into the profiled programs. It stands in for malloc and its kin, and
 * passes each call on. One byte in so many is picked at random, and the block that holds it is told
 * to the recorder with a copy of the stack, as is the freeing of such a block.
 *
 * Nearly all calls are neither, and cost one test each: see sampler__skips() and
 * blocks__may_hold(). The rest must leave errno alone, be no point of cancellation, and never wait
 * without bound.
 */
#pragma once

#include "util/heap/protocol.h"

#define EXPORTED __attribute__((visibility("default")))
/* Any other model may call malloc on a thread's first use. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#pragma GCC visibility push(hidden)

/* next.c: the allocator that the program would have had. */

extern struct allocator {
	void *(*malloc)(size_t size);
	void (*free)(void *block);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *block, size_t size);
	void *(*memalign)(size_t alignment, size_t size);
	void *(*aligned_alloc)(size_t alignment, size_t size);
	int (*posix_memalign)(void **block, size_t alignment, size_t size);
	void *(*valloc)(size_t size);
	void *(*pvalloc)(size_t size);
} next;

/* Until this has been called, only @next's free may be used. */
void next__find(void);

/* Whether two addresses lie in the same binary. */
bool same_binary(const void *first, const void *second);

/* Some of the allocator's other functions could not be redirected to us. */
extern bool next_is_bypassed;

/* bypasses.c: the allocator's functions that go around its malloc. False if any still does. */

bool bypasses__redirect(void);

/* redirect.c */

struct redirection {
	const char *name;
	void *stand_in;
	void **original; /* is set if the library defines @name */
};

/* For the library that holds the address @library, while there is one thread. False on failure. */
bool redirect(const void *library, const struct redirection *rows, size_t count);

/* sampler.c: which allocations are told. */

/* Bytes up to the next that is picked. It is 0 while every call must take the slow way. */
extern THREAD_LOCAL size_t countdown;

static inline bool sampler__skips(size_t size)
{
	if (unlikely(size >= countdown))
		return false;
	countdown -= size;
	return true;
}

extern THREAD_LOCAL uint32_t slow_calls;

/* Changes with each allocation that this thread counts. */
static inline uint64_t sampler__progress(void)
{
	return countdown + ((uint64_t)slow_calls << 32);
}

/* For an allocation that was not skipped: whether to tell of it. It makes @next ready. */
bool sampler__picks(size_t size);

/* Tells of @block unless it is NULL, and returns it. */
void *sampler__allocated(void *block, size_t size);

/*
 * For a block that blocks__may_hold(). Each tells of its end, if it was one of ours; the first is
 * for a caller that is about to free it.
 */
void sampler__forget(const void *block);
void sampler__free(void *block);
void *sampler__resize(void *(*resize)(void *block, size_t size, int flags), void *block,
		      size_t size, int flags);

/* blocks.c: the live blocks that were told. All but the first need the ring's lock. */

enum { FILTER_BITS = 18 };

/* How many of the blocks fall on each slot. */
extern _Atomic uint8_t blocks_filter[1 << FILTER_BITS];

/* Neighbours share cache lines, yet blocks that are whole pages apart do not share slots. */
static inline _Atomic uint8_t *blocks__slot(const void *block)
{
	uintptr_t unit = (uintptr_t)block >> 4;

	return &blocks_filter[(unit ^ unit >> FILTER_BITS) % ARRAY_SIZE(blocks_filter)];
}

static inline bool blocks__may_hold(const void *block)
{
	return atomic_load_explicit(blocks__slot(block), memory_order_relaxed);
}

bool blocks__add(const void *block); /* false if there is no memory for it */
bool blocks__hold(const void *block);
void blocks__remove(const void *block);
void blocks__forget_all(void);

/* ring.c: the writing of messages. */

/* NULL if this process is not recorded, or no longer. */
extern struct heap_control *_Atomic ring;

void ring__open(const char *path);

/* For the child of a fork, which may have gone into a pid namespace of its own. */
void ring__begin_process(void);

/* False if it is closed, or if whoever has the lock seems never to let go. */
bool ring__lock(void);
void ring__unlock(void);

/*
 * Under the lock: the id to read our memory by. The process's is no use once its first thread ends.
 */
uint32_t ring__tid(void);

/* Under the lock: a message with its kind, ids and room for a stack; or NULL if it must be lost. */
struct heap_message *ring__begin(enum heap_message_kind kind, size_t stack_size);
void ring__end(struct heap_message *message);

/* Counts a message that could not be written. */
void ring__lose(enum heap_message_kind kind);

/* python.c: under the lock, tells the thread's Python frames if it has any. */

void python__tell_frames(void);

#pragma GCC visibility pop
