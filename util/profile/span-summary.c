#include "util/profile/span-summary.h"

#include <inttypes.h>

#include "util/base/text.h"
#include "util/data/span.h"
#include "util/profile/sample-context.h"

enum { BAR_WIDTH = 40 };

static struct span_statistics *kind_of(struct span_summary *summary, const struct profile *profile,
				       uint32_t event)
{
	while (summary->kinds.len <= event) {
		const struct profile_event *next = &profile->events.items[summary->kinds.len];
		struct recorded_event recorded = { .attr = next->attr, .name = (char *)next->name };

		vec__extend(&summary->kinds, 1)->name = recorded_event__span_name(&recorded);
	}
	return &summary->kinds.items[event];
}

static void list_if_slow(struct span_summary *summary, struct span_statistics *kind,
			 const struct record *record, struct task task)
{
	SCOPED(strbuf) struct strbuf arguments = { 0 };
	uint64_t duration = record->sample.period;
	size_t place = kind->slowest.len;

	while (place && kind->slowest.items[place - 1].duration < duration)
		place--;
	if (place == summary->most_listed)
		return;
	if (kind->slowest.len == summary->most_listed)
		free(kind->slowest.items[--kind->slowest.len].arguments);
	vec__extend(&kind->slowest, 1);

	struct slow_span *span = &kind->slowest.items[place];

	memmove(span + 1, span, (kind->slowest.len - 1 - place) * sizeof(*span));
	text__escape(&arguments, sample__span_arguments(&record->sample, &summary->scratch));
	*span = (struct slow_span){ record->time - MIN(duration, record->time), duration, task,
				    strbuf__take(&arguments) };
}

void span_summary__add(struct span_summary *summary, const struct profile *profile,
		       const struct profile_sample *sample)
{
	const struct record *record = sample->context->record;
	struct span_statistics *kind = kind_of(summary, profile, sample->event);

	/* A selection of times cuts a span into pieces. It counts, whole, with its last. */
	if (!kind->name || sample->time != record->time)
		return;
	vec__push(&kind->durations, record->sample.period);
	kind->total += record->sample.period;
	kind->cut_short += sample__number(&record->sample, EXTRA_SPAN_ENDING, 0) ==
			   ENDING_TAIL_CALL;
	list_if_slow(summary, kind, record, profile->tasks.items[sample->task]);
}

