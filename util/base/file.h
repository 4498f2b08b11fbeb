/* Files, with errors that name them. Every descriptor is closed on exec. */
#pragma once

#include <glob.h>
#include <sys/stat.h>

#include "util/base/error.h"
#include "util/base/strbuf.h"

/*
 * Opens @path for reading, refusing FIFOs and devices without opening them. Use this for any
 * path that a recording or a binary supplied. @status may be NULL.
 */
struct error *file__open_regular(const char *path, int *fd, struct stat *status);

/* Appends a regular file to @contents, failing past @limit bytes. Works in /proc and /sys. */
struct error *file__read(const char *path, size_t limit, struct strbuf *contents);
struct error *file__read_fd(int fd, const char *name, size_t limit, struct strbuf *contents);

/* The first line of a small file, for the caller to free; NULL if it cannot be read. */
char *file__first_line(const char *path);

/* The number in a file such as a sysctl, or @otherwise. */
long file__number(const char *path, long otherwise);

static inline uint64_t file__mtime_ns(const struct stat *status)
{
	return status->st_mtim.tv_sec * NSEC_PER_SEC + status->st_mtim.tv_nsec;
}

static inline uint64_t file__ctime_ns(const struct stat *status)
{
	return status->st_ctim.tv_sec * NSEC_PER_SEC + status->st_ctim.tv_nsec;
}

static inline bool file__is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* `cp -p` keeps the time of modification, but nothing can keep that of the last change. */
static inline bool file__is_unchanged(const struct stat *then, const struct stat *now)
{
	return file__is_same(then, now) && then->st_size == now->st_size &&
	       file__ctime_ns(then) == file__ctime_ns(now);
}

static inline bool file__is_at(const struct stat *file, const char *path)
{
	struct stat status;

	return !stat(path, &status) && file__is_same(file, &status);
}

struct error *file__write_all(int fd, const char *name, const void *bytes, size_t size);

/*
 * Until the returned descriptor is closed, whoever opens @path for writing waits. Keep that short:
 * one who asked not to wait is refused. -1 if the file is being written, is not ours, or lies on a
 * file system that has no leases.
 */
int file__lease(const char *path);

/* From now on, what is cut off a file while we have it mapped reads as zeros, and is not fatal. */
void file__survive_truncation(void);

/* Finds the paths that are @start, taken as it is, and then a match of @pattern; in order. */
void file__glob(const char *start, const char *pattern, glob_t *matches);

/* Like mkdir -p. */
struct error *file__make_directories(const char *path, mode_t mode);

/* If *@path is a link to a regular file, sets it to that file, whose name is kept in @storage. */
struct error *file__follow_link(const char **path, char **storage);

/* Fails if @path is a device or the like, which renaming a file over it would destroy. */
struct error *file__check_replaceable(const char *path);

/*
 * A file that appears under its name whole or not at all. Until then it has no name, so nothing is
 * left if we are killed. Its mode starts as 0600.
 */
struct staged_file {
	char *path;
	/* A path by which we can open it; NULL unless it is open and unpublished. */
	char *temporary;
	int fd;
	bool is_nameless;
};

struct error *staged_file__create(struct staged_file *file, const char *path);
struct error *staged_file__publish(struct staged_file *file);

/* Removes the file unless it was published. */
void staged_file__deinit(struct staged_file *file);
