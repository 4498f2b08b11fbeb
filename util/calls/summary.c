#include "util/calls/summary.h"

#include "util/base/intern.h"
#include "util/base/parse.h"
#include "util/calls/walk.h"

static int by_total(const struct summary_row *a, const struct summary_row *b)
{
	return COMPARE(b->total, a->total);
}

static int by_self(const struct summary_row *a, const struct summary_row *b)
{
	return COMPARE(b->self, a->self);
}

static int by_calls(const struct summary_row *a, const struct summary_row *b)
{
	return COMPARE(b->calls, a->calls);
}

static int by_name(const struct summary_row *a, const struct summary_row *b)
{
	return strcmp(a->function->known_as.name, b->function->known_as.name);
}

static const char *const key_names[] = { "total", "self", "call", "func" };
static summary_order *const key_orders[] = { by_total, by_self, by_calls, by_name };

static struct error *add_key(struct summary_keys *keys, const char *name)
{
	size_t found;

	TRY(parse__choice(name, key_names, ARRAY_SIZE(key_names), "sort key", &found));
	vec__push(keys, key_orders[found]);
	return NULL;
}

struct error *summary_keys__parse(struct summary_keys *keys, const char *list)
{
	SCOPED(words) struct words names = { 0 };

	words__split(&names, list, ",");
	vec__for_each(name, &names)
		TRY(add_key(keys, *name));
	return NULL;
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct summary_keys *keys = context;

	vec__for_each(key, keys)
		if ((*key)(a, b))
			return (*key)(a, b);
	return by_total(a, b) ?: by_name(a, b);
}

struct tally {
	const struct trace *trace;
	struct summary *summary;
	struct intern_table identities; /* numbers the rows */
	uint32_t *rows; /* by function: 1 more than its row, once it has one */
	struct u64_map open_calls; /* by thread and row */
};

static void tally__deinit(struct tally *tally)
{
	intern_table__deinit(&tally->identities);
	u64_map__deinit(&tally->open_calls);
	free(tally->rows);
}

/* The copies of a function share a row, as do the calls of an import from different modules. */
static uint32_t find_row(struct tally *tally, const struct traced_function *function)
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
	struct tally *tally = context;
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
	row->self += step->self;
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
			     struct call_filter *filter, const struct summary_keys *keys)
{
	SCOPED(tally)
	struct tally tally = { trace, summary,
			       .rows = NEW_ARRAY(uint32_t, trace->functions.len + 1) };

	TRY(trace__walk(trace, filter, count_step, &tally));
	mark_namesakes(summary);
	vec__sort_with(summary, compare_rows, (void *)keys);
	return NULL;
}