static int compare_durations(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Bounds go 1, 2, 5, 10, 20 and so on. */
static uint64_t next_bound(uint64_t bound)
{
	uint64_t digit = bound;

	while (digit >= 10)
		digit /= 10;
	if (bound > UINT64_MAX / 3)
		return UINT64_MAX;
	return digit == 2 ? bound / 2 * 5 : bound * 2;
}

static void make_histogram(struct span_statistics *kind)
{
	struct span_bucket bucket = { 0, 1, .count = 0 };
	uint64_t largest = 0;

	vec__for_each(duration, &kind->durations) {
		while (*duration >= bucket.to && bucket.to != UINT64_MAX) {
			if (bucket.count || kind->histogram.len)
				vec__push(&kind->histogram, bucket);
			bucket = (struct span_bucket){ bucket.to, next_bound(bucket.to),
						       .count = 0 };
		}
		bucket.count++;
		largest = MAX(largest, bucket.count);
	}
	if (bucket.count)
		vec__push(&kind->histogram, bucket);
	vec__for_each(each, &kind->histogram)
		each->largest_count = largest;
}

void span_summary__finish(struct span_summary *summary, const struct profile *profile)
{
	for (uint32_t event = 0; event < profile->events.len; event++) {
		struct span_statistics *kind = kind_of(summary, profile, event);

		kind->unpaired = profile->events.items[event].unpaired;
		vec__sort(&kind->durations, compare_durations);
		make_histogram(kind);
	}
}

void span_summary__deinit(struct span_summary *summary)
{
	vec__for_each(kind, &summary->kinds) {
		vec__for_each(span, &kind->slowest)
			free(span->arguments);
		vec__free(&kind->slowest);
		vec__free(&kind->durations);
		vec__free(&kind->histogram);
	}
	vec__free(&summary->kinds);
	strbuf__deinit(&summary->scratch);
}

static struct cell read_count(UNUSED const struct column *column, const void *row,
			      UNUSED struct strbuf *scratch)
{
	return cell__amount(((const struct span_statistics *)row)->durations.len, UNIT_COUNT);
}

static struct cell read_mean(UNUSED const struct column *column, const void *row,
			     UNUSED struct strbuf *scratch)
{
	const struct span_statistics *kind = row;

	return kind->durations.len ?
		       cell__amount(kind->total / kind->durations.len, UNIT_NANOSECONDS) :
		       cell__none();
}

/* The shortest duration that the column's percentage of the spans do not exceed. */
static struct cell read_percentile(const struct column *column, const void *row,
				   UNUSED struct strbuf *scratch)
{
	const struct u64_vec *durations = &((const struct span_statistics *)row)->durations;
	size_t rank = howmany(durations->len * (uintptr_t)column->data, 100);

	return rank ? cell__amount(durations->items[rank - 1], UNIT_NANOSECONDS) : cell__none();
}

void span_statistics__add_columns(struct columns *columns)
{
	static const struct column all[] = {
		{ "count", "Count", .read = read_count },
		{ "total", "Total", COLUMN_NANOSECONDS(struct span_statistics, total) },
		{ "mean", "Mean", .read = read_mean },
		{ "p50", "p50", .read = read_percentile, .data = (void *)50 },
		{ "p99", "p99", .read = read_percentile, .data = (void *)99 },
		{ "longest", "Longest", .read = read_percentile, .data = (void *)100 },
		{ "unpaired", "Unpaired", COLUMN_COUNT(struct span_statistics, unpaired) },
		{ "name", "Span", COLUMN_TEXT(struct span_statistics, name) },
	};

	vec__append(columns, all, ARRAY_SIZE(all));
}

static struct cell read_bar(UNUSED const struct column *column, const void *row,
			    struct strbuf *scratch)
{
	const struct span_bucket *bucket = row;

	strbuf__clear(scratch);
	strbuf__repeat(scratch, '#', howmany(bucket->count * BAR_WIDTH, bucket->largest_count));
	return cell__text(strbuf__text(scratch));
}

void span_bucket__add_columns(struct columns *columns)
{
	static const struct column all[] = {
		{ "from", "From", COLUMN_NANOSECONDS(struct span_bucket, from) },
		{ "to", "To", COLUMN_NANOSECONDS(struct span_bucket, to) },
		{ "count", "Count", COLUMN_COUNT(struct span_bucket, count) },
		{ NULL, "Histogram", .is_text = true, .read = read_bar },
	};

	vec__append(columns, all, ARRAY_SIZE(all));
}

/* As --time takes it. */
static struct cell read_start(UNUSED const struct column *column, const void *row,
			      struct strbuf *scratch)
{
	struct cell cell = cell__amount(((const struct slow_span *)row)->start, UNIT_NANOSECONDS);

	strbuf__clear(scratch);
	strbuf__printf(scratch, "%" PRIu64 ".%06" PRIu64, cell.amount / NSEC_PER_SEC,
		       cell.amount % NSEC_PER_SEC / NSEC_PER_USEC);
	cell.shown = strbuf__text(scratch);
	return cell;
}

static struct cell read_tid(UNUSED const struct column *column, const void *row,
			    UNUSED struct strbuf *scratch)
{
	return cell__integer(((const struct slow_span *)row)->task.tid);
}

void slow_span__add_columns(struct columns *columns)
{
	static const struct column all[] = {
		{ "duration", "Duration", COLUMN_NANOSECONDS(struct slow_span, duration) },
		{ "start", "Start", .read = read_start },
		{ "tid", "Thread", .read = read_tid },
		{ "comm", "Command", COLUMN_TEXT(struct slow_span, task.comm) },
		{ "arguments", "Arguments", COLUMN_TEXT(struct slow_span, arguments) },
	};

	vec__append(columns, all, ARRAY_SIZE(all));
}
