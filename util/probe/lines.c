#include "util/probe/lines.h"

#include "util/base/text.h"
#include "util/dwarf/views.h"
#include "util/probe/name.h"

struct probe_row {
	uint64_t address;
	const char *file;
	uint32_t line, column, view;
	bool starts_statement, ends_prologue;
	uint64_t rank; /* among the rows of its line */
};

struct rows VEC_MEMBERS(struct probe_row);

/* The lines that a function's source can have: from its own to that of the next function. */
struct function_lines {
	const char *file;
	uint32_t first, end;
	uint32_t last_call; /* a function that is declared before this line is a nested one */
};

static uint64_t address_of(Dwarf_Lines *table, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(table, index), &address);
	return address;
}

/* Appends the rows of the line table that lie in [@start, @end). */
static void add_rows(struct rows *rows, struct image *image, uint64_t start, uint64_t end)
{
	uint32_t number = debuginfo__unit_at(image->debuginfo, start);
	size_t count, low = 0;
	Dwarf_Lines *table;
	size_t first = rows->len;

	if (number == NO_HANDLE)
		return;

	struct debug_unit unit = debuginfo__unit(image->debuginfo, number);

	if (dwarf_getsrclines(&unit.skeleton, &table, &count))
		return;
	for (size_t high = count, middle; low < high;) {
		middle = (low + high) / 2;
		if (address_of(table, middle) < start)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = low; i < count && address_of(table, i) < end; i++) {
		Dwarf_Line *entry = dwarf_onesrcline(table, i);
		struct probe_row row = { address_of(table, i),
					 .file = dwarf_linesrc(entry, NULL, NULL) };
		bool ends_sequence = true;
		int line = 0, column = 0;

		dwarf_lineno(entry, &line);
		dwarf_lineendsequence(entry, &ends_sequence);
		dwarf_linebeginstatement(entry, &row.starts_statement);
		dwarf_lineprologueend(entry, &row.ends_prologue);
		dwarf_linecol(entry, &column);
		row.line = line;
		row.column = column;
		if (rows->len > first && vec__last(rows)->address == row.address)
			row.view = vec__last(rows)->view + 1;
		if (!ends_sequence)
			vec__push(rows, row);
	}
}

static void add_rows_of(struct rows *rows, struct image *image, Dwarf_Die *function)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;)
		add_rows(rows, image, start, end);
}

/* Under LTO or dwz, two units may name one file from different directories. */
static bool same_file(const char *a, const char *b)
{
	return a && b && (name__is_file(a, b) || name__is_file(b, a));
}

static struct function_lines line_range_of(Dwarf_Die *function)
{
	return (struct function_lines){ die__decl_file(function), die__decl_line(function),
					UINT32_MAX, die__decl_line(function) };
}

static bool function_lines__holds(const struct function_lines *range, const char *file,
				  uint32_t line)
{
	return line >= range->first && line < range->end && same_file(range->file, file);
}

/* Whether @function may be declared in the middle of another. */
static bool is_nested(Dwarf_Die *function)
{
	const char *name = die__name(function) ?: "{";

	return name[0] == '{' || text__starts_with(name, "operator()") ||
	       dwarf_hasattr_integrate(function, DW_AT_artificial);
}

/* Optimised code mixes the rows of the functions that were inlined together. */
static void function_lines__end_at_neighbours(struct function_lines *range, Dwarf_Die *scope,
					      int depth)
{
	if (die__is_function(scope) && !is_nested(scope) &&
	    die__decl_line(scope) > range->last_call &&
	    function_lines__holds(range, die__decl_file(scope), die__decl_line(scope)))
		range->end = die__decl_line(scope);
	die__for_each_child(child, scope)
		if (depth < DEEPEST_SCOPE && (dwarf_tag(child) == DW_TAG_inlined_subroutine ||
					      dwarf_tag(child) == DW_TAG_lexical_block))
			function_lines__end_at_neighbours(range, child, depth + 1);
}

static void add_calls(struct rows *rows, Dwarf_Die *scope, int depth)
{
	die__for_each_child(child, scope) {
		struct probe_row row = { .starts_statement = true };

		if (dwarf_tag(child) == DW_TAG_lexical_block && depth < DEEPEST_SCOPE)
			add_calls(rows, child, depth + 1);
		if (dwarf_tag(child) != DW_TAG_inlined_subroutine ||
		    !die__entry(child, &row.address))
			continue;
		row.file = die__call_file(child);
		row.line = die__call_line(child);
		row.view = die__entry_view(child);
		vec__push(rows, row);
	}
}

/* A row that starts a statement is better than one that only belongs to it. */
static int best_first(const void *a, const void *b)
{
	const struct probe_row *left = a, *right = b;

	return COMPARE(left->line, right->line)					?:
		       COMPARE(right->starts_statement, left->starts_statement) ?:
		       COMPARE(left->rank, right->rank)				?:
		       COMPARE(left->view, right->view);
}

void instance__lines(const struct instance *instance, struct image *image,
		     struct line_starts *starts)
{
	Dwarf_Die *function = instance__die(instance);
	AUTO_VEC struct rows rows = { 0 };
	uint32_t previous = 0;

	if (!function)
		return;

	struct function_lines range = line_range_of(function);

