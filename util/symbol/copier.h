/*
 * A mapping follows a file that is overwritten in place, as by cp. Small files are read into memory
 * at once. For a large one, a thread makes a copy on disk and maps that at the same address, so
 * whoever is reading the binary notices nothing.
 */
#pragma once

#include <stdatomic.h>

#include "util/base/worker.h"
#include "util/symbol/binary.h"

struct copier {
	pthread_mutex_t lock;
	VEC(struct binary *) queue;
	size_t done;
	uint64_t bytes;
	bool is_working;
	atomic_bool stopping;
	struct worker worker;
};

void copier__init(struct copier *copier);

/* @binary must outlive the copier. */
void copier__add(struct copier *copier, struct binary *binary);

/* Gives up the copies that are not done. */
void copier__deinit(struct copier *copier);
