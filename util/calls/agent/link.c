#include "util/calls/agent/link.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>

enum {
	LONGEST_BACKLOG = 512,
	/*
	 * Waking the recorder costs as much as a hundred calls. Unwoken, it still looks now and
	 * then.
	 */
	CHUNKS_PER_WAKEUP = 16,
};

struct board *board;
struct agent_settings settings;
_Atomic bool link__is_down;

/* No descriptor stays open, so the program can neither notice nor close it. */
bool link__open(const char *path)
{
	long fd = SYSCALL(openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);

	if (fd < 0)
		return false;
	board = system__mapping(
		SYSCALL(mmap, NULL, sizeof(*board), PROT_READ | PROT_WRITE, MAP_SHARED, fd));
	SYSCALL(close, fd);
	if (!board)
		return false;
	SYSCALL(madvise, board, sizeof(*board), MADV_DONTDUMP);
	settings = board->settings;
	return true;
}

bool link__recorder_is_present(void)
{
	if (!(__atomic_load_n(&board->recorder_lock.__data.__lock, __ATOMIC_RELAXED) &
	      FUTEX_TID_MASK))
		link__is_down = true;
	return !link__is_down;
}

/* A recorder that dies wakes nobody, hence the timeout. */
static void wait_for_change(_Atomic uint32_t *futex, uint32_t value)
{
	const struct timespec timeout = { .tv_nsec = 100 * NSEC_PER_MSEC };

	SYSCALL(futex, futex, FUTEX_WAIT, value, &timeout);
}

static void wake_recorder(void)
{
	board->wakeups++;
	SYSCALL(futex, &board->wakeups, FUTEX_WAKE, 1);
}

static void extend_reach(uint32_t reach)
{
	uint32_t known = board->reach;

	while (known < reach && !atomic_compare_exchange_weak(&board->reach, &known, reach))
		;
}

/* Takes the first free chunk, so that the same few pages are used over and over. */
static uint32_t try_claim(uint32_t *backlog)
{
	for (uint32_t i = 0; i < BOARD_CHUNKS && *backlog < LONGEST_BACKLOG; i++) {
		uint32_t state = board->states[i];

		if (state == CHUNK_FREE &&
		    atomic_compare_exchange_strong(&board->states[i], &state, CHUNK_CLAIMED))
			return i;
		*backlog += state == CHUNK_FULL;
	}
	return BOARD_CHUNKS;
}

struct chunk *link__claim(void)
{
	while (link__recorder_is_present()) {
		uint32_t round = board->rounds, backlog = 0, claimed = try_claim(&backlog);

		if (claimed < BOARD_CHUNKS) {
			extend_reach(claimed + 1);
			return &board->chunks[claimed];
		}
		if (!backlog && board->is_crowded)
			break;
		wake_recorder(); /* it may free the chunks of threads that have ended */
		wait_for_change(&board->rounds, round);
	}
	return NULL;
}

void link__mark(struct chunk *chunk, enum chunk_state state)
{
	board->states[chunk - board->chunks] = state;
	if (state == CHUNK_ASKING ||
	    (state == CHUNK_FULL && ++board->filled % CHUNKS_PER_WAKEUP == 0))
		wake_recorder();
}

bool link__ask(struct chunk *chunk)
{
	_Atomic uint32_t *state = &board->states[chunk - board->chunks];

	link__mark(chunk, CHUNK_ASKING);
	while (*state == CHUNK_ASKING && link__recorder_is_present())
		wait_for_change(state, CHUNK_ASKING);
	return *state == CHUNK_ANSWERED;
}
