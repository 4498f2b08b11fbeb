/*
 * A resolver's open dsos. The pool has a fixed number of slots, which bounds memory, descriptors
 * and child processes however many dsos there are; the one that was idle longest makes room.
 */
#pragma once

#include "util/symbol/dso.h"

struct session_pool;

struct session_pool *session_pool__new(unsigned int slots, void (*close_session)(void *session));
void session_pool__free(struct session_pool *pool);

/* Reserves the slot for @dso, waiting if all are in use. It holds NULL if @dso was not open. */
void **session_pool__acquire(struct session_pool *pool, const struct dso *dso);
void session_pool__release(struct session_pool *pool, void **session);
