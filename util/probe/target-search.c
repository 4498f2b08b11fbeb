#include "util/probe/target-search.h"

#include <fcntl.h>

#include "util/probe/marker.h"
#include "util/probe/site.h"
#include "util/probe/target-files.h"
#include "util/symbol/binary.h"

static struct error *check_presence(struct image *image, struct probe_point *point)
{
	SCOPED(instances) struct instances instances = { 0 };
	AUTO_VEC struct markers markers = { 0 };

	if (point->kind == POINT_ADDRESS)
		return NULL;
	return point->kind == POINT_MARKER ? markers__find(&markers, image, point) :
					     probe_point__instances(point, image, &instances);
}

static void add_alias(struct target_search *search, struct image *image)
{
	int fd = strpbrk(image->name, PROBE_PATH_SEPARATORS) ?
			 open(image->name, O_PATH | O_CLOEXEC) :
			 -1;

	if (fd < 0)
		return;
	vec__push(&search->fds, fd);
	image->alias = arena__printf(&image->names, "/proc/self/fd/%d", fd);
}

static struct error *try_file(struct target_search *search, const char *path,
			      struct probe_point *point, struct image_vec *found)
{
	AUTO(image) struct image *image = NULL;

	TRY(image__open(IMAGE_USER, path, NULL, &image));
	TRY(check_presence(image, point));
	add_alias(search, image);
	vec__push(found, image);
	vec__push(&search->images, TAKE(image));
	return NULL;
}

static bool is_elf_file(const char *path)
{
	AUTO(binary) struct binary *binary = NULL;

	return succeeded(binary__open(path, &binary));
}

/* Opening a file as an image costs far more than a look at its notes. */
static bool has_markers(const char *path)
{
	SCOPED(words) struct words names = { 0 };

	return succeeded(marker_names__add_file(&names, path)) && names.len;
}

struct error *target_search__find(struct target_search *search, struct probe_point *point,
				  struct image_vec *found)
{
	SCOPED(words) struct words programs = { 0 }, others = { 0 };
	bool is_marker = point->kind == POINT_MARKER;
	AUTO(error) struct error *first = NULL;

	if (point->function && point->file && (is_marker || is_elf_file(point->file)))
		return try_file(search, TAKE(point->file), point, found);
	if (search->target)
		target_files__add_programs(&programs, search->target);
	vec__for_each(path, &programs)
		first = error__first(first, try_file(search, *path, point, found));
	if (search->target && !found->len)
		target_files__add_libraries(&others, search->target);
	if (is_marker && !found->len)
		target_files__add_cached(&others);
	vec__for_each(path, &others)
		if (!found->len && (!is_marker || has_markers(*path)))
			error__free(try_file(search, *path, point, found));
	if (found->len)
		return NULL;
	return error__advise(TAKE(first) ?:
					   error__new("nothing says which file has %s",
						      point->function ?: "it"),
			     "to name a program or library, add @FILE");
}

void target_search__deinit(struct target_search *search)
{
	vec__for_each(image, &search->images)
		image__free(*image);
	vec__for_each(fd, &search->fds)
		close(*fd);
	vec__free(&search->images);
	vec__free(&search->fds);
}
