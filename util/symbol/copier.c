#include "util/symbol/copier.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "util/base/file.h"
#include "util/base/lock.h"
#include "util/symbol/cache.h"

enum {
	LARGEST_IN_MEMORY = 32 << 20,
	MEMORY_BUDGET = 128 << 20,
	DISK_BUDGET = 1 << 30,
	STEP = 4 << 20,
	MOST_LEASES = 64, /* each takes a descriptor */
};

void copier__init(struct copier *copier)
{
	pthread_mutex_init(&copier->lock, NULL);
}

static bool copy_to_memory(const struct binary *binary)
{
	void *copy = mmap(NULL, binary->size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (copy == MAP_FAILED)
		return false;
	memcpy(copy, binary->bytes, binary->size);
	if (binary__is_intact(binary) &&
	    mremap(copy, binary->size, binary->size, MREMAP_MAYMOVE | MREMAP_FIXED,
		   binary->bytes) != MAP_FAILED)
		return true;
	munmap(copy, binary->size);
	return false;
}

/* Most have been recorded before, and then the cache's copy will do. */
static int open_cached(const struct binary *binary)
{
	struct build_id id = binary->build_id.size ? binary->build_id :
						     binary__content_hash(binary);
	AUTO_FREE char *root = cache__default_root();
	AUTO_FREE char *path = cache__member_path(root, &id, "elf");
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
	return binary__is_intact(binary) ? take_fd(&fd) : -1;
}

static void copy_to_disk(const struct copier *copier, const struct binary *binary)
{
	AUTO_CLOSE int fd = open_cached(binary);

	if (fd < 0)
		fd = make_copy(copier, binary);
	if (fd >= 0)
		(void)mmap((void *)binary->bytes, binary->size, PROT_READ, MAP_PRIVATE | MAP_FIXED,
			   fd, 0);
}

static bool take_next(struct copier *copier, struct pending_copy *next)
{
	HOLD(&copier->lock);

	copier->is_working = copier->taken < copier->queue.len;
	if (copier->is_working)
		*next = copier->queue.items[copier->taken++];
	return copier->is_working;
}

static void work(void *context)
{
	struct copier *copier = context;

	for (struct pending_copy next; take_next(copier, &next); cleanup__close(&next.lease))
		if (!copier->stopping)
			copy_to_disk(copier, next.binary);
}

static bool start_working(struct copier *copier)
{
	if (!copier->is_working) {
		worker__join(&copier->worker);
		copier->is_working = succeeded(worker__start(&copier->worker, work, copier));
	}
	return copier->is_working;
}

void copier__pin(struct copier *copier, struct binary *binary, enum copy_policy policy)
{
	HOLD(&copier->lock);
	bool fits_memory = binary->size <= LARGEST_IN_MEMORY &&
			   copier->bytes_in_memory + binary->size <= MEMORY_BUDGET;
	bool fits_disk = policy == COPY_ANY_SIZE &&
			 copier->bytes_on_disk + binary->size <= DISK_BUDGET;
	bool wants_lease = (fits_memory || fits_disk) &&
			   copier->queue.len - copier->taken < MOST_LEASES;
	AUTO_CLOSE int lease = wants_lease ? binary__lease(binary) : -1;

	binary__pin(binary);
	if (!binary->is_mapping)
		return;
	if (fits_memory && copy_to_memory(binary)) {
		copier->bytes_in_memory += binary->size;
		binary->is_mapping = false;
	} else if (fits_disk && start_working(copier)) {
		vec__push(&copier->queue, (struct pending_copy){ binary, take_fd(&lease) });
		copier->bytes_on_disk += binary->size;
		binary->is_mapping = false;
	}
}

void copier__deinit(struct copier *copier)
{
	copier->stopping = true;
	worker__join(&copier->worker);
	vec__free(&copier->queue);
}
