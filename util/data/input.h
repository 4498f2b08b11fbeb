/* Bytes that are taken from the front: a mapped file, or whatever a pipe has given so far. */
#pragma once

#include <sys/stat.h>

#include "util/base/error.h"
#include "util/base/strbuf.h"

/* A zeroed input is closed. */
struct input {
	const uint8_t *next, *end;
	struct stat status;

	uint8_t *map; /* of a regular file; its bytes stay valid until the input is closed */
	const uint8_t *resident; /* the pages before this have been given back */

	uint64_t tail_hash; /* of its last bytes, which a recorder never writes again */

	bool is_open_pipe;
	int fd;
	struct strbuf buffer;
	int read_error; /* an errno value */
};

/* "-" is standard input. */
struct error *input__open(struct input *input, const char *path);
void input__deinit(struct input *input);

bool input__refill(struct input *input, size_t size);

/* Makes @size bytes lie at @input->next, unless it ends before. May move what a pipe gave. */
static inline bool input__want(struct input *input, size_t size)
{
	return likely((size_t)(input->end - input->next) >= size) || input__refill(input, size);
}

/* Whether the mapped file is no longer the one that was opened. It may grow, as it is recorded. */
bool input__was_overwritten(const struct input *input);

/* Fails if the input ends first. */
bool input__skip(struct input *input, uint64_t size);

/* Stops the bytes before @position from counting as our memory, until they are read again. */
void input__evict(struct input *input, const uint8_t *position);

/* The same for bytes that are done with. It is cheap to call often. */
void input__release(struct input *input, const uint8_t *position);
