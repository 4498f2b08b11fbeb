#include "util/event/tracepoint.h"

#include <errno.h>
#include <glob.h>
#include <tracefs.h>

#include "util/base/file.h"

struct error *tracefs__locate(const char **directory)
{
	/* Asked again, libtracefs leaks its earlier answer if we may not read there. */
	static const char *found;

	/* It would also print a complaint of its own. */
	tracefs_set_loglevel(TEP_LOG_NONE);
	*directory = found = found ?: tracefs_tracing_dir();
	if (!*directory)
		return error__new("tracefs is not mounted, and we may not mount it; run as root");

	AUTO_FREE char *events = mem__printf("%s/events", *directory);

	if (faccessat(AT_FDCWD, events, R_OK | X_OK, AT_EACCESS))
		return error__advise(
			error__system(errno, "%s", events),
			"run as root, or after 'sudo mount -o remount,gid=%u,mode=750 %s'",
			getegid(), *directory);
	return NULL;
}

/* Cuts the last name off @path, and returns it. */
static char *pop_component(char *path)
{
	char *slash = strrchr(path, '/');

	*slash = '\0';
	return slash + 1;
}

struct error *tracepoints__find(struct tracepoints *found, const char *directory,
				const char *system, const char *name)
{
	__attribute__((cleanup(globfree))) glob_t matches = { 0 };

	if (!directory)
		TRY(tracefs__locate(&directory));

	AUTO_FREE char *pattern = mem__printf("%s/events/%s/%s/id", directory, system, name);

	if (glob(pattern, 0, NULL, &matches))
		return NULL;
	for (char **path = matches.gl_pathv; *path; path++) {
		long id = file__number(*path, -1);
		struct tracepoint tracepoint = { .id = id };

		/* Probes come and go at any time. */
		if (id < 0 && (!access(*path, R_OK) || errno != EACCES))
			continue;
		if (id < 0)
			return error__new("cannot read %s; run as root", *path);
		pop_component(*path);
		tracepoint.name = mem__strdup(pop_component(*path));
		tracepoint.system = mem__strdup(pop_component(*path));
		vec__push(found, tracepoint);
	}
	return NULL;
}

void tracepoints__deinit(struct tracepoints *tracepoints)
{
	vec__for_each(tracepoint, tracepoints) {
		free(tracepoint->system);
		free(tracepoint->name);
	}
	vec__free(tracepoints);
}
