#include "util/symbol/copier.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "util/base/file.h"
#include "util/base/lock.h"
#include "util/symbol/cache.h"

enum { BUDGET = 1 << 30, STEP = 4 << 20 };

void copier__init(struct copier *copier)
{
	pthread_mutex_init(&copier->lock, NULL);
}

/* Most have been recorded before, and then the cache's copy will do. */
static int open_cached(const struct binary *binary)
{
	AUTO_FREE char *root = cache__default_root();
	AUTO_FREE char *path = cache__member_path(
		root, binary->build_id.size ? &binary->build_id : &binary->pinned_hash, "elf");
	AUTO(binary) struct binary *cached = NULL;
	int fd = -1;

	if (succeeded(binary__open(path, &cached)) && cached->status.st_nlink == 1 &&
	    cached->size == binary->size && binary__layout(cached) == binary->pinned_layout)
		error__free(file__open_regular(path, &fd, NULL));
	return fd;
}

static int make_copy(const struct copier *copier, const struct binary *binary)
{
	AUTO_CLOSE int fd = open(getenv("TMPDIR") ?: "/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC,
				 S_IRUSR);

	for (size_t at = 0; fd >= 0 && at < binary->size; at += STEP)
		if (copier->stopping || !succeeded(file__write_all(fd, "a copy", binary->bytes + at,
								   MIN(STEP, binary->size - at))))
			return -1;
	/* If the file changed on the way, the copy is a mixture. */
	return binary__layout(binary) == binary->pinned_layout ? take_fd(&fd) : -1;
}

static struct binary *next_in_queue(struct copier *copier)
{
	HOLD(&copier->lock);

	copier->is_working = copier->done < copier->queue.len && !copier->stopping;
	return copier->is_working ? copier->queue.items[copier->done++] : NULL;
}

static void work(void *copier)
{
	for (struct binary *binary; (binary = next_in_queue(copier));) {
		AUTO_CLOSE int fd = open_cached(binary);

		if (fd < 0)
			fd = make_copy(copier, binary);
		if (fd >= 0)
			(void)mmap((void *)binary->bytes, binary->size, PROT_READ,
				   MAP_PRIVATE | MAP_FIXED, fd, 0);
	}
}

void copier__add(struct copier *copier, struct binary *binary)
{
	HOLD(&copier->lock);

	if (!binary->is_mapping || copier->bytes + binary->size > BUDGET)
		return;
	copier->bytes += binary->size;
	vec__push(&copier->queue, binary);
	if (copier->is_working)
		return;
	worker__join(&copier->worker);
	copier->is_working = succeeded(worker__start(&copier->worker, work, copier));
}

void copier__deinit(struct copier *copier)
{
	copier->stopping = true;
	worker__join(&copier->worker);
	vec__free(&copier->queue);
}
