/* Reads the Python frames of a thread that is stopped or blocked, from outside its process. */
#pragma once

#include "util/base/hash.h"
#include "util/base/strbuf.h"
#include "util/python/pages.h"
#include "util/python/protocol.h"

/* What one reading of a thread leaves for the next, to make it quick. */
struct python_thread {
	uint32_t tid;
	uint64_t pointer; /* its thread pointer */
	uint64_t state;
	VEC(struct page_part) pages;
};

/* Messages, each after a word that gives its size. */
struct python_messages VEC_MEMBERS(uint64_t);

void python_messages__add(struct python_messages *messages, const void *message, size_t size);

/* The message at *@next, which starts as 0; or NULL at the end. */
const struct python_message *python_messages__next(const struct python_messages *messages,
						   size_t *next, size_t *size);

struct python_reader;

struct python_reader *python_reader__new(void);
void python_reader__free(struct python_reader *reader);
DEFINE_AUTO(python_reader);

/* Has all code sent again if @salt is a new one. */
void python_reader__set_salt(struct python_reader *reader, uint64_t salt);

/* Adds the thread's stack to @out, as of @time, after the code that is new. */
void python_reader__read(struct python_reader *reader, const struct python_process *process,
			 struct python_thread *thread, uint64_t time, struct python_messages *out);

/*
 * Only a tracer or the kernel can see a thread's pointer. This finds it among those that Python
 * has noted: a thread's lies at the top of its stack, above @sp, and the first thread's is the
 * oldest. A thread that runs no Python may get another's.
 */
void python_reader__guess_pointer(struct python_reader *reader,
				  const struct python_process *process,
				  struct python_thread *thread, bool is_first, uint64_t sp);
