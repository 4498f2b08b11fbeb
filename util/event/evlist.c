#include "util/event/evlist.h"

#include <errno.h>
#include <sys/ioctl.h>

struct evsel *evlist__add(struct evlist *evlist, char *name, uint32_t type, uint64_t config)
{
	struct evsel *evsel = vec__extend(&evlist->events, 1);

	evsel->attr.size = PERF_ATTR_SIZE_VER7;
	evsel->attr.type = type;
	evsel->attr.config = config;
	evsel->name = name;
	evsel->leader = evlist->events.len - 1;
	evsel->scale = 1;
	return evsel;
}

struct error *evlist__set_filter(struct evlist *evlist, const char *filter)
{
	bool applied = false;

	for (size_t i = evlist->latest; i < evlist->events.len; i++) {
		struct evsel *evsel = &evlist->events.items[i];

		if (evsel->attr.type != PERF_TYPE_TRACEPOINT)
			continue;

		AUTO_FREE char *earlier = evsel->filter;

		evsel->filter = earlier ? mem__printf("(%s) && (%s)", earlier, filter) :
					  mem__strdup(filter);
		applied = true;
	}
	return applied ? NULL : error__new("must follow an -e that names a tracepoint");
}

bool evlist__has_tracepoints(const struct evlist *evlist)
{
	vec__for_each(evsel, &evlist->events)
		if (evsel->attr.type == PERF_TYPE_TRACEPOINT)
			return true;
	return false;
}

void evlist__close(struct evlist *evlist)
{
	vec__for_each(evsel, &evlist->events) {
		vec__for_each(handle, &evsel->handles)
			close(handle->fd);
		vec__free(&evsel->handles);
	}
}

void evlist__deinit(struct evlist *evlist)
{
	evlist__close(evlist);
	vec__for_each(evsel, &evlist->events) {
		free(evsel->name);
		free(evsel->tracepoint);
		free(evsel->filter);
		free(evsel->unit);
		vec__free(&evsel->cpus);
	}
	vec__free(&evlist->events);
	core_kinds__deinit(&evlist->cores);
}

static void tell_handles(const struct evsel *evsel, unsigned long request)
{
	vec__for_each(handle, &evsel->handles)
		ioctl(handle->fd, request, 0);
}

/* The members of a group count whenever its leader does. */
void evlist__enable(const struct evlist *evlist)
{
	vec__for_each(evsel, &evlist->events)
		if (evlist__is_leader(evlist, evsel) && !evsel->attr.enable_on_exec)
			tell_handles(evsel, PERF_EVENT_IOC_ENABLE);
}

void evlist__disable(const struct evlist *evlist)
{
	vec__for_each(evsel, &evlist->events)
		if (evlist__is_leader(evlist, evsel))
			tell_handles(evsel, PERF_EVENT_IOC_DISABLE);
}

struct error *evsel__read(const struct evsel *evsel, const struct event_handle *handle,
			  struct event_count *count)
{
	uint64_t format = evsel->attr.read_format;
	uint64_t words[5] = { 0 };
	const uint64_t *word = words;

	if (read(handle->fd, words, sizeof(words)) < 0)
		return error__system(errno, "cannot read %s", evsel->name);
	count->value = *word++;
	count->time_enabled = format & PERF_FORMAT_TOTAL_TIME_ENABLED ? *word++ : 0;
	count->time_running = format & PERF_FORMAT_TOTAL_TIME_RUNNING ? *word++ : 0;
	word += !!(format & PERF_FORMAT_ID);
	count->lost = format & PERF_FORMAT_LOST ? *word : 0;
	return NULL;
}

uint64_t evsel__lost(const struct evsel *evsel)
{
	struct event_count count = { 0 };
	uint64_t lost = 0;

	vec__for_each(handle, &evsel->handles)
		if (succeeded(evsel__read(evsel, handle, &count)))
			lost += count.lost;
	return lost;
}
