/* System calls are made directly: libc's are points of cancellation, and can be replaced. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "util/heap/agent/agent.h"
#include "util/heap/agent/libc.h"

/* Patience is counted in tries, not by the clock, which runs on while everybody is stopped. */
enum { LOCK_TRIES = 5, ROOM_TRIES = 5000, NAP_NS = NSEC_PER_MSEC };

struct heap_control *_Atomic ring;

/* The same, but it stays: a thread may be on its way when the ring is closed. */
static struct heap_control *control;
static size_t ring_size;
static uint64_t stalled_at = UINT64_MAX; /* how far the recorder had read when we gave up on it */

/*
 * The process whose heap this is. A child of vfork() shares the heap, and so goes by its parent's
 * id. Any other child finds 0 here, even if its fork ran no handlers.
 */
static uint32_t *owner;
static THREAD_LOCAL uint32_t known_pid, known_tid;

static bool make_owner(void)
{
	void *page = mmap(NULL, sizeof(*owner), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);

	owner = page;
	return page != MAP_FAILED && !madvise(page, sizeof(*owner), MADV_WIPEONFORK);
}

void ring__begin_process(void)
{
	struct stat status;

	if (!ring)
		return;
	/* What a child inherits stays its parent's. */
	blocks__forget_all();
	*owner = (uint32_t)syscall(SYS_getpid);
	if (!syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &status, 0) &&
	    status.st_ino != control->pid_namespace)
		ring = NULL;
}

void ring__open(const char *path)
{
	/* The ring's locks are the recorder's, and another libc lays them out in another way. */
	if (!libc__is_the_recorders())
		return;

	int fd = (int)syscall(SYS_openat, AT_FDCWD, path,
			      O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	struct heap_control head;

	if (fd < 0)
		return;
	/* If the recorder is gone, the path may have come to mean another process's file. */
	if (syscall(SYS_pread64, fd, &head, sizeof(head), 0L) == sizeof(head) &&
	    head.magic == HEAP_MAGIC && make_owner()) {
		ring_size = head.ring_size;
		ring = control = heap_control__map(fd, ring_size);
	}
	syscall(SYS_close, fd);
	ring__begin_process();
}

static bool is_closed(void)
{
	if (control->closed)
		ring = NULL;
	return !ring;
}

static bool take_lock(void)
{
	int code = pthread_mutex_trylock(&control->writing);

	for (int try = 0; try < LOCK_TRIES && (code == EBUSY || code == ETIMEDOUT); try++) {
		uint64_t written = control->written;
		struct timespec deadline;

		clock_gettime(CLOCK_REALTIME, &deadline);
		deadline.tv_sec += 2;
		code = pthread_mutex_timedlock(&control->writing, &deadline);
		/* The lock is not fair, and others' taking turns is no reason to give up. */
		if (control->written != written)
			try = 0;
	}
	/* A writer that died had published nothing of its message. */
	if (code == EOWNERDEAD)
		code = pthread_mutex_consistent(&control->writing);
	return !code;
}

static void learn_tid(void)
{
	bool is_borrowed = (uint32_t)syscall(SYS_getpid) != *owner;

	known_tid = is_borrowed ? *owner : (uint32_t)syscall(SYS_gettid);
	known_pid = is_borrowed ? 0 : *owner;
}

bool ring__lock(void)
{
	if (ring && !*owner)
		ring__begin_process();
	if (!ring || is_closed())
		return false;
	if (!take_lock()) {
		control->closed = true;
		return false;
	}
	if (known_pid != *owner)
		learn_tid();
	return true;
}

uint32_t ring__tid(void)
{
	return known_tid;
}

void ring__unlock(void)
{
	pthread_mutex_unlock(&control->writing);
}

static bool recorder_lives(void)
{
	int code = pthread_mutex_trylock(&control->recorder_lives);

	if (code == EBUSY)
		return true;
	if (!code || code == EOWNERDEAD)
		pthread_mutex_unlock(&control->recorder_lives);
	control->closed = true;
	return false;
}

/* A recorder that is merely slow holds the program back, as a lost free would pass for a leak. */
static bool await_room(size_t size)
{
	uint64_t last_seen = control->read;

	for (int tries = 0; control->written - control->read + size > ring_size; tries++) {
		if (!recorder_lives() || is_closed() || control->read == stalled_at)
			return false;
		if (control->read != last_seen) {
			last_seen = control->read;
			tries = 0;
		}
		if (tries >= ROOM_TRIES)
			stalled_at = last_seen;
		syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = NAP_NS }, NULL);
	}
	return true;
}

struct heap_message *ring__begin(enum heap_message_kind kind, size_t stack_size)
{
	if (!await_room(sizeof(struct heap_message) + stack_size)) {
		ring__lose(kind);
		return NULL;
	}

	struct heap_message *message = heap_control__message(control, ring_size, control->written);

	*message = (struct heap_message){ kind, *owner, known_tid, .stack_size = 0 };
	return message;
}

void ring__end(struct heap_message *message)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	message->time = now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
	atomic_store_explicit(&control->written,
			      control->written + sizeof(*message) + message->stack_size,
			      memory_order_release);
}

void ring__lose(enum heap_message_kind kind)
{
	if (control && (kind == HEAP_ALLOCATED || kind == HEAP_FREED))
		++*(kind == HEAP_FREED ? &control->lost_frees : &control->lost_allocations);
}
