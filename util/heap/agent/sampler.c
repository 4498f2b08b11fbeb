#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "util/heap/agent/agent.h"
#include "util/heap/agent/libc.h"

/* Of a stack whose end we do not know, such as a fiber's. */
enum { UNKNOWN_STACK_SIZE = 64 << 10 };

THREAD_LOCAL size_t countdown;
THREAD_LOCAL uint32_t slow_calls;
static THREAD_LOCAL uint64_t random_state; /* 0 until the thread first allocates */
/* We are at work on this thread: what allocates now is a signal handler, or our callee. */
static THREAD_LOCAL volatile bool busy;

static uint64_t interval;
static const char *readable_from; /* up to the end of the first thread's stack; under the lock */

/* Not getenv(), which a shell replaces with one that does not work before its main(). */
static const char *variable(const char *prefix)
{
	for (char **entry = environ; entry && *entry; entry++)
		if (!strncmp(*entry, prefix, strlen(prefix)))
			return *entry + strlen(prefix);
	return NULL;
}

/* Other libraries' constructors allocate before ours runs. False until there is an environment. */
static bool connect_once(void)
{
	static bool tried;

	if (!tried && environ) {
		tried = true;
		if (variable(HEAP_VARIABLE "="))
			ring__open(variable(HEAP_VARIABLE "="));
		interval = ring ? ring->interval : 0;
	}
	return tried;
}

/* splitmix64 */
static uint64_t random_number(void)
{
	uint64_t z = random_state += UINT64_C(0x9e3779b97f4a7c15);

	z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
	return z ^ z >> 31;
}

/*
 * The distance to the next byte of a Poisson process: -ln(u) times the mean, for u from 0 to 1. The
 * program may not have libm, so u is split as m / 2^n, and ln(m) is a series in (m - 1) / (m + 1).
 */
static size_t random_distance(void)
{
	uint64_t bits = random_number() | 1;
	int halvings = __builtin_clzll(bits) + 1;
	double m = (double)(bits << (halvings - 1)) * 0x1p-63;
	double x = (m - 1) / (m + 1), square = x * x, series = 0;

	for (int odd = 15; odd > 0; odd -= 2)
		series = series * square + 1.0 / odd;
	return 1 + (size_t)((halvings * 0.6931471805599453 - 2 * x * series) * (double)interval);
}

static bool decide(size_t size)
{
	if (!connect_once())
		return false;
	if (!ring)
		countdown = SIZE_MAX;
	if (!ring || interval == 1)
		return ring;
	if (!random_state) {
		struct timespec now;

		clock_gettime(CLOCK_MONOTONIC, &now);
		random_state = (uint64_t)syscall(SYS_gettid) << 32 ^ now.tv_nsec;
		countdown = random_distance();
		if (sampler__skips(size))
			return false;
	}
	countdown = random_distance();
	return true;
}

/* Returns the errno for leave() to put back. */
static int enter(void)
{
	busy = true;
	return errno;
}

static void leave(int saved_errno)
{
	errno = saved_errno;
	busy = false;
}

bool sampler__picks(size_t size)
{
	if (busy)
		return false;

	int saved_errno = enter();

	next__find();
	slow_calls++;

	bool picked = decide(size);

	leave(saved_errno);
	return picked;
}

/* A thread's own data lies just above its stack, as auxv does above the first thread's. */
static const char *end_of_stack(const char *sp)
{
	const uintptr_t ends[] = { (uintptr_t)pthread_self(), getauxval(AT_RANDOM) };

	array__for_each(end, ends)
		if (*end - (uintptr_t)sp <= HEAP_LARGEST_STACK)
			return sp + (*end - (uintptr_t)sp) / 8 * 8;
	return NULL;
}

/*
 * We may be on any stack, so the kernel does the copying. Only the first thread's stays readable
 * once it has proved so: between a fiber's stack and a thread's data, a hole can open at any time.
 */
static size_t copy_stack(void *to, const char *sp, size_t size)
{
	bool is_first_stack = getauxval(AT_RANDOM) - (uintptr_t)(sp + size) < 8;

	if (is_first_stack && readable_from && sp >= readable_from) {
		memcpy(to, sp, size);
		return size;
	}

	long copied = syscall(SYS_process_vm_readv, ring__tid(), &(struct iovec){ to, size }, 1L,
			      &(struct iovec){ (void *)sp, size }, 1L, 0L);

	if (is_first_stack && copied == (long)size)
		readable_from = sp;
	return copied < 0 ? 0 : (size_t)copied / 8 * 8;
}

