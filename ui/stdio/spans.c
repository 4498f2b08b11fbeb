#include "ui/stdio/spans.h"

#include "ui/stdio/grid.h"

enum { SPANS_JSON_VERSION = 1 };

typedef void column_adder(struct columns *columns);

/* The addresses of a table's rows. */
struct row_list VEC_MEMBERS(const void *);

#define row_list__of(vec)                        \
	({                                       \
		struct row_list rows_ = { 0 };   \
		vec__for_each(row_, vec)         \
			vec__push(&rows_, row_); \
		rows_;                           \
	})

static void print_table(column_adder *add_columns, const struct row_list *rows,
			const char *separator)
{
	SCOPED(grid) struct grid grid = { .separator = separator };
	AUTO_VEC struct columns columns = { 0 };

	add_columns(&columns);
	vec__for_each(column, &columns)
		grid__add(&grid, *column);
	vec__for_each(row, rows)
		grid__fit(&grid, *row);
	grid__print_headings(&grid);
	vec__for_each(row, rows)
		grid__print_row(&grid, *row, COLOUR_NONE);
}

static void print_details(const struct span_statistics *kind)
{
	AUTO_VEC struct row_list buckets = row_list__of(&kind->histogram);
	AUTO_VEC struct row_list slowest = row_list__of(&kind->slowest);

	if (buckets.len) {
		printf("\n# Durations of %s\n#\n", kind->name);
		print_table(span_bucket__add_columns, &buckets, NULL);
	}
	if (slowest.len) {
		printf("\n# The slowest of %s\n#\n", kind->name);
		print_table(slow_span__add_columns, &slowest, NULL);
	}
}

void spans__print(const struct span_summary *summary, const char *separator)
{
	AUTO_VEC struct row_list kinds = { 0 };

	vec__for_each(kind, &summary->kinds)
		if (kind->name)
			vec__push(&kinds, kind);
	print_table(span_statistics__add_columns, &kinds, separator);
	vec__for_each(kind, &summary->kinds)
		if (!separator)
			print_details(kind);
}

static void write_rows(struct json *json, const char *key, column_adder *add_columns,
		       const struct row_list *rows)
{
	AUTO_VEC struct columns columns = { 0 };

	add_columns(&columns);
	json__begin_array(json, key);
	vec__for_each(row, rows)
		columns__write_json(&columns, *row, NULL, json);
	json__end_array(json);
}

static void write_kind(struct json *json, const struct span_statistics *kind)
{
	AUTO_VEC struct row_list buckets = row_list__of(&kind->histogram);
	AUTO_VEC struct row_list slowest = row_list__of(&kind->slowest);
	SCOPED(strbuf) struct strbuf scratch = { 0 };
	AUTO_VEC struct columns columns = { 0 };

	span_statistics__add_columns(&columns);
	json__begin_object(json, NULL);
	vec__for_each(column, &columns) {
		struct cell cell = column->read(column, kind, &scratch);

		cell__write_json(&cell, column->name, json);
	}
	write_rows(json, "histogram", span_bucket__add_columns, &buckets);
	write_rows(json, "slowest", slow_span__add_columns, &slowest);
	json__end_object(json);
}

void spans__print_json(const struct span_summary *summary)
{
	AUTO(json) struct json *json = json__new(stdout);

	json__begin_object(json, NULL);
	json__integer(json, "version", SPANS_JSON_VERSION);
	json__begin_array(json, "spans");
	vec__for_each(kind, &summary->kinds)
		if (kind->name)
			write_kind(json, kind);
	json__end_array(json);
	json__end_object(json);
	putchar('\n');
}
