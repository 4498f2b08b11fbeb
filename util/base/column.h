/*
 * The one description of a table's columns. A column turns a row into a *cell*: a value that knows
 * its type. Text, separated fields, JSON and the browser each show cells in their own way, so a
 * column that is added once appears in all of them.
 */
#pragma once

#include "util/base/json.h"
#include "util/base/unit.h"

enum cell_kind {
	CELL_NONE,
	CELL_TEXT,
	CELL_FLAG,
	CELL_INTEGER,
	CELL_AMOUNT,
	CELL_PERCENT,
	CELL_RATIO,
	CELL_REAL
};

struct cell {
	enum cell_kind kind;
	union {
		const char *text; /* printable */
		int64_t integer; /* also a flag's */
		uint64_t amount;
		double real; /* also a percentage's and a ratio's */
	};
	enum unit unit; /* of an amount or a real number */
	bool is_change; /* a percentage or a real number that is shown with its sign */
	const char *shown; /* what people see in place of the value; or NULL */
};

struct column {
	const char *name; /* for programs; NULL if it is only for people */
	const char *heading; /* for people; NULL if it is only for programs */
	size_t width; /* the least that it takes */
	bool is_text; /* so it is aligned on the left */
	/* What a row is, is up to whoever makes the columns. Texts may be put in @scratch. */
	struct cell (*read)(const struct column *column, const void *row, struct strbuf *scratch);
	const void *data; /* for @read */
};

struct columns VEC_MEMBERS(struct column);

/* For a column that is just a @member of its row: `{ "total", "Total", COLUMN_COUNT(...) }`. */
#define COLUMN_COUNT(type, member) .read = column__read_count, COLUMN_MEMBER(type, member)
#define COLUMN_NANOSECONDS(type, member) \
	.read = column__read_nanoseconds, COLUMN_MEMBER(type, member)
#define COLUMN_TEXT(type, member) \
	.is_text = true, .read = column__read_text, COLUMN_MEMBER(type, member)
#define COLUMN_MEMBER(type, member) .data = (const void *)offsetof(type, member)

struct cell column__read_count(const struct column *column, const void *row,
			       struct strbuf *scratch);
struct cell column__read_nanoseconds(const struct column *column, const void *row,
				     struct strbuf *scratch);
struct cell column__read_text(const struct column *column, const void *row, struct strbuf *scratch);

static inline struct cell cell__none(void)
{
	return (struct cell){ .kind = CELL_NONE };
}

static inline struct cell cell__text(const char *text)
{
	return (struct cell){ CELL_TEXT, .text = text };
}

static inline struct cell cell__flag(bool flag)
{
	return (struct cell){ CELL_FLAG, .integer = flag };
}

static inline struct cell cell__integer(int64_t integer)
{
	return (struct cell){ CELL_INTEGER, .integer = integer };
}

static inline struct cell cell__amount(uint64_t amount, enum unit unit)
{
	return (struct cell){ CELL_AMOUNT, .amount = amount, .unit = unit };
}

static inline struct cell cell__percent(double percent)
{
	return (struct cell){ CELL_PERCENT, .real = percent };
}

static inline struct cell cell__real(double real, enum unit unit)
{
	return (struct cell){ CELL_REAL, .real = real, .unit = unit };
}

/* Appends @cell as people read it. If @exact, amounts are bare numbers in their smallest unit. */
void cell__format(const struct cell *cell, bool exact, struct strbuf *out);

void cell__write_json(const struct cell *cell, const char *key, struct json *json);

/* Writes @row as an object, with a member for each column that has a name. */
void columns__write_json(const struct columns *columns, const void *row, const char *key,
			 struct json *json);
