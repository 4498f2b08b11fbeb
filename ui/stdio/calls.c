#include "ui/stdio/calls.h"

#include <inttypes.h>

#include "ui/stdio/grid.h"
#include "util/base/parse.h"
#include "util/base/text.h"
#include "util/calls/walk.h"

enum {
	DURATION_WIDTH = 10,
	NAME_WIDTH = 16,
	FUNCTION_RULE_WIDTH = 20,
	/* Indenting further would make the output grow with the square of the depth. */
	DEEPEST_INDENT = 1024,
};

struct tree_printer {
	const struct trace *trace;
	const struct calls_layout *layout;
	struct strbuf line;
	/* An entry is held back until we know whether its exit can share its line. */
	bool holds_entry;
	struct call_step entry;
	struct strbuf arguments;
	uint64_t first_time, previous_time;
	VEC(struct call_step) unfinished;
};

static void tree_printer__deinit(struct tree_printer *printer)
{
	strbuf__deinit(&printer->line);
	strbuf__deinit(&printer->arguments);
	vec__free(&printer->unfinished);
}

/* printf() would take most of the time of a replay. */
static void put_number(struct strbuf *out, uint64_t number, size_t width, char padding)
{
	char digits[24], *end = digits + sizeof(digits), *first = end;

	do
		*--first = '0' + number % 10;
	while (number /= 10);
	while ((size_t)(end - first) < width)
		*--first = padding;
	strbuf__add(out, first, end - first);
}

static void put_right_aligned(struct strbuf *out, const char *text, size_t width)
{
	strbuf__repeat(out, ' ', width - MIN(text__width(text), width));
	strbuf__puts(out, text);
}

static void put_duration(struct strbuf *out, uint64_t nanoseconds, bool in_colour)
{
	static const struct time_unit {
		const char *name;
		uint64_t thousandth; /* in nanoseconds */
		enum colour colour;
	} units[] = {
		{ "us", 1, COLOUR_NONE },
		{ "ms", NSEC_PER_USEC, COLOUR_GREEN },
		{ " s", NSEC_PER_MSEC, COLOUR_RED },
		{ " m", 60 * NSEC_PER_MSEC, COLOUR_RED },
		{ " h", 3600 * NSEC_PER_MSEC, COLOUR_RED },
	};
	const struct time_unit *unit = units;

	while (unit + 1 < units + ARRAY_SIZE(units) && nanoseconds >= 1000000 * unit->thousandth)
		unit++;
	put_number(out, nanoseconds / unit->thousandth / 1000, 3, ' ');
	strbuf__putc(out, '.');
	put_number(out, nanoseconds / unit->thousandth % 1000, 3, '0');
	strbuf__putc(out, ' ');
	strbuf__puts(out, in_colour && unit->colour ? console__colour(unit->colour) : "");
	strbuf__puts(out, unit->name);
	strbuf__puts(out, in_colour && unit->colour ? console__colour(COLOUR_NONE) : "");
}

static void show_duration(struct tree_printer *printer, const struct call_step *step)
{
	if (step->kind == STEP_ENTER)
		strbuf__repeat(&printer->line, ' ', DURATION_WIDTH);
	else
		put_duration(&printer->line, step->duration, true);
}

static void show_tid(struct tree_printer *printer, const struct call_step *step)
{
	strbuf__putc(&printer->line, '[');
	put_number(&printer->line, step->thread->tid, 6, ' ');
	strbuf__putc(&printer->line, ']');
}

static void show_address(struct tree_printer *printer, const struct call_step *step)
{
	strbuf__printf(&printer->line, "%12.0" PRIx64, step->function->address);
}

static void show_time(struct tree_printer *printer, const struct call_step *step)
{
	put_number(&printer->line, step->time / NSEC_PER_SEC, 8, ' ');
	strbuf__putc(&printer->line, '.');
	put_number(&printer->line, step->time % NSEC_PER_SEC, 9, '0');
}

static void show_delta(struct tree_printer *printer, const struct call_step *step)
{
	put_duration(&printer->line, step->time - MIN(printer->previous_time, step->time), true);
}

