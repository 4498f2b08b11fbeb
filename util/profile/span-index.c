#include "util/profile/span-index.h"

#include "util/base/text.h"
#include "util/data/span.h"
#include "util/event/made-up.h"

const char *recorded_event__span_name(const struct recorded_event *event)
{
	if (event_attr__made_up(&event->attr, event->name) != MADE_UP_SPAN)
		return NULL;
	return event->name +
	       (text__starts_with(event->name, SPAN_EVENT_PREFIX) ? strlen(SPAN_EVENT_PREFIX) : 0);
}

const char *sample__span_arguments(const struct sample *sample, struct strbuf *scratch)
{
	struct extra text = sample__extra(sample, EXTRA_SPAN_ARGUMENTS);
	uint64_t ending = sample__number(sample, EXTRA_SPAN_ENDING, ENDING_USUAL);

	strbuf__clear(scratch);
	if (text.words)
		strbuf__add(scratch, text.words, strnlen((const char *)text.words, text.size));
	/* A query, say, is often written over several lines. */
	vec__for_each(character, scratch)
		if (strchr("\t\r\n", *character))
			*character = ' ';
	if (ending != ENDING_USUAL)
		strbuf__printf(scratch, "%s[%s]", scratch->len ? " " : "",
			       ending == ENDING_EXCEPTION ? "threw" : "until a tail call");
	return strbuf__text(scratch);
}

static void add_span(struct span_index *index, const struct record *record, const char *name,
		     struct strbuf *scratch)
{
	struct extra extra = sample__extra(&record->sample, EXTRA_SPAN_PIECES);
	const struct span_piece whole = { record->tid,
					  record->time - MIN(record->sample.period, record->time),
					  record->time };
	const struct span_piece *pieces = extra.words ? (const void *)extra.words : &whole;
	size_t count = extra.words ? extra.size / sizeof(*pieces) : 1;
	const char *arguments = sample__span_arguments(&record->sample, scratch);

	name = intern_table__keep(&index->strings, name);
	arguments = intern_table__keep(&index->strings, arguments);
	for (size_t i = 0; i < count; i++)
		vec__push(&index->spans,
			  (struct indexed_span){ pieces[i].start, pieces[i].end, pieces[i].tid,
						 NO_HANDLE, name, arguments });
}

static int compare_spans(const void *left, const void *right)
{
	const struct indexed_span *a = left, *b = right;

	return COMPARE(a->tid, b->tid) ?: COMPARE(a->start, b->start) ?: COMPARE(b->end, a->end);
}

/* From @number outwards, the first span of @tid that lasts until @time; or NO_HANDLE. */
static uint32_t find_open(const struct span_index *index, uint32_t number, uint32_t tid,
			  uint64_t time)
{
	if (number == NO_HANDLE || index->spans.items[number].tid != tid)
		return NO_HANDLE;
	while (number != NO_HANDLE && index->spans.items[number].end < time)
		number = index->spans.items[number].enclosing;
	return number;
}

struct error *span_index__build(struct span_index *index, const struct reader *reader,
				uint64_t least)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };
	AUTO(reader) struct reader *again = NULL;
	const struct record *record;

	TRY(reader__reopen(reader, &again));

	const struct header *header = reader__header(again);

	for (;;) {
		TRY(reader__next(again, &record));
		if (!record)
			break;

		const char *name =
			record->kind == RECORD_SAMPLE ?
				recorded_event__span_name(&header->events.items[record->event]) :
				NULL;

		if (name && record->sample.period >= MAX(least, 1))
			add_span(index, record, name, &scratch);
	}
	vec__sort(&index->spans, compare_spans);
	for (uint32_t i = 1; i < index->spans.len; i++) {
		struct indexed_span *span = &index->spans.items[i];

		span->enclosing = find_open(index, i - 1, span->tid, span->start);
	}
	return NULL;
}

const struct indexed_span *span_index__find(const struct span_index *index, uint32_t tid,
					    uint64_t time)
{
	const struct indexed_span wanted = { time, .tid = tid };
	size_t low = 0, high = index->spans.len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (compare_spans(&index->spans.items[middle], &wanted) <= 0)
			low = middle + 1;
		else
			high = middle;
	}

	uint32_t number = find_open(index, low ? low - 1 : NO_HANDLE, tid, time);

	return number == NO_HANDLE ? NULL : &index->spans.items[number];
}

void span_index__deinit(struct span_index *index)
{
	vec__free(&index->spans);
	intern_table__deinit(&index->strings);
}
