#include "util/data/header.h"

#include "util/base/strbuf.h"
#include "util/data/layout.h"
#include "util/event/name.h"

uint32_t header__add_event(struct header *header, const struct perf_event_attr *attr,
			   const char *name, const uint64_t *ids, size_t id_count)
{
	uint32_t index = header->events.len;
	struct recorded_event *event = vec__extend(&header->events, 1);
	AUTO_FREE char *made_up = name ? NULL : event_attr__name(attr);

	event->attr = *attr;
	event->name = arena__strdup(&header->arena, name ?: made_up);
	event->named = name;
	vec__append(&event->ids, ids, id_count);
	vec__for_each(id, &event->ids)
		*u64_map__at(&header->event_by_id, *id) = index;
	return index;
}

void header__add_file(struct header *header, const struct recorded_file *file)
{
	SCOPED(strbuf) struct strbuf key = { 0 };
	uint64_t numbers[] = { file->pid, file->identity.inode, file->since_ns };
	struct recorded_file copy = *file;

	strbuf__add(&key, numbers, sizeof(numbers));
	strbuf__add(&key, &file->identity.build_id, sizeof(file->identity.build_id));
	strbuf__puts(&key, file->path);

	uint32_t index = intern_table__add(&header->file_keys, key.items, key.len);

	copy.path = intern_table__string(&header->file_keys, index) + key.len - strlen(file->path);
	if (index == header->files.len)
		vec__push(&header->files, copy);
	else
		header->files.items[index] = copy;
}

/* All events of a recording keep their ids at the same place, so the first one tells where. */
static uint64_t id_of(const struct perf_event_attr *attr, const struct perf_event_header *bytes)
{
	size_t words = record_bytes__word_count(bytes), at;
	uint64_t type = attr->sample_type;

	if (!HAS(type, IDENTIFIER) && !HAS(type, ID))
		return 0;
	if (bytes->type == PERF_RECORD_SAMPLE)
		at = HAS(type, IDENTIFIER) ?
			     0 :
			     HAS(type, IP) + HAS(type, TID) + HAS(type, TIME) + HAS(type, ADDR);
	else if (attr->sample_id_all)
		at = words - (HAS(type, IDENTIFIER) ? 1 : sample_id__words_after_time(type));
	else
		return 0;
	return at < words ? record_bytes__words(bytes)[at] : 0;
}

uint32_t header__search_event(const struct header *header, const struct perf_event_header *bytes)
{
	uint64_t id = id_of(&header->events.items[0].attr, bytes);
	const uint64_t *event = u64_map__find(&header->event_by_id, id);

	if (event)
		return *event;
	return id && bytes->type == PERF_RECORD_SAMPLE ? NO_HANDLE : 0;
}

void header__deinit(struct header *header)
{
	vec__for_each(event, &header->events)
		vec__free(&event->ids);
	vec__free(&header->events);
	vec__free(&header->files);
	language_table__deinit(&header->functions);
	vec__free(&header->command_line);
	u64_map__deinit(&header->event_by_id);
	intern_table__deinit(&header->file_keys);
	arena__deinit(&header->arena);
	*header = (struct header){ 0 };
}

struct wall_span header__wall_span(const struct header *header, uint64_t first, uint64_t last)
{
	uint64_t length = last - MIN(first, last);
	uint64_t start = header->wall_clock_ns && first ?
				 header->wall_clock_ns + first - header->sample_clock_ns :
				 header->written_ns - MIN(length, header->written_ns);

	return (struct wall_span){ start, start + length };
}