static void show_elapsed(struct tree_printer *printer, const struct call_step *step)
{
	put_duration(&printer->line, step->time - MIN(printer->first_time, step->time), true);
}

static void show_task(struct tree_printer *printer, const struct call_step *step)
{
	put_right_aligned(&printer->line, step->thread->comm, NAME_WIDTH - 1);
}

static void show_module(struct tree_printer *printer, const struct call_step *step)
{
	put_right_aligned(&printer->line, step->function->known_as.module, NAME_WIDTH);
}

/* The first two are the default. */
static const struct field {
	const char *name;
	const char *heading;
	void (*show)(struct tree_printer *printer, const struct call_step *step);
} fields[] = {
	{ "duration", " DURATION ", show_duration }, { "tid", "   TID  ", show_tid },
	{ "addr", "   ADDRESS  ", show_address },    { "time", "     TIMESTAMP    ", show_time },
	{ "delta", " TIMEDELTA", show_delta },	     { "elapsed", "  ELAPSED ", show_elapsed },
	{ "task", "      TASK NAME", show_task },    { "module", "     MODULE NAME", show_module },
};

static unsigned int bit_of(const struct field *field)
{
	return 1u << (field - fields);
}

static struct error *add_field(unsigned int *chosen, const char *name)
{
	const char *names[ARRAY_SIZE(fields)];
	size_t found;

	array__for_each(field, fields)
		names[field - fields] = field->name;
	TRY(parse__choice(name, names, ARRAY_SIZE(names), "field", &found));
	*chosen |= bit_of(&fields[found]);
	return NULL;
}

struct error *calls_layout__parse_fields(unsigned int *chosen, const char *list)
{
	SCOPED(words) struct words names = { 0 };

	if (*list != '+')
		*chosen = 0;
	if (strcmp(list, "none"))
		words__split(&names, list, ",+");
	vec__for_each(name, &names)
		TRY(add_field(chosen, *name));
	return NULL;
}

static void print_heading(const struct calls_layout *layout)
{
	char separator = '#';

	array__for_each(field, fields) {
		if (layout->fields & bit_of(field)) {
			printf("%c%s", separator, field->heading);
			separator = ' ';
		}
	}
	if (layout->fields)
		printf("   FUNCTION%s\n", layout->srcline ? " [SOURCE]" : "");
}

static void put_source(struct strbuf *out, const struct traced_function *function)
{
	strbuf__puts(out, text__basename(function->known_as.file));
	strbuf__putc(out, ':');
	put_number(out, function->line, 0, ' ');
}

static void begin_line(struct tree_printer *printer, const struct call_step *step)
{
	strbuf__clear(&printer->line);
	if (!printer->first_time)
		printer->first_time = printer->previous_time = step->time;
	array__for_each(field, fields) {
		if (printer->layout->fields & bit_of(field)) {
			strbuf__putc(&printer->line, ' ');
			field->show(printer, step);
		}
	}
	printer->previous_time = step->time;
	strbuf__puts(&printer->line, printer->layout->fields ? " | " : "");
	strbuf__repeat(&printer->line, ' ', 2 * MIN(step->depth, DEEPEST_INDENT));
}

/* An entry, an exit, or both. The comment gives the function's place, or which one ends. */
static void print_line(struct tree_printer *printer, const struct call_step *entry,
		       const struct call_step *exit)
{
	struct call_step step = exit ? *exit : *entry;
	const struct traced_function *function = step.function;
	struct strbuf *line = &printer->line;

	step.time = entry ? entry->time : exit->time;
	begin_line(printer, &step);
	if (entry) {
		strbuf__puts(line, function->known_as.name);
		strbuf__putc(line, '(');
		strbuf__add(line, printer->arguments.items, printer->arguments.len);
	}
	strbuf__puts(line, !entry ? "}" : exit ? ")" : ") {");
	if (exit && exit->values) {
		strbuf__puts(line, " = ");
		trace__format_value(printer->trace, function->result, exit->values, line);
	}
	if (exit && (entry || exit->values))
		strbuf__putc(line, ';');
	if (!entry || (printer->layout->srcline && *function->known_as.file)) {
		strbuf__putc(line, ' ');
		strbuf__puts(line, console__colour(COLOUR_FAINT));
		strbuf__puts(line, "/* ");
		if (entry)
			put_source(line, function);
		else
			strbuf__puts(line, function->known_as.name);
		strbuf__puts(line, " */");
		strbuf__puts(line, console__colour(COLOUR_NONE));
	}
	strbuf__putc(line, '\n');
	fwrite_unlocked(line->items, 1, line->len, stdout);
}

