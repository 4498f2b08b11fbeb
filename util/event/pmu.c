#include "util/event/pmu.h"

#include <dirent.h>
#include <inttypes.h>

#include "util/base/file.h"
#include "util/event/name.h"

#define KERNEL_PMUS "/sys/bus/event_source/devices"

/* Leaves out hidden files, and those such as EVENT.unit that describe another. */
static int is_event_name(const struct dirent *entry)
{
	return !strchr(entry->d_name, '.');
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static void list_directory(const char *path, int (*wanted)(const struct dirent *),
			   struct words *names)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(path, &entries, wanted, alphasort);

	for (int i = 0; i < count; i++) {
		vec__push(names, mem__strdup(entries[i]->d_name));
		free(entries[i]);
	}
}

static void list_folder(const char *directory, const char *pmu, const char *folder,
			struct words *names)
{
	AUTO_FREE char *path = mem__printf("%s/%s/%s", directory ?: KERNEL_PMUS, pmu, folder);

	list_directory(path, is_event_name, names);
}

/* The line in one of a PMU's files, for the caller to free; NULL if there is no such file. */
PRINTF_LIKE(3, 4)
static char *read_property(const char *directory, const char *pmu, const char *format, ...)
{
	AUTO_FREE char *file = FORMAT_ARGUMENTS(format);

	AUTO_FREE char *path = mem__printf("%s/%s/%s", directory ?: KERNEL_PMUS, pmu, file);

	return file__first_line(path);
}

void pmu__list(const char *directory, struct words *names)
{
	list_directory(directory ?: KERNEL_PMUS, is_visible, names);
}

void pmu__list_events(const char *directory, const char *pmu, struct words *names)
{
	list_folder(directory, pmu, "events", names);
}

static struct error *unknown(const char *what, const char *typed, const struct words *known,
			     const char *otherwise)
{
	struct suggestion suggestion = { .typed = typed };

	vec__for_each(name, known)
		suggestion__consider(&suggestion, *name);
	return suggestion__error(&suggestion, what, otherwise);
}

struct error *pmu__configure(const char *directory, const char *pmu, struct evsel *evsel)
{
	AUTO_FREE char *type = read_property(directory, pmu, "type");
	/* A unit outside the cores names the CPUs that read it; a kind of core names its own. */
	AUTO_FREE char *readers = read_property(directory, pmu, "cpumask");
	AUTO_FREE char *cores = read_property(directory, pmu, "cpus");
	uint64_t number;

	if (!type) {
		SCOPED(words) struct words known = { 0 };

		pmu__list(directory, &known);
		return unknown("PMU", pmu, &known, "see 'profiler list'");
	}
	TRY(parse__number(type, UINT32_MAX, &number));
	evsel->attr.type = number;
	evsel->taskless = evsel->own_cpus = readers != NULL;
	return readers || cores ? parse__ranges(readers ?: cores, INT32_MAX, &evsel->cpus) : NULL;
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return strcmp(name, "config2") ? NULL : &attr->config2;
}

/* Spreads @value over the bits that @layout names, as in "config:0-7,32-35". */
static struct error *deposit(struct perf_event_attr *attr, char *layout, uint64_t value)
{
	__u64 *word = config_word(attr, strsep(&layout, ":"));
	AUTO_VEC struct u32_vec bits = { 0 };
	uint64_t rest = value;

	if (!word || !layout)
		return error__new("needs a part of perf_event_attr that we do not know");
	TRY(parse__ranges(layout, 63, &bits));
	vec__for_each(bit, &bits) {
		*word = (*word & ~(UINT64_C(1) << *bit)) | (rest & 1) << *bit;
		rest >>= 1;
	}
	return rest ? error__new("%#" PRIx64 " does not fit in %zu bits", value, bits.len) : NULL;
}

static struct error *apply_field(const char *directory, const char *pmu, const char *term,
				 uint64_t value, struct evsel *evsel)
{
	AUTO_FREE char *layout = read_property(directory, pmu, "format/%s", term);
	__u64 *word = config_word(&evsel->attr, term);
	SCOPED(words) struct words known = { 0 };

	if (layout)
		return error__wrap(deposit(&evsel->attr, layout, value), "%s", term);
	if (word) {
		*word = value;
		return NULL;
	}
	list_folder(directory, pmu, "format", &known);
	pmu__list_events(directory, pmu, &known);

	AUTO_FREE char *advice = mem__printf("see %s/%s/format", directory ?: KERNEL_PMUS, pmu);

	return unknown("term", term, &known, advice);
}

/* A named event is a list of terms, such as "event=0x3c,umask=0x1,any". */
static struct error *apply_definition(const char *directory, const char *pmu,
				      const char *definition, struct evsel *evsel)
{
	SCOPED(words) struct words terms = { 0 };

	words__split(&terms, definition, ",");
	vec__for_each(term, &terms) {
		char *text = *term;
		const char *name = strsep(&text, "=");
		uint64_t value = 1;

		/* A question mark leaves the value to the user. */
		if (text && !strcmp(text, "?"))
			continue;
		if (text)
			TRY(parse__number(text, UINT64_MAX, &value));
		TRY(apply_field(directory, pmu, name, value, evsel));
	}
	return NULL;
}

bool pmu__is_of_cores(const char *directory, const char *pmu)
{
	AUTO_FREE char *cores = read_property(directory, pmu, "cpus");

	return cores || !strcmp(pmu, "cpu");
}

/* As in cpu_atom/cycles/. The event keeps the CPUs of its PMU. */
static bool apply_generic(const char *directory, const char *pmu, const char *term,
			  struct evsel *evsel)
{
	const struct generic_event *event = generic_event__find(term);

	if (!event || event->type == PERF_TYPE_SOFTWARE || !pmu__is_of_cores(directory, pmu))
		return false;
	evsel->attr.type = event->type;
	evsel->attr.config = event->config;
	evsel->attr.exclude_guest = true;
	return true;
}

struct error *pmu__apply_term(const char *directory, const char *pmu, const char *term,
			      uint64_t value, struct evsel *evsel)
{
	AUTO_FREE char *definition = read_property(directory, pmu, "events/%s", term);

	if (!definition && apply_generic(directory, pmu, term, evsel))
		return NULL;
	if (!definition)
		return apply_field(directory, pmu, term, value, evsel);

	AUTO_FREE char *scale = read_property(directory, pmu, "events/%s.scale", term);

	if (scale)
		TRY(parse__decimal(scale, &evsel->scale));
	free(evsel->unit);
	evsel->unit = read_property(directory, pmu, "events/%s.unit", term);
	return apply_definition(directory, pmu, definition, evsel);
}
