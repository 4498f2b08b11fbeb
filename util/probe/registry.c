#include "util/probe/registry.h"

#include <errno.h>
#include <fcntl.h>

#include "util/base/file.h"
#include "util/base/parse.h"
#include "util/event/tracepoint.h"

enum { LARGEST_LIST = 64 << 20 };

void probes__deinit(struct probes *probes)
{
	vec__free(&probes->list);
	arena__deinit(&probes->strings);
}

const struct probe *probes__find(const struct probes *probes, const char *group, const char *event)
{
	vec__for_each(probe, &probes->list)
		if (!strcmp(probe->event, event) && !strcmp(probe->group, group))
			return probe;
	return NULL;
}

/* Appends "NAME=:TYPE " for each argument. */
static void add_fields(const struct probe *probe, struct strbuf *out)
{
	SCOPED(words) struct words arguments = { 0 };

	words__split(&arguments, probe->arguments, " ");
	vec__for_each(argument, &arguments)
		strbuf__printf(out, "%.*s=%s ",
			       strchr(*argument, '=') ? (int)strcspn(*argument, "=") : 0, *argument,
			       strrchr(*argument, ':') ?: "");
}

bool probe__has_same_fields(const struct probe *probe, const struct probe *other)
{
	SCOPED(strbuf) struct strbuf ours = { 0 }, theirs = { 0 };

	add_fields(probe, &ours);
	add_fields(other, &theirs);
	return !strcmp(strbuf__text(&ours), strbuf__text(&theirs));
}

void probes__parse(struct probes *probes, const char *text, bool in_kernel)
{
	for (char *rest = arena__strdup(&probes->strings, text), *line;
	     (line = strsep(&rest, "\n"));) {
		struct probe probe = { .in_kernel = in_kernel, .is_return = line[0] == 'r' };

		strsep(&line, ":");
		probe.group = strsep(&line, "/");
		probe.event = strsep(&line, " ");
		if (!line)
			continue;
		probe.arguments = line + strcspn(line, " ");
		probe.place = arena__strndup(&probes->strings, line, probe.arguments - line);
		vec__push(&probes->list, probe);
	}
}

static struct error *tracefs_path(const char *name, char **path)
{
	const char *directory;

	TRY(tracefs__locate(&directory));
	*path = mem__printf("%s/%s", directory, name);
	return NULL;
}

static const char *list_name(bool in_kernel)
{
	return in_kernel ? "kprobe_events" : "uprobe_events";
}

static struct error *read_list(struct probes *probes, bool in_kernel)
{
	SCOPED(strbuf) struct strbuf text = { 0 };
	AUTO_FREE char *path = NULL;

	TRY(tracefs_path(list_name(in_kernel), &path));
	if (access(path, F_OK))
		return NULL;
	TRY(error__advise(file__read(path, LARGEST_LIST, &text), "run as root"));
	probes__parse(probes, strbuf__text(&text), in_kernel);
	return NULL;
}

struct error *probes__read(struct probes *probes)
{
	return read_list(probes, true) ?: read_list(probes, false);
}

/* Never O_TRUNC, which would remove everyone's probes. */
struct error *probe_list__open(bool in_kernel, int *fd)
{
	AUTO_FREE char *path = NULL;

	TRY(tracefs_path(list_name(in_kernel), &path));
	*fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (*fd >= 0)
		return NULL;
	if (errno != ENOENT)
		return error__advise(error__system(errno, "%s", path), "run as root");
	return error__new("this kernel has no %s (it was built without CONFIG_%s_EVENTS); -D still "
			  "shows the definition",
			  in_kernel ? "kprobes" : "uprobes", in_kernel ? "KPROBE" : "UPROBE");
}

/* The log has "[TIME] SUBSYSTEM: error: REASON", and then the line that was refused. */
static struct error *refusal(int code, const char *line)
{
	static const char label[] = ": error: ";
	SCOPED(strbuf) struct strbuf log = { 0 };
	SCOPED(words) struct words entries = { 0 };
	AUTO_FREE char *path = NULL;

	if (succeeded(tracefs_path("error_log", &path) ?: file__read(path, LARGEST_LIST, &log)))
		words__split(&entries, strbuf__text(&log), "\n");
	for (size_t i = entries.len; i-- > 1;) {
		const char *reason = strstr(entries.items[i - 1], label);

		if (reason && strstr(entries.items[i], line))
			return error__new("the kernel refuses '%s': %s", line,
					  reason + strlen(label));
	}
	return error__system(code, "the kernel refuses '%s'", line);
}

static struct error *install(const struct probe *probe)
{
	SCOPED(strbuf) struct strbuf line = { 0 };
	AUTO_CLOSE int fd = -1;

	TRY(probe_list__open(probe->in_kernel, &fd));
	probe__format(probe, &line);
	return write(fd, line.items, line.len) < 0 ? refusal(errno, strbuf__text(&line)) : NULL;
}

/* Before Linux 5.4, a second place of an event silently replaces the first. */
static struct error *check_places(const struct probes *probes, const struct probe *probe)
{
	SCOPED(probes) struct probes set = { 0 };
	const struct probe *first = probes__find(probes, probe->group, probe->event);

	TRY(probes__read(&set));
	vec__for_each(each, &set.list)
		if (!strcmp(each->event, first->event) && !strcmp(each->group, first->group) &&
		    !probes__is_first(&set, each))
			return NULL;
	return error__new("%s:%s needs probes in several places, which takes Linux 5.4 or later",
			  probe->group, probe->event);
}

struct error *probes__install(const struct probes *probes)
{
	bool checked = false;

	vec__for_each(probe, &probes->list) {
		struct error *error = install(probe);

		if (!error && !checked && !probes__is_first(probes, probe)) {
			error = check_places(probes, probe);
			checked = true;
		}
		if (!error)
			continue;
		for (const struct probe *done = probes->list.items; done < probe; done++)
			error__free(probe__remove(done));
		return error;
	}
	return NULL;
}

char *probe__removal(const struct probe *probe)
{
	return mem__printf("-:%s/%s", probe->group, probe->event);
}

struct error *probe__remove(const struct probe *probe)
{
	AUTO_FREE char *line = probe__removal(probe);
	AUTO_CLOSE int fd = -1;

	TRY(probe_list__open(probe->in_kernel, &fd));
	if (write(fd, line, strlen(line)) >= 0)
		return NULL;
	if (errno == EBUSY)
		return error__new("%s:%s is in use; end the recording that uses it first",
				  probe->group, probe->event);
	return error__system(errno, "cannot remove %s:%s", probe->group, probe->event);
}

void probe__format(const struct probe *probe, struct strbuf *out)
{
	strbuf__printf(out, "%c:%s/%s %s%s", probe->is_return ? 'r' : 'p', probe->group,
		       probe->event, probe->place, probe->arguments);
}
