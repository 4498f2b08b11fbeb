#include "util/profile/paths.h"

#include "util/base/text.h"

/* Each tail is kept, so a longer path would cost the square of its length. */
enum { MOST_FOLDERS = 32 };

struct path_tail {
	const char *spelling; /* the first of the file whose whole path it is; or NULL */
	uint32_t files; /* how many end in it */
	bool is_shared_elsewhere;
};

/* Without "." and "DIR/..". It only tells files apart, so links do not matter. */
static void normalise(const char *path, struct strbuf *out)
{
	size_t fixed = path[0] == '/'; /* what ".." cannot take back */

	strbuf__repeat(out, '/', fixed);
	for (size_t length; *path; path += length + !!path[length]) {
		length = strcspn(path, "/");

		bool is_up = length == 2 && text__starts_with(path, "..");

		if (is_up && out->len > fixed) {
			for (out->len--; out->len > fixed && out->items[out->len - 1] != '/';)
				out->len--;
		} else if (length > 1 || (length && *path != '.')) {
			strbuf__add(out, path, length + !!path[length]);
			fixed = is_up ? out->len : fixed;
		}
	}
}

/* The tail of @path that has one more folder than @tail. */
static const char *longer_tail(const char *path, const char *tail, unsigned int folders)
{
	if (folders >= MOST_FOLDERS)
		return path;
	for (tail--; tail > path && tail[-1] != '/';)
		tail--;
	return tail;
}

static uint32_t add_tail(struct source_paths *paths, const char *tail)
{
	uint32_t handle = intern_table__add_string(&paths->tails, tail);

	if (handle == paths->facts.len)
		vec__extend(&paths->facts, 1);
	return handle;
}

static uint32_t add_file(struct source_paths *paths, const char *spelling)
{
	SCOPED(strbuf) struct strbuf normal = { 0 };

	normalise(spelling, &normal);

	const char *path = strbuf__text(&normal), *tail = text__basename(path);
	uint32_t whole = add_tail(paths, path);

	if (paths->facts.items[whole].spelling)
		return whole;
	paths->facts.items[whole].spelling = spelling;
	for (unsigned int folders = 0;; tail = longer_tail(path, tail, folders++)) {
		uint32_t handle = add_tail(paths, tail);

		paths->facts.items[handle].files++;
		if (tail == path)
			return whole;
	}
}

const char *source_paths__add(struct source_paths *paths, const char *path)
{
	const uint64_t *known = u64_map__find(&paths->files, (uintptr_t)path);
	uint32_t whole = known ? *known : add_file(paths, path);

	if (!known)
		*u64_map__at(&paths->files, (uintptr_t)path) = whole;
	return paths->facts.items[whole].spelling;
}

static struct path_tail *find_tail(const struct source_paths *paths, const char *tail)
{
	uint32_t handle = intern_table__find(&paths->tails, tail, strlen(tail));

	return handle == NO_HANDLE ? NULL : &paths->facts.items[handle];
}

const char *source_paths__short(const struct source_paths *paths, const char *path)
{
	path = intern_table__string(&paths->tails, *u64_map__find(&paths->files, (uintptr_t)path));

	const char *tail = text__basename(path);

	for (unsigned int folders = 0; tail > path; tail = longer_tail(path, tail, folders++)) {
		const struct path_tail *facts = find_tail(paths, tail);

		if (facts->files == 1 && !facts->is_shared_elsewhere)
			break;
	}
	return tail;
}

void source_paths__match(struct source_paths *paths, const struct source_paths *other)
{
	for (uint32_t i = 0; i < other->facts.len; i++) {
		struct path_tail *ours = find_tail(paths, intern_table__string(&other->tails, i));

		if (ours && other->facts.items[i].files > 1)
			ours->is_shared_elsewhere = true;
	}
}

void source_paths__deinit(struct source_paths *paths)
{
	u64_map__deinit(&paths->files);
	intern_table__deinit(&paths->tails);
	vec__free(&paths->facts);
}
