/* The recorder's end of protocol.h: the agent's file, the way into a command, and the messages. */
#pragma once

#include "util/base/parse.h"
#include "util/heap/protocol.h"

enum { DEFAULT_HEAP_INTERVAL = 512 << 10, LARGEST_HEAP_INTERVAL = 1 << 30 };

struct heap_channel;

/* The calling thread must be the one that frees it. */
struct error *heap_channel__new(uint64_t interval, struct heap_channel **result);
void heap_channel__free(struct heap_channel *channel);
DEFINE_AUTO(heap_channel);

/* The NAME=VALUE entries that load the agent into a command. They end with NULL. */
char *const *heap_channel__environment(const struct heap_channel *channel);

uint64_t heap_channel__interval(const struct heap_channel *channel);

/* Has the agents send Python's frames, and the code in them anew if @salt is new. It is not 0. */
void heap_channel__ask_for_python(struct heap_channel *channel, uint64_t salt);

/* Leaves the agent's file in place: a program that outlives us may still execute others. */
void heap_channel__keep_agent(struct heap_channel *channel);

/*
 * Copies the next message if it is not later than @time, and returns its stack, which is valid
 * until the next call. Otherwise returns NULL.
 */
const uint8_t *heap_channel__next(struct heap_channel *channel, uint64_t time,
				  struct heap_message *message);

struct heap_losses {
	uint64_t allocations, frees;
	bool broken; /* a program overwrote the ring or kept its lock, so nothing more comes */
};

struct heap_losses heap_channel__losses(const struct heap_channel *channel);
