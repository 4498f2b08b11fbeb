/*
 * A mapping follows a file that is overwritten in place, as by cp. So a copy is put at the same
 * address, and whoever reads the binary notices nothing. A small file is copied to memory at once,
 * and a large one to disk by a thread. Until then a lease makes writers wait.
 */
#pragma once

#include <stdatomic.h>

#include "util/base/worker.h"
#include "util/symbol/binary.h"

struct pending_copy {
	const struct binary *binary;
	int lease; /* or -1 */
};

struct copier {
	pthread_mutex_t lock;
	VEC(struct pending_copy) queue;
	size_t taken; /* from the queue */
	uint64_t bytes_in_memory, bytes_on_disk;
	bool is_working;
	atomic_bool stopping;
	struct worker worker;
};

enum copy_policy { COPY_IF_SMALL, COPY_ANY_SIZE };

void copier__init(struct copier *copier);

/* Does binary__pin(), and a copy if there is room. @binary must outlive the copier. */
void copier__pin(struct copier *copier, struct binary *binary, enum copy_policy policy);

/* Gives up the copies that are not done. */
void copier__deinit(struct copier *copier);
