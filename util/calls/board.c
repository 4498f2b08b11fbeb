#include "util/calls/board.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* The chunk of a thread that has ended costs only a page or two, so it can wait. */
enum { CHUNKS_BETWEEN_SWEEPS = BOARD_CHUNKS / 8 };

static void take_recorder_lock(struct board *board)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&board->recorder_lock, &attributes);
	pthread_mutexattr_destroy(&attributes);
	pthread_mutex_lock(&board->recorder_lock);
}

struct error *board__new(const struct agent_settings *settings, struct board **result, int *fd)
{
	struct board *board = MAP_FAILED;
	struct rlimit limit;

	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < sizeof(*board))
		return error__new(
			"the limit on file size also binds the memory that we share with the "
			"program; raise 'ulimit -f' above %zu MB",
			sizeof(*board) >> 20);
	*fd = memfd_create("profiler-calls-board", MFD_CLOEXEC);
	if (*fd >= 0 && !ftruncate(*fd, sizeof(*board)))
		board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
	if (board == MAP_FAILED)
		return error__system(errno, "cannot reserve %zu MB to share with the program",
				     sizeof(*board) >> 20);
	board->settings = *settings;
	take_recorder_lock(board);
	*result = board;
	return NULL;
}

void board__free(struct board *board)
{
	if (!board)
		return;
	pthread_mutex_unlock(&board->recorder_lock);
	munmap(board, sizeof(*board));
}

static void wake_all(_Atomic uint32_t *futex)
{
	syscall(SYS_futex, futex, FUTEX_WAKE, INT_MAX);
}

void board__wake(struct board *board)
{
	board->wakeups++;
}

void board__wait(struct board *board, uint32_t seen)
{
	const struct timespec timeout = { .tv_nsec = 250 * NSEC_PER_MSEC };

	syscall(SYS_futex, &board->wakeups, FUTEX_WAIT, seen, &timeout);
}

/* A program with a wild pointer can write anywhere on the board, so nothing there is trusted. */
static uint32_t reach_of(const struct board *board)
{
	uint32_t reach = board->reach;

	return MIN(reach, BOARD_CHUNKS);
}

static void take_events(struct chunk *chunk, const struct board_handler *handler)
{
	uint32_t used = chunk->used;

	if (used)
		handler->take_events(handler->context, &chunk->origin, chunk->events,
				     MIN(used, CHUNK_CAPACITY));
}

static void answer(struct chunk *chunk, const struct board_handler *handler)
{
	struct question question = chunk->question;

	question.name[sizeof(question.name) - 1] = '\0';
	handler->answer(handler->context, &question, &chunk->answer);
}

static bool has_ended(const struct board *board, const struct calls_events *origin)
{
	return !board->has_foreign_tids && tgkill(origin->pid, origin->tid, 0) && errno == ESRCH;
}

/* Returns how many chunks threads still hold. */
static uint32_t serve_chunks(struct board *board, const struct board_handler *handler, bool sweep)
{
	uint32_t held = 0;
	bool freed = false;

	for (uint32_t i = 0; i < reach_of(board); i++) {
		struct chunk *chunk = &board->chunks[i];
		enum chunk_state state = board->states[i];

		if (state == CHUNK_ASKING) {
			answer(chunk, handler);
			board->states[i] = CHUNK_ANSWERED;
			wake_all(&board->states[i]);
		} else if (state == CHUNK_FULL ||
			   (state == CHUNK_FILLING && sweep && has_ended(board, &chunk->origin))) {
			take_events(chunk, handler);
			board->states[i] = CHUNK_FREE;
			freed = true;
		} else {
			held += state != CHUNK_FREE;
		}
	}
	if (freed) {
		board->rounds++;
		wake_all(&board->rounds);
	}
	return held;
}

void board__serve(struct board *board, struct board_handler *handler)
{
	uint32_t held = serve_chunks(board, handler, false);

	if (held >= handler->swept_to + CHUNKS_BETWEEN_SWEEPS || held == BOARD_CHUNKS)
		held = handler->swept_to = serve_chunks(board, handler, true);
	board->is_crowded = held == BOARD_CHUNKS;
}

void board__drain(struct board *board, struct board_handler *handler)
{
	for (uint32_t i = 0; i < reach_of(board); i++) {
		enum chunk_state state = board->states[i];

		if (state == CHUNK_FILLING || state == CHUNK_FULL)
			take_events(&board->chunks[i], handler);
	}
}
