#include "util/base/column.h"

#include <inttypes.h>

static void format_real(const struct cell *cell, bool exact, struct strbuf *out)
{
	if (cell->is_change && cell->real >= 0)
		strbuf__putc(out, '+');
	if (cell->kind == CELL_PERCENT)
		strbuf__printf(out, "%.2f%%", cell->real);
	else if (cell->kind == CELL_RATIO)
		strbuf__printf(out, "%.6f", cell->real);
	else if (exact)
		strbuf__printf(out, "%.0f", cell->real);
	else
		unit__format(cell->unit, cell->real, out);
}

void cell__format(const struct cell *cell, bool exact, struct strbuf *out)
{
	if (cell->shown) {
		strbuf__puts(out, cell->shown);
		return;
	}
	switch (cell->kind) {
	case CELL_NONE:
		break;
	case CELL_TEXT:
		strbuf__puts(out, cell->text);
		break;
	case CELL_FLAG:
		strbuf__puts(out, cell->integer ? "yes" : "no");
		break;
	case CELL_INTEGER:
		strbuf__printf(out, "%" PRId64, cell->integer);
		break;
	case CELL_AMOUNT:
		if (exact || cell->unit == UNIT_COUNT)
			strbuf__printf(out, "%" PRIu64, cell->amount);
		else
			unit__format(cell->unit, (double)cell->amount, out);
		break;
	case CELL_PERCENT:
	case CELL_RATIO:
	case CELL_REAL:
		format_real(cell, exact, out);
		break;
	}
}

void cell__write_json(const struct cell *cell, const char *key, struct json *json)
{
	switch (cell->kind) {
	case CELL_NONE:
		json__null(json, key);
		break;
	case CELL_TEXT:
		json__string(json, key, cell->text);
		break;
	case CELL_FLAG:
		json__bool(json, key, cell->integer);
		break;
	case CELL_INTEGER:
		json__integer(json, key, cell->integer);
		break;
	case CELL_AMOUNT:
		if (cell->amount <= INT64_MAX)
			json__integer(json, key, (int64_t)cell->amount);
		else
			json__double(json, key, (double)cell->amount);
		break;
	case CELL_PERCENT:
	case CELL_RATIO:
	case CELL_REAL:
		json__double(json, key, cell->real);
		break;
	}
}

void columns__write_json(const struct columns *columns, const void *row, const char *key,
			 struct json *json)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };

	json__begin_object(json, key);
	vec__for_each(column, columns) {
		if (!column->name)
			continue;

		struct cell cell = column->read(column, row, &scratch);

		cell__write_json(&cell, column->name, json);
	}
	json__end_object(json);
}

static const void *member_of(const struct column *column, const void *row)
{
	return (const char *)row + (uintptr_t)column->data;
}

struct cell column__read_count(const struct column *column, const void *row,
			       UNUSED struct strbuf *scratch)
{
	return cell__amount(*(const uint64_t *)member_of(column, row), UNIT_COUNT);
}

struct cell column__read_nanoseconds(const struct column *column, const void *row,
				     UNUSED struct strbuf *scratch)
{
	return cell__amount(*(const uint64_t *)member_of(column, row), UNIT_NANOSECONDS);
}

struct cell column__read_text(const struct column *column, const void *row,
			      UNUSED struct strbuf *scratch)
{
	return cell__text(*(const char *const *)member_of(column, row));
}
