#include "util/probe/stamp.h"

#include <inttypes.h>

#include "util/base/file.h"
#include "util/symbol/binary.h"

#define STAMP_FOLDER "/run/profiler/probes"
#define STAMP_VERSION "1"

static char *stamp_path(const char *group, const char *event)
{
	return mem__printf(STAMP_FOLDER "/%s:%s", group, event);
}

static char *file_of(const struct probe *probe)
{
	const char *colon = strrchr(probe->place, ':');

	return mem__strndup(probe->place, colon ? colon - probe->place : 0);
}

/* The kernel lists offsets with zeros in front. */
static uint64_t offset_of(const struct probe *probe)
{
	return strtoull((strrchr(probe->place, ':') ?: ":") + 1, NULL, 0);
}

/* A stamp is one line: "VERSION OFFSET PATH", which says whose it is, and the file's identity. */
static char *stamp_subject(const struct probe *probe)
{
	AUTO_FREE char *file = file_of(probe);

	return mem__printf(STAMP_VERSION " %#" PRIx64 " %s ", offset_of(probe), file);
}

static char *identify(const char *path)
{
	AUTO(binary) struct binary *binary = NULL;

	if (!succeeded(binary__open(path, &binary)))
		return mem__strdup("missing");

	struct build_id contents = binary__content_hash(binary);

	/* A linker may get the inode's number again for the new file. */
	return mem__printf("%ju.%u %s", (uintmax_t)binary->status.st_ino, binary->generation,
			   build_id__text(&contents).hex);
}

static struct error *write_stamp(const struct probe *probe, const char *identity)
{
	SCOPED(staged_file) struct staged_file stamp = { 0 };
	AUTO_FREE char *path = stamp_path(probe->group, probe->event),
		       *subject = stamp_subject(probe);
	AUTO_FREE char *line = mem__printf("%s%s\n", subject, identity);

	TRY(file__make_directories(STAMP_FOLDER, 0755));
	TRY(staged_file__create(&stamp, path));
	TRY(file__write_all(stamp.fd, path, line, strlen(line)));
	fchmod(stamp.fd, 0644);
	return staged_file__publish(&stamp);
}

struct error *probes__stamp(const struct probes *probes)
{
	AUTO_FREE char *identity = NULL;

	vec__for_each(probe, &probes->list) {
		if (probe->in_kernel || !probes__is_first(probes, probe))
			continue;

		AUTO_FREE char *file = file_of(probe);

		/* Probes that are set together are in one file. */
		identity = identity ?: identify(file);
		TRY(write_stamp(probe, identity));
	}
	return NULL;
}

void probe__remove_stamp(const struct probe *probe)
{
	AUTO_FREE char *path = stamp_path(probe->group, probe->event);

	unlink(path);
}

bool probe__is_stale(const struct probe *probe)
{
	AUTO_FREE char *path = stamp_path(probe->group, probe->event),
		       *line = file__first_line(path);
	AUTO_FREE char *subject = stamp_subject(probe), *file = file_of(probe);

	if (!line || strncmp(line, subject, strlen(subject)) != 0)
		return false;

	AUTO_FREE char *identity = identify(file);

	return strcmp(line + strlen(subject), identity) != 0;
}

struct error *probes__check_event(const struct probes *probes, const char *name)
{
	vec__for_each(probe, &probes->list) {
		AUTO_FREE char *tracepoint = mem__printf("%s:%s", probe->group, probe->event);
		AUTO_FREE char *file = file_of(probe);

		if (!strcmp(tracepoint, name) && probe__is_stale(probe))
			return error__new(
				"%s has changed since %s:%s was set in it; remove the probe with "
				"'profiler probe -d %s:%s', and add it again",
				file, probe->group, probe->event, probe->group, probe->event);
	}
	return NULL;
}

struct error *evlist__check_probes(const struct evlist *evlist)
{
	SCOPED(probes) struct probes probes = { 0 };
	bool listed = false;

	for (size_t i = evlist->latest; i < evlist->events.len; i++) {
		const struct evsel *evsel = &evlist->events.items[i];

		if (!evsel->tracepoint)
			continue;
		if (!listed)
			error__free(probes__read(&probes));
		listed = true;

		AUTO_FREE char *name = mem__strdup(evsel->tracepoint);

		name[strcspn(name, "/")] = ':';
		TRY(probes__check_event(&probes, name));
	}
	return NULL;
}
