#include "util/heap/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>

#include "util/base/embed.h"
#include "util/base/file.h"

/* Messages wait in the ring for a tenth of a second, until the kernel's records have caught up. */
enum { RING_SIZE = 32 << 20, DENSE_RING_SIZE = 128 << 20, DENSE_INTERVAL = 32 << 10 };

#ifndef HEAP_AGENT_FILE /* for the linters, which build nothing */
#define HEAP_AGENT_FILE "/dev/null"
#endif
EMBED(heap_agent, HEAP_AGENT_FILE);

struct heap_channel {
	int fd;
	/* The programs can write to it, so nothing there is trusted. */
	struct heap_control *control;
	uint64_t interval, ring_size;
	uint64_t read, written; /* @read is past the message that is in use */
	char *agent_path; /* NULL if it is not ours to remove */
	struct words environment;
};

static void init_mutex(pthread_mutex_t *mutex)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(mutex, &attributes);
	pthread_mutexattr_destroy(&attributes);
}

static struct error *create_ring(struct heap_channel *channel)
{
	struct stat namespace = { 0 };

	channel->fd = memfd_create("profiler-heap", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (channel->fd < 0 ||
	    ftruncate(channel->fd, (off_t)(HEAP_CONTROL_SIZE + channel->ring_size)) ||
	    fcntl(channel->fd, F_ADD_SEALS, F_SEAL_SHRINK) ||
	    !(channel->control = heap_control__map(channel->fd, channel->ring_size)))
		return error__system(errno, "cannot set aside memory for the heap's records");
	stat("/proc/self/ns/pid", &namespace);
	*channel->control = (struct heap_control){ HEAP_MAGIC, channel->ring_size,
						   channel->interval,
						   .pid_namespace = namespace.st_ino };
	init_mutex(&channel->control->writing);
	init_mutex(&channel->control->recorder_lives);
	pthread_mutex_lock(&channel->control->recorder_lives);
	return NULL;
}

/*
 * The loader complains in each program that cannot open the agent. So it is a real file that all
 * may read, which is still there if we are killed.
 */
static struct error *create_agent(struct heap_channel *channel)
{
	AUTO_FREE char *folder = realpath(getenv("TMPDIR") ?: "/tmp", NULL);
	struct statvfs status;

	if (!folder || strpbrk(folder, ": ") ||
	    (!statvfs(folder, &status) && status.f_flag & ST_NOEXEC))
		return error__new(
			"no library can be preloaded from %s; set TMPDIR to a folder that "
			"allows execution, and has no colon or space in its path",
			getenv("TMPDIR") ?: "/tmp");

	AUTO_FREE char *path = mem__printf("%s/profiler-heap-XXXXXX", folder);
	AUTO_CLOSE int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		return error__system(errno, "cannot create a file in %s", folder);
	channel->agent_path = TAKE(path);
	fchmod(fd, S_IRUSR | S_IRGRP | S_IROTH);
	return file__write_all(fd, channel->agent_path, heap_agent, heap_agent_end - heap_agent);
}

static void put_first(struct words *environment, const char *name, const char *value)
{
	const char *old = getenv(name) ?: "";

	vec__push(environment, mem__printf("%s=%s%s%s", name, value, *old ? ":" : "", old));
}

struct error *heap_channel__new(uint64_t interval, struct heap_channel **result)
{
	AUTO(heap_channel) struct heap_channel *channel = NEW(struct heap_channel);

	channel->interval = interval;
	channel->ring_size = interval < DENSE_INTERVAL ? DENSE_RING_SIZE : RING_SIZE;
	TRY(create_ring(channel));
	TRY(create_agent(channel));
	put_first(&channel->environment, "LD_PRELOAD", channel->agent_path);
	/* AddressSanitizer would otherwise refuse to come second. */
	put_first(&channel->environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
	vec__push(&channel->environment,
		  mem__printf(HEAP_VARIABLE "=/proc/%d/fd/%d", getpid(), channel->fd));
	vec__push(&channel->environment, NULL);
	*result = TAKE(channel);
	return NULL;
}

void heap_channel__free(struct heap_channel *channel)
{
	if (!channel)
		return;
	/* It stays mapped and locked: unlocking would follow links that a program can change. */
	if (channel->control)
		channel->control->closed = true;
	if (channel->agent_path)
		unlink(channel->agent_path);
	cleanup__close(&channel->fd);
	free(channel->agent_path);
	words__deinit(&channel->environment);
	free(channel);
}

char *const *heap_channel__environment(const struct heap_channel *channel)
{
	return channel->environment.items;
}

uint64_t heap_channel__interval(const struct heap_channel *channel)
{
	return channel->interval;
}

void heap_channel__ask_for_python(struct heap_channel *channel, uint64_t salt)
{
	channel->control->python_salt = salt;
}

void heap_channel__keep_agent(struct heap_channel *channel)
{
	free(TAKE(channel->agent_path));
}

const uint8_t *heap_channel__next(struct heap_channel *channel, uint64_t time,
				  struct heap_message *message)
{
	struct heap_control *control = channel->control;

	atomic_store_explicit(&control->read, channel->read, memory_order_release);
	if (channel->read == channel->written)
		channel->written = control->written;

	uint64_t waiting = channel->written - channel->read;
	const struct heap_message *shared = heap_control__message(control, channel->ring_size,
								  channel->read);

	if (!waiting)
		return NULL;
	*message = *shared;
	if (waiting > channel->ring_size || sizeof(*message) + message->stack_size > waiting ||
	    message->stack_size > HEAP_LARGEST_STACK || message->stack_size % 8 ||
	    message->kind > HEAP_FREED) {
		control->closed = true;
		return NULL;
	}
	if (message->time > time)
		return NULL;
	channel->read += sizeof(*message) + message->stack_size;
	return (const uint8_t *)(shared + 1);
}

struct heap_losses heap_channel__losses(const struct heap_channel *channel)
{
	const struct heap_control *control = channel->control;

	return (struct heap_losses){ control->lost_allocations, control->lost_frees,
				     control->closed };
}
