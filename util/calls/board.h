/* The recorder's side of the board. */
#pragma once

#include "util/base/error.h"
#include "util/calls/protocol.h"

/* The calling thread becomes the recorder, and must be the one to free the board. */
struct error *board__new(const struct agent_settings *settings, struct board **result, int *fd);

/* Agents that are still running find that the recorder is gone. */
void board__free(struct board *board);
DEFINE_AUTO(board);

/* Safe in a signal handler. */
void board__wake(struct board *board);

/*
 * Sleeps unless the count of wake-ups has changed from @seen, and for a fraction of a second at
 * most.
 */
void board__wait(struct board *board, uint32_t seen);

struct board_handler {
	void (*take_events)(void *context, const struct calls_events *origin, const uint8_t *events,
			    size_t size);
	void (*answer)(void *context, const struct question *question, union answer *answer);
	void *context;
	/* How many chunks were being filled after the last search for ended threads. */
	uint32_t swept_to;
};

/* Answers every question, and takes the events of full chunks and now and then of dead threads. */
void board__serve(struct board *board, struct board_handler *handler);

/* Takes all events that there are, for the last time. */
void board__drain(struct board *board, struct board_handler *handler);
