#include "util/data/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "util/base/hash.h"

enum {
	READ_SIZE = 1 << 18,
	RELEASE_SIZE = 1 << 22,
	/* Other threads may have been reading this much of what was last given back. */
	LARGEST_LAG = 1 << 25,
	HASHED_TAIL = 512,
};

static uint64_t hash_of_tail(const struct input *input)
{
	size_t size = MIN(input->status.st_size, HASHED_TAIL);

	return hash__bytes(input->map + input->status.st_size - size, size);
}

struct error *input__open(struct input *input, const char *path)
{
	AUTO_CLOSE int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) :
						fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);

	if (fd < 0 || fstat(fd, &input->status))
		return error__system(errno, "%s", path);
	if (!S_ISREG(input->status.st_mode) || !input->status.st_size) {
		input->is_open_pipe = true;
		input->fd = take_fd(&fd);
		return NULL;
	}

	void *map = mmap(NULL, input->status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (map == MAP_FAILED)
		return error__system(errno, "cannot map %s", path);
	input->next = input->resident = input->map = map;
	input->end = input->map + input->status.st_size;
	input->tail_hash = hash_of_tail(input);
	return NULL;
}

bool input__was_overwritten(const struct input *input)
{
	return input->map && hash_of_tail(input) != input->tail_hash;
}

static void close_pipe(struct input *input)
{
	if (input->is_open_pipe)
		close(input->fd);
	input->is_open_pipe = false;
}

void input__deinit(struct input *input)
{
	if (input->map)
		munmap(input->map, input->status.st_size);
	close_pipe(input);
	strbuf__deinit(&input->buffer);
	*input = (struct input){ 0 };
}

bool input__refill(struct input *input, size_t size)
{
	struct strbuf *buffer = &input->buffer;

	if (!input->is_open_pipe)
		return false;
	buffer->len = input->end - input->next;
	if (buffer->len)
		memmove(buffer->items, input->next, buffer->len);
	while (input->is_open_pipe && buffer->len < size) {
		vec__reserve(buffer, buffer->len + READ_SIZE);

		ssize_t got =
			TEMP_FAILURE_RETRY(read(input->fd, buffer->items + buffer->len, READ_SIZE));

		if (got < 0)
			input->read_error = errno;
		if (got <= 0)
			close_pipe(input);
		else
			buffer->len += got;
	}
	input->next = (const uint8_t *)buffer->items;
	input->end = input->next + buffer->len;
	return buffer->len >= size;
}

bool input__skip(struct input *input, uint64_t size)
{
	while (size && input__want(input, 1)) {
		size_t step = MIN(size, (uint64_t)(input->end - input->next));

		input->next += step;
		size -= step;
	}
	return !size;
}

void input__evict(struct input *input, const uint8_t *position)
{
	if (!input->map)
		return;

	const uint8_t *start = input->resident - MIN(input->resident - input->map, LARGEST_LAG);

	madvise((void *)start, position - start, MADV_DONTNEED);
}

void input__release(struct input *input, const uint8_t *position)
{
	if (!input->map || position - input->resident < RELEASE_SIZE)
		return;

	size_t size = (size_t)(position - input->resident) / RELEASE_SIZE * RELEASE_SIZE;

	input__evict(input, input->resident + size);
	input->resident += size;
}