static bool print_step(void *context, const struct call_step *step)
{
	struct tree_printer *printer = context;
	bool is_exit = step->kind == STEP_RETURN || step->kind == STEP_UNWIND;
	bool is_leaf = printer->holds_entry && is_exit && step->thread == printer->entry.thread;

	if (printer->holds_entry)
		print_line(printer, &printer->entry, is_leaf ? step : NULL);
	if (is_exit && !is_leaf)
		print_line(printer, NULL, step);
	if (step->kind == STEP_UNFINISHED)
		vec__push(&printer->unfinished, *step);

	printer->holds_entry = step->kind == STEP_ENTER && !step->inherited;
	if (printer->holds_entry) {
		printer->entry = *step;
		strbuf__clear(&printer->arguments);
		trace__format_arguments(printer->trace, step->function, step->values,
					&printer->arguments);
	}
	return !ferror_unlocked(stdout);
}

static void print_unfinished(const struct tree_printer *printer)
{
	const struct traced_thread *thread = NULL;

	if (printer->unfinished.len)
		puts("\nprofiler stopped tracing with remaining functions\n"
		     "=================================================");
	vec__for_each(step, &printer->unfinished) {
		if (step->thread != thread)
			printf("%stask: %" PRIu32 "\n", thread ? "\n" : "", step->thread->tid);
		thread = step->thread;
		printf("[%" PRIu32 "] %s\n", step->depth, step->function->known_as.name);
	}
}

struct error *calls__print_tree(const struct trace *trace, struct call_filter *filter,
				const struct calls_layout *layout)
{
	SCOPED(tree_printer) struct tree_printer printer = { .trace = trace, .layout = layout };

	print_heading(layout);
	TRY(trace__walk(trace, filter, print_step, &printer));
	print_unfinished(&printer);
	return NULL;
}

/* Reads the column in @column's data, and shows a time as the tree does. */
static struct cell read_like_tree(const struct column *column, const void *row,
				  struct strbuf *scratch)
{
	const struct column *inner = column->data;
	struct cell cell = inner->read(inner, row, scratch);

	if (cell.unit == UNIT_NANOSECONDS) {
		strbuf__clear(scratch);
		put_duration(scratch, cell.amount, false);
		cell.shown = strbuf__text(scratch);
	}
	return cell;
}

static struct cell read_function(const struct column *column, const void *any,
				 struct strbuf *scratch)
{
	const struct calls_layout *layout = column->data;
	const struct summary_row *row = any;
	const struct function_name *known_as = &row->function->known_as;

	strbuf__clear(scratch);
	strbuf__puts(scratch, known_as->name);
	if (row->has_namesake && !known_as->is_import)
		strbuf__printf(scratch, " (%s)", known_as->module);
	if ((layout->srcline || row->has_namesake) && *known_as->file) {
		strbuf__puts(scratch, " [");
		put_source(scratch, row->function);
		strbuf__putc(scratch, ']');
	}
	return cell__text(strbuf__text(scratch));
}

void calls__print_summary(const struct summary *summary, const struct columns *columns,
			  const struct calls_layout *layout)
{
	SCOPED(grid) struct grid grid = { .margin = "  ", .rule = '=' };

	vec__for_each(column, columns)
		if (!column->is_text)
			grid__add(&grid,
				  (struct column){ column->name, column->heading, column->width,
						   .read = read_like_tree, .data = column });
	grid__add(&grid,
		  (struct column){ "func", layout->srcline ? "Function [Source]" : "Function",
				   FUNCTION_RULE_WIDTH, true, read_function, layout });
	grid__print_headings(&grid);
	vec__for_each(row, summary)
		grid__print_row(&grid, row, COLOUR_NONE);
}
