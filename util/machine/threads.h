/* Threads by id, with their names and address spaces. A zeroed table is empty. */
#pragma once

#include "util/base/intern.h"
#include "util/machine/machine.h"

struct threads {
	VEC(struct thread_entry *) tasks;
	struct hash_index by_tid;
	struct thread_entry *last_found;
	size_t exits; /* since exited threads were last dropped */
	uint32_t last_serial;
	struct intern_table comms;
};

/* Adds the thread if it is unknown. The pointer lasts until the next threads__exit(). */
struct thread *threads__get(struct threads *threads, uint32_t pid, uint32_t tid);

/* Those of process @pid, or NULL if it is unknown. */
const struct maps *threads__maps(const struct threads *threads, uint32_t pid);

void threads__list(const struct threads *threads, struct thread_list *list);

/* Each follows a record of its kind. */
void threads__fork(struct threads *threads, const struct record *record);
void threads__comm(struct threads *threads, const struct record *record);
void threads__exit(struct threads *threads, const struct record *record);

void threads__deinit(struct threads *threads);
