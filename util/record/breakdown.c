#include "util/record/breakdown.h"

#include <glob.h>

#include "util/base/file.h"
#include "util/base/hash.h"
#include "util/base/text.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu/cpu%d"

const char *breakdown__name(enum breakdown kind)
{
	static const char *const names[] = { "",      "thread", "cpu",	  "core", "cluster",
					     "cache", "die",	"socket", "node" };

	return names[kind];
}

/* A machine that has no such level says -1, or nothing. */
static long topology(int cpu, const char *name)
{
	AUTO_FREE char *path = mem__printf(CPU_DIRECTORY "/topology/%s", cpu, name);
	long id = file__number(path, 0);

	return MAX(id, 0);
}

static char *node_label(int cpu)
{
	AUTO_FREE char *pattern = mem__printf(CPU_DIRECTORY "/node[0-9]*", cpu);
	glob_t found;

	if (glob(pattern, 0, NULL, &found))
		return mem__strdup("N0");

	char *label = mem__printf("N%s", strrchr(found.gl_pathv[0], '/') + strlen("/node"));

	globfree(&found);
	return label;
}

/* As in perf, a cache is numbered by the first CPU that shares it. */
static void add_last_cache(struct strbuf *label, int cpu)
{
	long last_level = 0, first_cpu = cpu;

	for (int index = 0;; index++) {
		AUTO_FREE char *path = mem__printf(CPU_DIRECTORY "/cache/index%d/level", cpu,
						   index);
		AUTO_FREE char *list = mem__printf(CPU_DIRECTORY "/cache/index%d/shared_cpu_list",
						   cpu, index);
		AUTO_FREE char *sharers = file__first_line(list);
		long level = file__number(path, 0);

		if (!sharers)
			break;
		if (level > last_level) {
			last_level = level;
			first_cpu = strtol(sharers, NULL, 10);
		}
	}
	strbuf__printf(label, "-L%ld-ID%ld", last_level, first_cpu);
}

static char *thread_label(int tid)
{
	AUTO_FREE char *path = mem__printf("/proc/%d/comm", tid);
	AUTO_FREE char *comm = file__first_line(path);
	SCOPED(strbuf) struct strbuf scratch = { 0 };

	return mem__printf("%s-%d", text__printable(&scratch, comm ?: "unknown"), tid);
}

static char *label_of(enum breakdown kind, int member)
{
	SCOPED(strbuf) struct strbuf label = { 0 };

	if (kind == BREAKDOWN_THREAD)
		return thread_label(member);
	if (kind == BREAKDOWN_CPU)
		return mem__printf("CPU%d", member);
	if (kind == BREAKDOWN_NODE)
		return node_label(member);
	strbuf__printf(&label, "S%ld", topology(member, "physical_package_id"));
	if (kind != BREAKDOWN_SOCKET)
		strbuf__printf(&label, "-D%ld", topology(member, "die_id"));
	if (kind == BREAKDOWN_CORE)
		strbuf__printf(&label, "-C%ld", topology(member, "core_id"));
	if (kind == BREAKDOWN_CLUSTER)
		strbuf__printf(&label, "-CLS%ld", topology(member, "cluster_id"));
	if (kind == BREAKDOWN_CACHE)
		add_last_cache(&label, member);
	return strbuf__take(&label);
}

static int member_of(enum breakdown kind, const struct event_handle *handle)
{
	return kind == BREAKDOWN_THREAD ? handle->tid : handle->cpu;
}

static void add_member(struct counted_parts *parts, enum breakdown kind, int member)
{
	AUTO_FREE char *label = label_of(kind, member);

	vec__for_each(part, parts) {
		if (!strcmp(part->label, label)) {
			vec__push(&part->members, member);
			return;
		}
	}
	vec__push(parts, (struct counted_part){ kind, .label = TAKE(label) });
	vec__push(&vec__last(parts)->members, member);
}

void counted_parts__find(struct counted_parts *parts, enum breakdown kind,
			 const struct evlist *events)
{
	SCOPED(u64_map) struct u64_map uses = { 0 };

	vec__for_each(evsel, &events->events) {
		vec__for_each(handle, &evsel->handles) {
			int member = member_of(kind, handle);

			if (kind && member >= 0 && !(*u64_map__at(&uses, member))++)
				add_member(parts, kind, member);
		}
	}
}

void counted_parts__deinit(struct counted_parts *parts)
{
	vec__for_each(part, parts) {
		free(part->label);
		vec__free(&part->members);
	}
	vec__free(parts);
}

bool counted_part__has(const struct counted_part *part, const struct event_handle *handle)
{
	if (!part)
		return true;
	vec__for_each(member, &part->members)
		if ((int)*member == member_of(part->kind, handle))
			return true;
	return false;
}