static NOINLINE uintptr_t current_pc(void)
{
	__asm__ volatile("");
	return (uintptr_t)__builtin_return_address(0);
}

/*
 * The recorder unwinds from within this function, with three registers. That is enough on every
 * architecture: the callers' other registers are all saved in this frame, and a frame of varying
 * size is described by its frame pointer.
 */
static NOINLINE void tell_allocation(const void *block, size_t size)
{
	__builtin_unwind_init();

	const char *sp = alloca(1 + size % 2);
	const char *end = end_of_stack(sp);
	size_t wanted = end ? (size_t)(end - sp) : UNKNOWN_STACK_SIZE;
	struct heap_message *message = ring__begin(HEAP_ALLOCATED, wanted);

	if (!message)
		return;
	if (!blocks__add(block)) {
		ring__lose(HEAP_ALLOCATED);
		return;
	}
	message->address = (uintptr_t)block;
	message->size = size;
	message->pc = current_pc();
	message->sp = (uintptr_t)sp;
	message->fp = (uintptr_t)__builtin_frame_address(0);
	message->stack_size = copy_stack(message + 1, sp, wanted);
	ring__end(message);
}

void *sampler__allocated(void *block, size_t size)
{
	int saved_errno = enter();

	if (block && ring__lock()) {
		python__tell_frames();
		tell_allocation(block, size);
		ring__unlock();
	}
	leave(saved_errno);
	return block;
}

static void tell(enum heap_message_kind kind, uint64_t address)
{
	struct heap_message *message = ring__begin(kind, 0);

	if (message) {
		message->address = address;
		ring__end(message);
	}
}

/* If it returns true, the ring is locked. */
static bool lock_if_ours(const void *block)
{
	if (!ring__lock())
		return false;
	if (blocks__hold(block))
		return true;
	ring__unlock();
	return false;
}

static void tell_free(const void *block)
{
	blocks__remove(block);
	tell(HEAP_FREED, (uintptr_t)block);
}

void sampler__forget(const void *block)
{
	if (block && busy) {
		ring__lose(HEAP_FREED);
	} else if (block) {
		int saved_errno = enter();

		if (lock_if_ours(block)) {
			tell_free(block);
			ring__unlock();
		}
		leave(saved_errno);
	}
}

void sampler__free(void *block)
{
	sampler__forget(block);
	next.free(block);
}

/* It may fail, so the free is told afterwards. The lock keeps the address's next user waiting. */
void *sampler__resize(void *(*resize)(void *block, size_t size, int flags), void *block,
		      size_t size, int flags)
{
	if (busy) {
		ring__lose(HEAP_FREED);
		return resize(block, size, flags);
	}

	int saved_errno = enter();
	bool is_ours = lock_if_ours(block);

	errno = saved_errno;

	void *resized = resize(block, size, flags);

	saved_errno = errno;
	if (is_ours && (resized || !size))
		tell_free(block);
	if (is_ours)
		ring__unlock();
	leave(saved_errno);
	return resized;
}

/* Children that went on with the same numbers would all pick the same bytes. */
static void after_fork(void)
{
	int saved_errno = errno;

	random_state = countdown = 0;
	ring__begin_process();
	errno = saved_errno;
}

/* Weak, so that its absence is no failure for dlerror() to remember. */
extern int Py_IsInitialized(void) __attribute__((weak, visibility("default")));

/* Only asks: the program's own malloc may not be ready to be called. */
static bool has_own_malloc(void)
{
	void *first = dlsym(RTLD_DEFAULT, "malloc");
	const ElfW(Sym) *symbol = libc__symbol(first);

	/* A program that is not position-independent has a stub, if it takes the address. */
	return first && !same_binary(first, &interval) &&
	       !(symbol && symbol->st_shndx == SHN_UNDEF);
}

static uint64_t find_blind_spots(void)
{
	const char *python_allocator = variable("PYTHONMALLOC=") ?: "";

	return (has_own_malloc() ? HEAP_OWN_MALLOC : 0) | (next_is_bypassed ? HEAP_BYPASSED : 0) |
	       (Py_IsInitialized && strncmp(python_allocator, "malloc", 6) ? HEAP_PYMALLOC : 0);
}

__attribute__((constructor)) static void start(void)
{
	int saved_errno = enter();

	next__find();
	connect_once();
	libc__after_fork(after_fork);

	uint64_t blind_spots = find_blind_spots();

	if (ring && ring__lock()) {
		tell(HEAP_STARTED, blind_spots);
		ring__unlock();
	}
	leave(saved_errno);
}
