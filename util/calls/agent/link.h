/* The agent's side of the board. Call the functions that may wait inside a critical section. */
#pragma once

#include "util/calls/agent/system.h"
#include "util/calls/protocol.h"

extern struct board *board;

/* A copy of the board's, which the hot path can read without sharing a cache line. */
extern struct agent_settings settings;

/* Set once the recorder is found to be gone. The program then runs on untraced. */
extern _Atomic bool link__is_down;

bool link__open(const char *path);

bool link__recorder_is_present(void);

/* Waits while the recorder is behind. NULL if it is gone, or if every chunk has a thread. */
struct chunk *link__claim(void);

/* Passes a chunk on: as CHUNK_FILLING once its origin is set, then as CHUNK_FULL; or frees it. */
void link__mark(struct chunk *chunk, enum chunk_state state);

/* Waits until the question in @chunk has become an answer. Fails if the recorder is gone. */
bool link__ask(struct chunk *chunk);

static inline void link__release(struct chunk **chunk)
{
	if (*chunk)
		link__mark(*chunk, CHUNK_FREE);
}

#define AUTO_CHUNK __attribute__((cleanup(link__release)))

static inline void link__count_loss(void)
{
	board->lost++;
}
