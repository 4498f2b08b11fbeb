#include "util/record/cgroups.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>

#include "util/base/file.h"
#include "util/base/text.h"

/* A controller that is mounted the old way is missing from the unified hierarchy. */
static char *find_root(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *root = NULL;

	for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
		if ((!strcmp(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event")) ||
		    (!strcmp(mount->mnt_type, "cgroup2") && !root)) {
			free(root);
			root = mem__strdup(mount->mnt_dir);
		}
	}
	if (mounts)
		endmntent(mounts);
	return root;
}

/* A cgroup's id is its folder's inode number. */
static void add_children(struct cgroups *cgroups, const char *root, const char *parent)
{
	AUTO_FREE char *path = mem__printf("%s%s", root, parent);
	DIR *folder = opendir(path);

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") &&
		    strcmp(entry->d_name, ".."))
			vec__push(cgroups,
				  (struct cgroup){ entry->d_ino,
						   mem__printf("%s/%s", parent[1] ? parent : "",
							       entry->d_name) });
	closedir(folder);
}

void cgroups__list(struct cgroups *cgroups)
{
	AUTO_FREE char *root = find_root();
	struct stat status;

	if (!root || stat(root, &status))
		return;
	vec__push(cgroups, (struct cgroup){ status.st_ino, mem__strdup("/") });
	for (size_t i = cgroups->len - 1; i < cgroups->len; i++)
		add_children(cgroups, root, cgroups->items[i].path);
}

void cgroups__deinit(struct cgroups *cgroups)
{
	vec__for_each(cgroup, cgroups)
		free(cgroup->path);
	vec__free(cgroups);
}

static struct error *search(const char *name, char **path)
{
	SCOPED(cgroups) struct cgroups all = { 0 };
	AUTO_VEC struct string_vec whole = { 0 }, partial = { 0 };

	cgroups__list(&all);
	vec__for_each(cgroup, &all) {
		const char *last = text__basename(cgroup->path);

		if (!strcmp(last, name))
			vec__push(&whole, cgroup->path);
		else if (strstr(last, name))
			vec__push(&partial, cgroup->path);
	}

	const struct string_vec *found = whole.len ? &whole : &partial;

	if (!found->len)
		return error__new("there is no cgroup '%s'; /proc/PID/cgroup gives a process's",
				  name);
	if (found->len > 1)
		return error__new("'%s' fits %zu cgroups, such as %s and %s; give the whole path",
				  name, found->len, found->items[0], found->items[1]);
	*path = mem__strdup(found->items[0]);
	return NULL;
}

static int open_within(const char *root, const char *path)
{
	AUTO_FREE char *whole = mem__printf("%s/%s", root, path);

	return open(whole, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

struct error *cgroup__open(const char *name, int *fd)
{
	AUTO_FREE char *root = find_root(), *path = NULL;

	if (!root)
		return error__new("no cgroup hierarchy with perf events is mounted");
	if (!*name)
		return error__new("the cgroup's name is empty");
	*fd = open_within(root, text__starts_with(name, root) ? name + strlen(root) : name);
	if (*fd >= 0)
		return NULL;
	TRY(search(name, &path));
	*fd = open_within(root, path);
	return *fd < 0 ? error__system(errno, "cannot open the cgroup %s", path) : NULL;
}
