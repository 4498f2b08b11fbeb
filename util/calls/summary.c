#include "util/calls/summary.h"

#include "util/base/intern.h"
#include "util/base/parse.h"
#include "util/calls/walk.h"

static int by_name(const struct summary_row *a, const struct summary_row *b)
{
	return strcmp(a->function->known_as.name, b->function->known_as.name);
}

static struct cell read_name(UNUSED const struct column *column, const void *row,
			     UNUSED struct strbuf *scratch)
{
	return cell__text(((const struct summary_row *)row)->function->known_as.name);
}

static struct cell read_mean(const struct column *column, const void *row, struct strbuf *scratch)
{
	struct cell sum = column__read_nanoseconds(column, row, scratch);

	sum.amount /= MAX(((const struct summary_row *)row)->calls, 1);
	return sum;
}

#define TIME(member) 10, COLUMN_NANOSECONDS(struct summary_row, member)
#define MEAN(times) 10, .read = read_mean, COLUMN_MEMBER(struct summary_row, times.sum)

static const struct column all_columns[] = {
	{ "total", "Total time", TIME(total) },
	{ "self", "Self time", TIME(each_self.sum) },
	{ "call", "Calls", 10, COLUMN_COUNT(struct summary_row, calls) },
	{ "total-avg", "Total avg", MEAN(each_total) },
	{ "total-min", "Total min", TIME(each_total.least) },
	{ "total-max", "Total max", TIME(each_total.most) },
	{ "self-avg", "Self avg", MEAN(each_self) },
	{ "self-min", "Self min", TIME(each_self.least) },
	{ "self-max", "Self max", TIME(each_self.most) },
	{ "func", "Function", 20, .is_text = true, .read = read_name },
};

struct error *summary_columns__parse(struct columns *columns, const char *list)
{
	SCOPED(words) struct words typed = { 0 };
	const char *names[ARRAY_SIZE(all_columns)];
	size_t found;

	array__for_each(column, all_columns)
		names[column - all_columns] = column->name;
	words__split(&typed, list, ",");
	vec__for_each(name, &typed) {
		/* uftrace spells them in both ways. */
		for (char *underscore; (underscore = strchr(*name, '_'));)
			*underscore = '-';
		TRY(parse__choice(*name, names, ARRAY_SIZE(names), "column", &found));
		vec__push(columns, all_columns[found]);
	}
	return NULL;
}

/* Names rise, and numbers fall. */
static int compare_rows(const void *left, const void *right, void *context)
{
	const struct summary_row *a = left, *b = right;
	const struct columns *keys = context;

	vec__for_each(key, keys) {
		int order = key->is_text ? by_name(a, b) :
					   COMPARE(key->read(key, b, NULL).amount,
						   key->read(key, a, NULL).amount);

		if (order)
			return order;
	}
	return COMPARE(b->total, a->total) ?: by_name(a, b);
}

/* The rest of a call that began before a fork or a fiber's pause is no call of its own. */
static void call_times__add(struct call_times *times, uint64_t time, const struct call_step *step,
			    bool is_first)
{
	times->sum += time;
	if (step->inherited)
		return;
	times->least = is_first ? time : MIN(times->least, time);
	times->most = MAX(times->most, time);
}

struct summing {
	const struct trace *trace;
	struct summary *summary;
	struct intern_table identities; /* numbers the rows */
	uint32_t *rows; /* by function: 1 more than its row, once it has one */
	struct u64_map open_calls; /* by thread and row */
};

static void summing__deinit(struct summing *tally)
{
	intern_table__deinit(&tally->identities);
	u64_map__deinit(&tally->open_calls);
	free(tally->rows);
}

/* The copies of a function share a row, as do the calls of an import from different modules. */
static uint32_t find_row(struct summing *tally, const struct traced_function *function)
{
	const struct function_name *known_as = &function->known_as;
	AUTO_FREE char *identity = mem__printf("%s\n%s\n%s\n%u", known_as->name,
					       known_as->is_import ? "" : known_as->module,
					       known_as->file, function->line);
	uint32_t row = intern_table__add_string(&tally->identities, identity);

	if (row == tally->summary->len)
		vec__push(tally->summary, (struct summary_row){ .function = function });
	return row;
}

static bool count_step(void *context, const struct call_step *step)
{
	struct summing *tally = context;
	uint32_t *number = &tally->rows[step->function - tally->trace->functions.items];

	if (!*number)
		*number = find_row(tally, step->function) + 1;

	struct summary_row *row = &tally->summary->items[*number - 1];
	uint64_t thread = step->thread - tally->trace->threads.items;
	uint64_t *open = u64_map__at(&tally->open_calls, thread << 32 | *number);

	if (step->kind == STEP_ENTER) {
		++*open;
		return true;
	}
	row->total += --*open ? 0 : step->duration;
	call_times__add(&row->each_total, step->duration, step, !row->calls);
	call_times__add(&row->each_self, step->self, step, !row->calls);
	row->calls += !step->inherited;
	return true;
}

static int compare_names(const void *a, const void *b)
{
	return by_name(a, b);
}

static void mark_namesakes(struct summary *summary)
{
	vec__sort(summary, compare_names);
	for (size_t i = 1; i < summary->len; i++)
		if (!by_name(&summary->items[i - 1], &summary->items[i]))
			summary->items[i - 1].has_namesake = summary->items[i].has_namesake = true;
}

struct error *summary__build(struct summary *summary, const struct trace *trace,
			     struct call_filter *filter, const struct columns *keys)
{
	SCOPED(summing)
	struct summing tally = { trace, summary,
				 .rows = NEW_ARRAY(uint32_t, trace->functions.len + 1) };

	TRY(trace__walk(trace, filter, count_step, &tally));
	mark_namesakes(summary);
	vec__sort_with(summary, compare_rows, (void *)keys);
	return NULL;
}
