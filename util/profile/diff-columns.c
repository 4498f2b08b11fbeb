#include "util/profile/diff-columns.h"

static double cost_of(const struct diff_line *line, enum diff_side side)
{
	return cost__mean(&line->row->costs[side]);
}

static struct cell in_unit(const struct diff_line *line, double amount)
{
	return cell__real(amount, line->diff->tables[AFTER]->metric->unit);
}

static struct cell signed_cell(struct cell cell)
{
	cell.is_change = true;
	return cell;
}

static struct cell share(const struct diff_line *line, enum diff_side side)
{
	struct cell cell = cell__percent(diff__share(line->diff, line->row, side).percent);

	cell.shown = line->row->costs[side].weight.samples ? NULL : "";
	return cell;
}

static struct cell delta(const struct diff_line *line, UNUSED enum diff_side side)
{
	return signed_cell(cell__percent(diff__delta(line->diff, line->row)));
}

static struct cell ratio(const struct diff_line *line, UNUSED enum diff_side side)
{
	if (!cost_of(line, BEFORE))
		return cell__none();
	return (struct cell){ CELL_RATIO, .real = cost_of(line, AFTER) / cost_of(line, BEFORE) };
}

static struct cell period(const struct diff_line *line, enum diff_side side)
{
	return cell__amount(line->row->costs[side].weight.period, UNIT_COUNT);
}

static struct cell samples(const struct diff_line *line, enum diff_side side)
{
	return cell__amount(line->row->costs[side].weight.samples, UNIT_COUNT);
}

static struct cell cost(const struct diff_line *line, enum diff_side side)
{
	return in_unit(line, cost_of(line, side));
}

static struct cell change(const struct diff_line *line, UNUSED enum diff_side side)
{
	return signed_cell(in_unit(line, diff_row__change(line->row)));
}

static struct cell growth(const struct diff_line *line, UNUSED enum diff_side side)
{
	if (!cost_of(line, BEFORE))
		return (struct cell){ CELL_NONE, .shown = "new" };
	return signed_cell(
		cell__percent(100 * diff_row__change(line->row) / cost_of(line, BEFORE)));
}

static struct cell noise(const struct diff_line *line, UNUSED enum diff_side side)
{
	return in_unit(line, cost__noise(&line->row->costs[BEFORE], &line->row->costs[AFTER]));
}

static struct cell verdict(const struct diff_line *line, UNUSED enum diff_side side)
{
	struct cell cell = cell__flag(diff__verdict(line->diff, line->row));

	cell.shown = cell.integer ? "*" : "~";
	return cell;
}

#define ONLY(method) (1 << (method))

static const struct figure {
	const char *name, *heading;
	struct cell (*read)(const struct diff_line *line, enum diff_side side);
	enum diff_side side;
	enum diff_figures group;
	int methods; /* 0 for all */
} figures[] = {
	{ "before_percent", "Baseline", share, BEFORE, DIFF_SHARES, 0 },
	{ "before_period", "Base period", period, BEFORE, DIFF_PERIODS, 0 },
	{ NULL, "Delta Abs", delta, AFTER, DIFF_SHARES, ONLY(DIFF_COST) | ONLY(DIFF_DELTA_ABS) },
	{ NULL, "Delta", delta, AFTER, DIFF_SHARES, ONLY(DIFF_DELTA) },
	{ NULL, "Ratio", ratio, AFTER, DIFF_SHARES, ONLY(DIFF_RATIO) },
	{ "after_percent", NULL, share, AFTER, DIFF_FOR_PROGRAMS, 0 },
	{ "after_period", "Period", period, AFTER, DIFF_PERIODS, 0 },
	{ "before_samples", NULL, samples, BEFORE, DIFF_FOR_PROGRAMS, 0 },
	{ "after_samples", NULL, samples, AFTER, DIFF_FOR_PROGRAMS, 0 },
	{ "before", "Before", cost, BEFORE, DIFF_COSTS, 0 },
	{ "after", "After", cost, AFTER, DIFF_COSTS, 0 },
	{ "change", "Change", change, AFTER, DIFF_COSTS, 0 },
	{ "change_percent", "Percent", growth, AFTER, DIFF_COSTS, 0 },
	{ "noise", NULL, noise, AFTER, DIFF_FOR_PROGRAMS, 0 },
	{ "significant", "Noise", verdict, AFTER, DIFF_NOISE, 0 },
};

static struct cell read_figure(const struct column *column, const void *line,
			       UNUSED struct strbuf *scratch)
{
	const struct figure *figure = column->data;

	return figure->read(line, figure->side);
}

void diff__add_figures(const struct diff *diff, int groups, struct columns *columns)
{
	array__for_each(figure, figures)
		if (figure->group & groups &&
		    (!figure->methods || figure->methods & ONLY(diff->method)))
			vec__push(columns, (struct column){ figure->name, figure->heading,
							    .read = read_figure, .data = figure });
}

static struct cell read_key(const struct column *column, const void *row,
			    UNUSED struct strbuf *scratch)
{
	const struct diff_line *line = row;

	return line->row
		->cells[sort_order__position(&line->diff->tables[AFTER]->view.order, column->data)];
}

void diff__add_keys(const struct diff *diff, struct columns *columns)
{
	const struct sort_order *order = &diff->tables[AFTER]->view.order;

	for (size_t i = 0; i < order->count; i++)
		vec__push(columns, (struct column){ order->keys[i]->name, order->keys[i]->heading,
						    .is_text = true, .read = read_key,
						    .data = order->keys[i] });
}
