#include "util/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <signal.h>
#include <sys/mman.h>

#include "util/base/clock.h"

enum { READ_SIZE = 64 * 1024 };

struct error *file__open_regular(const char *path, int *fd, struct stat *status)
{
	struct stat unwanted;

	if (!status)
		status = &unwanted;
	/* Opening a device can act on it, so look first; then look again, in case of a swap. */
	if (stat(path, status))
		return error__system(errno, "%s", path);
	if (S_ISREG(status->st_mode)) {
		AUTO_CLOSE int opened = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

		if (opened < 0 || fstat(opened, status))
			return error__system(errno, "%s", path);
		if (S_ISREG(status->st_mode)) {
			*fd = take_fd(&opened);
			return NULL;
		}
	}
	return error__new("%s: not a regular file", path);
}

struct error *file__read_fd(int fd, const char *name, size_t limit, struct strbuf *contents)
{
	struct stat status;
	bool too_large = !fstat(fd, &status) && (uint64_t)status.st_size > limit;

	/* Files of /proc have no size, and others may grow. */
	for (size_t start = contents->len; !too_large && contents->len - start <= limit;) {
		vec__reserve(contents, contents->len + READ_SIZE);

		ssize_t size =
			TEMP_FAILURE_RETRY(read(fd, contents->items + contents->len, READ_SIZE));

		if (size < 0)
			return error__system(errno, "%s", name);
		if (!size)
			return NULL;
		contents->len += size;
	}
	return error__new("%s: larger than the limit of %zu bytes", name, limit);
}

struct error *file__read(const char *path, size_t limit, struct strbuf *contents)
{
	AUTO_CLOSE int fd = -1;

	TRY(file__open_regular(path, &fd, NULL));
	return file__read_fd(fd, path, limit, contents);
}

char *file__first_line(const char *path)
{
	SCOPED(strbuf) struct strbuf contents = { 0 };

	if (!succeeded(file__read(path, READ_SIZE, &contents)))
		return NULL;

	const char *text = strbuf__text(&contents);

	return mem__strndup(text, strcspn(text, "\n"));
}

long file__number(const char *path, long otherwise)
{
	AUTO_FREE char *line = file__first_line(path);
	char *end = NULL;
	long number = line ? strtol(line, &end, 0) : 0;

	return end == line ? otherwise : number;
}

struct error *file__write_all(int fd, const char *name, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

		if (written < 0)
			return error__system(errno, "cannot write %s", name);
		done += written;
	}
	return NULL;
}

int file__lease(const char *path)
{
	AUTO_CLOSE int fd = -1;

	/* A writer raises a signal for the lease's owner: first one that is harmless, then none. */
	if (!succeeded(file__open_regular(path, &fd, NULL)) || fcntl(fd, F_SETSIG, SIGWINCH) ||
	    fcntl(fd, F_SETLEASE, F_RDLCK) || fcntl(fd, F_SETOWN, 0))
		return -1;
	return take_fd(&fd);
}

static void replace_lost_page(int number, siginfo_t *fault, UNUSED void *context)
{
	int saved = errno;
	uintptr_t size = getpagesize(), page = (uintptr_t)fault->si_addr / size * size;

	if (fault->si_code != BUS_ADRERR ||
	    mmap((void *)page, size, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
		signal(number, SIG_DFL);
		raise(number);
	}
	errno = saved;
}

void file__survive_truncation(void)
{
	struct sigaction action = { .sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO };

	sigaction(SIGBUS, &action, NULL);
}

void file__glob(const char *start, const char *pattern, glob_t *matches)
{
	SCOPED(strbuf) struct strbuf whole = { 0 };

	for (const char *at = start; *at; at++)
		strbuf__printf(&whole, "%s%c", strchr("\\*?[", *at) ? "\\" : "", *at);
	strbuf__puts(&whole, pattern);
	glob(strbuf__text(&whole), 0, NULL, matches);
}

struct error *file__make_directories(const char *path, mode_t mode)
{
	for (const char *end = path; *end;) {
		end = strchrnul(end + 1, '/');

		AUTO_FREE char *directory = mem__strndup(path, end - path);

		if (mkdir(directory, mode) && errno != EEXIST)
			return error__system(errno, "cannot create %s", directory);
	}
	return NULL;
}

struct error *file__follow_link(const char **path, char **storage)
{
	struct stat status;

	if (lstat(*path, &status) || !S_ISLNK(status.st_mode))
		return NULL;
	/* Unlike realpath(), stat() heeds fs.protected_symlinks. */
	if (stat(*path, &status) ||
	    (S_ISREG(status.st_mode) && !(*storage = realpath(*path, NULL))))
		return error__system(errno, "cannot follow the link %s", *path);
	*path = *storage ?: *path;
	return NULL;
}

struct error *file__check_replaceable(const char *path)
{
	struct stat status;

	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return error__new("%s: not a regular file", path);
	return NULL;
}

/* Fails on a file system that has no such files, as NFS, or without /proc to name them by. */
static bool create_nameless(struct staged_file *file, const char *path)
{
	AUTO_FREE char *copy = mem__strdup(path);
	AUTO_CLOSE int fd = open(dirname(copy), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
	AUTO_FREE char *by_fd = mem__printf("/proc/self/fd/%d", fd);

	if (fd < 0 || access(by_fd, F_OK))
		return false;
	*file = (struct staged_file){ mem__strdup(path), TAKE(by_fd), take_fd(&fd), true };
	return true;
}

struct error *staged_file__create(struct staged_file *file, const char *path)
{
	if (create_nameless(file, path))
		return NULL;

	AUTO_FREE char *temporary = mem__printf("%s.tmp-XXXXXX", path);
	int fd = mkostemp(temporary, O_CLOEXEC);

	if (fd < 0)
		return error__system(errno, "cannot create %s", path);
	*file = (struct staged_file){ mem__strdup(path), TAKE(temporary), fd, false };
	return NULL;
}

/* A link replaces nothing, so the file needs a name of its own for an instant. */
static struct error *give_name(struct staged_file *file)
{
	AUTO_FREE char *name = mem__printf("%s.tmp-%" PRIx64, file->path, clock__wall() ^ gettid());

	if (linkat(AT_FDCWD, file->temporary, AT_FDCWD, name, AT_SYMLINK_FOLLOW))
		return error__system(errno, "cannot write %s", file->path);
	free(file->temporary);
	file->temporary = TAKE(name);
	file->is_nameless = false;
	return NULL;
}

struct error *staged_file__publish(struct staged_file *file)
{
	if (file->is_nameless)
		TRY(give_name(file));
	if (close(take_fd(&file->fd)) || rename(file->temporary, file->path))
		return error__system(errno, "cannot write %s", file->path);
	free(TAKE(file->temporary));
	return NULL;
}

void staged_file__deinit(struct staged_file *file)
{
	if (file->temporary) {
		cleanup__close(&file->fd);
		if (!file->is_nameless)
			unlink(file->temporary);
	}
	free(TAKE(file->temporary));
	free(TAKE(file->path));
}
