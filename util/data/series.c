#include "util/data/series.h"

#include <glob.h>
#include <time.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/data/format.h"

#define FOUR_DIGITS "[0-9][0-9][0-9][0-9]"
#define STAMP_PATTERN "." FOUR_DIGITS FOUR_DIGITS FOUR_DIGITS FOUR_DIGITS

char *series__next_name(const char *path)
{
	enum { HUNDREDTH = 10 * NSEC_PER_MSEC };
	char date[sizeof("YYYYMMDDhhmmss")];
	struct timespec now;
	struct tm local;

	for (;;) {
		clock_gettime(CLOCK_REALTIME, &now);
		strftime(date, sizeof(date), "%Y%m%d%H%M%S", localtime_r(&now.tv_sec, &local));

		AUTO_FREE char *name = mem__printf("%s.%s%02ld", path, date,
						   now.tv_nsec / HUNDREDTH);

		if (access(name, F_OK))
			return TAKE(name);
		nanosleep(&(struct timespec){ .tv_nsec = HUNDREDTH }, NULL);
	}
}

static bool is_recording(const char *path)
{
	AUTO_CLOSE int fd = -1;
	uint64_t magic;

	return succeeded(file__open_regular(path, &fd, NULL)) &&
	       read(fd, &magic, sizeof(magic)) == sizeof(magic) &&
	       (magic == FILE_MAGIC || magic == __builtin_bswap64(FILE_MAGIC));
}

/* Appends the recordings whose paths are @start and then a match of @pattern. */
static void add_matches(struct words *files, const char *start, const char *pattern)
{
	glob_t matches = { 0 };

	file__glob(start, pattern, &matches);
	for (size_t i = 0; i < matches.gl_pathc; i++)
		if (is_recording(matches.gl_pathv[i]))
			vec__push(files, mem__strdup(matches.gl_pathv[i]));
	globfree(&matches);
}

static uint64_t written_at(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : file__mtime_ns(&status);
}

static int by_age(const void *first, const void *second)
{
	const char *a = *(char *const *)first, *b = *(char *const *)second;

	return COMPARE(written_at(a), written_at(b)) ?: strcmp(a, b);
}

/* The names are in local time, which goes back an hour each autumn. */
void series__list(const char *path, struct words *files)
{
	add_matches(files, path, STAMP_PATTERN);
	vec__sort(files, by_age);
}

struct error *series__expand(const char *input, struct words *files)
{
	AUTO_FREE char *first_part = mem__printf("%s/data", input); /* of perf's --threads */
	size_t before = files->len;
	struct stat status;
	bool exists = !stat(input, &status);

	if (exists && S_ISDIR(status.st_mode) && !is_recording(first_part)) {
		add_matches(files, input, "/*" STAMP_PATTERN);
		if (files->len == before)
			add_matches(files, input, "/*");
		return files->len > before ? NULL : error__new("%s holds no recording", input);
	}
	if (!exists && strpbrk(input, "*?["))
		add_matches(files, "", input);
	if (files->len == before)
		vec__push(files, mem__strdup(input));
	return NULL;
}
