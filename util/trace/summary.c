#include "util/trace/summary.h"

#include <math.h>

static struct syscall_thread *thread_of(struct syscall_summary *summary, const struct syscall *call)
{
	uint32_t number = u64_map__number(&summary->thread_numbers, call->tid);

	if (number == summary->threads.len)
		vec__push(&summary->threads, (struct syscall_thread){ .tid = call->tid });

	struct syscall_thread *thread = &summary->threads.items[number];

	if (!thread->comm || strcmp(thread->comm, call->comm) != 0) {
		free(thread->comm);
		thread->comm = mem__strdup(call->comm);
	}
	return thread;
}

void syscall_summary__add(struct syscall_summary *summary, const struct syscall *call)
{
	/* A call that is cut in two by lost records must not count twice. */
	if (!call->has_end)
		return;

	uint64_t key = (uint64_t)call->tid << 33 | (uint64_t)call->id.is_compat << 32 |
		       (uint32_t)call->id.number;
	uint32_t number = u64_map__number(&summary->row_numbers, key);

	if (number == summary->rows.len)
		vec__push(&summary->rows,
			  (struct syscall_row){ call->tid, call->id, .least = UINT64_MAX });

	struct syscall_row *row = &summary->rows.items[number];

	summary->calls++;
	thread_of(summary, call)->calls++;
	row->calls++;
	if (syscall__failed(call->result)) {
		row->errors++;
		++*u64_map__at(&row->by_error, -call->result);
	}
	if (!call->has_start)
		return;
	row->timed++;
	row->total += call->duration;
	row->least = MIN(row->least, call->duration);
	row->most = MAX(row->most, call->duration);
	row->squares += (double)call->duration * (double)call->duration;
}

static int compare_threads(const void *left, const void *right)
{
	const struct syscall_thread *a = left, *b = right;

	return COMPARE(a->calls, b->calls) ?: COMPARE(a->tid, b->tid);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct syscall_row *a = left, *b = right;

	return COMPARE(u64_map__number(context, a->tid), u64_map__number(context, b->tid)) ?:
		       COMPARE(b->total, a->total)					   ?:
		       COMPARE(a->id.number, b->id.number);
}

void syscall_summary__sort(struct syscall_summary *summary)
{
	SCOPED(u64_map) struct u64_map ranks = { 0 };

	vec__sort(&summary->threads, compare_threads);
	vec__for_each(thread, &summary->threads)
		u64_map__number(&ranks, thread->tid);
	vec__sort_with(&summary->rows, compare_rows, &ranks);
}

void syscall_summary__deinit(struct syscall_summary *summary)
{
	vec__for_each(row, &summary->rows)
		u64_map__deinit(&row->by_error);
	vec__for_each(thread, &summary->threads)
		free(thread->comm);
	vec__free(&summary->rows);
	vec__free(&summary->threads);
	u64_map__deinit(&summary->row_numbers);
	u64_map__deinit(&summary->thread_numbers);
}

static struct cell read_name(UNUSED const struct column *column, const void *row,
			     struct strbuf *scratch)
{
	strbuf__clear(scratch);
	strbuf__puts(scratch, syscall_id__name(((const struct syscall_row *)row)->id).text);
	return cell__text(strbuf__text(scratch));
}

static struct cell milliseconds(const struct syscall_row *row, uint64_t nanoseconds,
				struct strbuf *scratch)
{
	struct cell cell = cell__amount(nanoseconds, UNIT_NANOSECONDS);

	if (!row->timed)
		return (struct cell){ CELL_NONE, .shown = "?" };
	strbuf__clear(scratch);
	strbuf__printf(scratch, "%.3f", (double)nanoseconds / NSEC_PER_MSEC);
	cell.shown = strbuf__text(scratch);
	return cell;
}

static struct cell read_time(const struct column *column, const void *row, struct strbuf *scratch)
{
	return milliseconds(row, column__read_nanoseconds(column, row, scratch).amount, scratch);
}

static struct cell read_mean(UNUSED const struct column *column, const void *any,
			     struct strbuf *scratch)
{
	const struct syscall_row *row = any;

	return milliseconds(row, row->total / MAX(row->timed, 1), scratch);
}

/* As in perf, this is the standard error of the mean, as a share of the mean. */
static struct cell read_deviation(UNUSED const struct column *column, const void *any,
				  UNUSED struct strbuf *scratch)
{
	const struct syscall_row *row = any;
	double count = (double)row->timed, mean = (double)row->total / MAX(count, 1);

	if (row->timed < 2)
		return cell__percent(0);
	return cell__percent(100 * sqrt(MAX(row->squares / count - mean * mean, 0) / (count - 1)) /
			     mean);
}

void syscall_row__add_columns(struct columns *columns)
{
	static const struct column all[] = {
		{ "syscall", "syscall", .is_text = true, .read = read_name },
		{ "calls", "calls", COLUMN_COUNT(struct syscall_row, calls) },
		{ "errors", "errors", COLUMN_COUNT(struct syscall_row, errors) },
		{ "total", "total", .read = read_time, COLUMN_MEMBER(struct syscall_row, total) },
		{ "min", "min", .read = read_time, COLUMN_MEMBER(struct syscall_row, least) },
		{ "avg", "avg", .read = read_mean },
		{ "max", "max", .read = read_time, COLUMN_MEMBER(struct syscall_row, most) },
		{ "stddev", "stddev", .read = read_deviation },
	};

	vec__append(columns, all, ARRAY_SIZE(all));
}
