#include "util/profile/columns.h"

enum { PERCENT_WIDTH = 8, COUNT_WIDTH = 12, AMOUNT_WIDTH = 9 };

struct table_line table__line(const struct table *table, const struct row *row)
{
	return (struct table_line){ table, row, row->self, *table__rank_weight(table, row),
				    row->longest };
}

struct table_line table__line_of_entry(const struct table *table,
				       const struct hierarchy_entry *entry)
{
	return (struct table_line){ table, entry->row,
				    table->view.children ? entry->row->self : entry->weight,
				    entry->weight, entry->longest };
}

static struct cell ranked_percent(const struct table_line *line)
{
	return cell__percent(table__percent(line->table, &line->ranked));
}

static struct cell self_percent(const struct table_line *line)
{
	return cell__percent(table__percent(line->table, &line->self));
}

static struct cell period_percent(const struct table_line *line)
{
	return cell__percent(percent_of(line->self.period, line->table->whole.period));
}

static struct cell samples(const struct table_line *line)
{
	return cell__amount(line->self.samples, UNIT_COUNT);
}

static struct cell period(const struct table_line *line)
{
	return cell__amount(line->self.period, UNIT_COUNT);
}

static struct cell amount_of(const struct table_line *line, uint64_t amount)
{
	return cell__amount(amount, line->table->metric->unit);
}

static struct cell ranked_amount(const struct table_line *line)
{
	return amount_of(line, table__value(line->table, &line->ranked));
}

static struct cell self_amount(const struct table_line *line)
{
	return amount_of(line, table__value(line->table, &line->self));
}

static struct cell count(const struct table_line *line)
{
	return cell__amount(line->ranked.samples, UNIT_COUNT);
}

static struct cell mean(const struct table_line *line)
{
	return amount_of(line, line->ranked.period / MAX(line->ranked.samples, 1));
}

static struct cell longest(const struct table_line *line)
{
	return amount_of(line, line->longest);
}

/* What can be true of a table, beside the extra_figures that were asked for. */
enum {
	CHILDREN = 1 << 8,
	SECOND = 1 << 9, /* it is weighed by a second metric */
	DURATIONS = 1 << 10,
	FOR_PROGRAMS = 1 << 11,
};

/* A table has a figure if all of @needs is true of it, and none of @unless. */
static const struct figure {
	const char *name, *heading; /* no heading stands for the metric's */
	size_t width;
	struct cell (*read)(const struct table_line *line);
	int needs, unless;
} figures[] = {
	{ "children_percent", "Children", PERCENT_WIDTH, ranked_percent, CHILDREN, 0 },
	{ "self_percent", "Self", PERCENT_WIDTH, self_percent, CHILDREN, SECOND },
	{ "self_percent", "Overhead", PERCENT_WIDTH, self_percent, 0, CHILDREN | SECOND },
	{ "self_percent", "Latency", PERCENT_WIDTH, self_percent, SECOND, 0 },
	{ "period_percent", "Overhead", PERCENT_WIDTH, period_percent, SECOND, 0 },
	{ "samples", "Samples", COUNT_WIDTH, samples, FIGURES_SAMPLES, 0 },
	{ "period", "Period", COUNT_WIDTH, period, FIGURES_PERIOD, 0 },
	{ "children", "Total", AMOUNT_WIDTH, ranked_amount, FIGURES_AMOUNTS | CHILDREN, 0 },
	{ "self", NULL, AMOUNT_WIDTH, self_amount, FIGURES_AMOUNTS, CHILDREN },
	{ "self", NULL, AMOUNT_WIDTH, self_amount, FOR_PROGRAMS | CHILDREN, 0 },
	{ "count", "Count", AMOUNT_WIDTH, count, FIGURES_AMOUNTS | DURATIONS, 0 },
	{ "mean", "Mean", AMOUNT_WIDTH, mean, FIGURES_AMOUNTS | DURATIONS, 0 },
	{ "longest", "Longest", AMOUNT_WIDTH, longest, FIGURES_AMOUNTS | DURATIONS, 0 },
};

static struct cell read_figure(const struct column *column, const void *line,
			       UNUSED struct strbuf *scratch)
{
	return ((const struct figure *)column->data)->read(line);
}

static struct cell read_second(const struct column *column, const void *line,
			       UNUSED struct strbuf *scratch)
{
	const struct metric *second = column->data;

	return cell__amount(((const struct table_line *)line)->ranked.second, second->unit);
}

static void add_second(const struct table *table, struct columns *columns)
{
	const struct profile *profile = table->profile;
	const struct metric *second = table->view.event < profile->events.len ?
					      profile->events.items[table->view.event].second :
					      NULL;

	if (second && second->has_column)
		vec__push(columns, (struct column){ second->name, second->heading, AMOUNT_WIDTH,
						    .read = read_second, .data = second });
}

void table__add_figures(const struct table *table, int extras, struct columns *columns)
{
	int facts = extras | (table->view.children ? CHILDREN : 0) |
		    (table->metric->weigh ? SECOND : 0) |
		    (table->metric->is_duration ? DURATIONS : 0);

	array__for_each(figure, figures)
		if (!(figure->needs & ~facts) && !(figure->unless & facts))
			vec__push(columns,
				  (struct column){
					  figure->name, figure->heading ?: table->metric->heading,
					  figure->width, .read = read_figure, .data = figure });
	if (extras & FIGURES_AMOUNTS)
		add_second(table, columns);
}

static struct cell read_key(const struct column *column, const void *row, struct strbuf *scratch)
{
	const struct table_line *line = row;
	struct sort_subject subject = table__subject(line->table, line->row);

	return sort_key__cell(column->data, &subject, scratch);
}

struct column sort_key__column(const struct sort_key *key)
{
	return (struct column){ key->name, key->heading, .is_text = true, .read = read_key,
				.data = key };
}

static const struct function *function_of(const struct table_line *line)
{
	const struct profile *profile = line->table->profile;

	return profile__function(profile, profile__site(profile, line->row->site)->function);
}

static struct cell is_inlined(const struct table_line *line)
{
	return cell__flag(function_of(line)->inlined);
}

static struct cell is_kernel(const struct table_line *line)
{
	return cell__flag(function_of(line)->level == 'k');
}

/* What people read from the marks around a function's name. */
static const struct figure function_marks[] = {
	{ "inlined", .read = is_inlined },
	{ "kernel", .read = is_kernel },
};

void table__add_all_columns(const struct table *table, struct columns *columns)
{
	const struct sort_order *order = &table->view.order;

	for (size_t i = 0; i < order->count; i++)
		vec__push(columns, sort_key__column(order->keys[i]));
	array__for_each(mark, function_marks)
		if (sort_order__has(order, KEY_FUNCTION))
			vec__push(columns,
				  (struct column){ mark->name, .read = read_figure, .data = mark });
	table__add_figures(table, FOR_PROGRAMS | FIGURES_AMOUNTS | FIGURES_SAMPLES | FIGURES_PERIOD,
			   columns);
}