	add_calls(&rows, function, 0);
	vec__for_each(call, &rows)
		if (function_lines__holds(&range, call->file, call->line))
			range.last_call = MAX(range.last_call, call->line);
	function_lines__end_at_neighbours(&range, instance->scopes.items, 0);
	if (!instance->is_fragment)
		vec__push(&rows, (struct probe_row){ instance->entry, range.file, range.first,
						     .view = die__entry_view(function),
						     .starts_statement = true });
	/* gcc may enter an inlined function at an instruction that it counts as the caller's. */
	add_rows(&rows, image, instance->entry, instance->entry + 1);
	add_rows_of(&rows, image, function);
	/* Code that is seldom run may lie before the entry; it ranks last. */
	vec__for_each(row, &rows)
		row->rank = row->address - instance->entry;
	vec__sort(&rows, best_first);
	vec__for_each(row, &rows) {
		if (row->line == previous || !function_lines__holds(&range, row->file, row->line))
			continue;
		vec__push(starts, (struct line_start){ row->line, row->view, row->address });
		previous = row->line;
	}
}

uint32_t function__line_at(Dwarf_Die *function, struct image *image, uint64_t address)
{
	AUTO_VEC struct rows rows = { 0 };
	struct function_lines range = line_range_of(function);
	const struct probe_row *best = NULL;

	add_rows_of(&rows, image, function);
	vec__for_each(row, &rows) {
		if (row->address > address || (best && row->address < best->address))
			continue;
		if (!best || row->address > best->address || row->starts_statement ||
		    !best->starts_statement)
			best = row;
	}
	return best && function_lines__holds(&range, best->file, best->line) ? best->line : 0;
}

/* clang marks the place. gcc starts a second row there, as debuggers have always assumed. */
uint64_t function__prologue_end(Dwarf_Die *function, struct image *image, uint64_t entry)
{
	AUTO_VEC struct rows rows = { 0 };

	add_rows_of(&rows, image, function);
	vec__for_each(row, &rows)
		if (row->ends_prologue)
			return row->address;
	vec__for_each(row, &rows)
		if (row->address > entry && row->starts_statement)
			return row->address;
	return entry;
}

/* gcc's optimiser keeps one row for the start of each statement, and copies it with the code. */
static bool marks_each_statement(Dwarf_Die *function)
{
	const char *producer = die__producer(function), *level = strstr(producer, " -O");

	return text__starts_with(producer, "GNU") && level && !strstr(level, " -O0");
}

/* The statements of one function, in the order of the line table. */
struct statements {
	struct rows rows;
	struct u64_map first_at; /* by address */
	struct u64_map continuations; /* the rows that a line reaches without being left */
};

static void statements__deinit(struct statements *statements)
{
	vec__free(&statements->rows);
	u64_map__deinit(&statements->first_at);
	u64_map__deinit(&statements->continuations);
}

/* Passes the rows at @address from @index on. Returns false if one of them is of another line. */
static bool stays_on_line(struct statements *statements, size_t index, uint64_t address,
			  uint32_t line)
{
	for (; index < statements->rows.len && statements->rows.items[index].address == address;
	     index++) {
		if (statements->rows.items[index].line != line)
			return false;
		u64_map__at(&statements->continuations, index);
	}
	return true;
}

static void find_continuations(struct statements *statements, struct image *image, size_t index)
{
	enum { LONGEST_LINE = 10000 }; /* in instructions */
	const struct probe_row *row = &statements->rows.items[index];
	SCOPED(u64_map) struct u64_map reached = { 0 };
	struct effect step;

	if (stays_on_line(statements, index + 1, row->address, row->line))
		u64_map__at(&reached, row->address);
	for (size_t i = 0; i < MIN(reached.entries.len, LONGEST_LINE); i++) {
		uint64_t address = reached.entries.items[i].key;
		const uint64_t *first = i ? u64_map__find(&statements->first_at, address) : NULL;

		if ((first && !stays_on_line(statements, *first, address, row->line)) ||
		    !image__decode(image, address, &step))
			continue;
		if (step.flow == EFFECT_JUMP || step.flow == EFFECT_BRANCH)
			u64_map__at(&reached, step.target);
		if (effect_flow__goes_onward(step.flow))
			u64_map__at(&reached, address + step.length);
	}
}

/*
 * A macro puts many statements in one column, too. But those follow each other, and copies do not.
 */
void instance__line_copies(const struct instance *instance, struct image *image,
			   struct line_start start, struct line_starts *copies)
{
	SCOPED(statements) struct statements statements = { 0 };
	Dwarf_Die *function = instance__die(instance);
	struct function_lines range = line_range_of(function);
	AUTO_VEC struct rows all = { 0 };
	uint32_t column = 0;

	if (!marks_each_statement(function) || start.line == range.first)
		return;
	add_rows_of(&all, image, function);
	vec__for_each(row, &all) {
		if (!row->starts_statement || !function_lines__holds(&range, row->file, row->line))
			continue;
		if (row->line == start.line && row->address == start.address)
			column = column ?: row->column;
		if (!u64_map__find(&statements.first_at, row->address))
			*u64_map__at(&statements.first_at, row->address) = statements.rows.len;
		vec__push(&statements.rows, *row);
	}
	vec__for_each(row, &statements.rows)
		if (row->line == start.line)
			find_continuations(&statements, image, row - statements.rows.items);
	vec__for_each(row, &statements.rows)
		if (row->line == start.line && column && row->column == column &&
		    !u64_map__find(&statements.continuations, row - statements.rows.items))
			vec__push(copies,
				  (struct line_start){ row->line, row->view, row->address });
}
