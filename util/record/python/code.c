#include "util/record/python/code.h"

#include "util/record/python/scopes.h"

struct python_lines VEC_MEMBERS(struct python_line);

static void put_utf8(struct strbuf *out, uint32_t point)
{
	static const uint8_t first_bits[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);

	strbuf__putc(out, (char)(first_bits[more] | point >> 6 * more));
	while (more--)
		strbuf__putc(out, (char)(0x80 | (point >> 6 * more & 0x3f)));
}

static bool decode_text(struct python_text text, const uint8_t *bytes, struct strbuf *out)
{
	/* These stand for the bytes of a path that were not valid in its encoding. */
	enum { FIRST_ESCAPE = 0xdc80, LAST_ESCAPE = 0xdcff, LAST_POINT = 0x10ffff };

	if (text.width != 1 && text.width != 2 && text.width != 4)
		return false;
	for (size_t at = 0; at + text.width <= text.size; at += text.width) {
		uint32_t point = 0;

		memcpy(&point, bytes + at, text.width);
		if (!point || point > LAST_POINT)
			return false;
		if (point >= FIRST_ESCAPE && point <= LAST_ESCAPE)
			strbuf__putc(out, (char)point);
		else
			put_utf8(out, point);
	}
	return true;
}

static void add_range(struct python_lines *lines, uint32_t size, uint32_t line)
{
	uint32_t end = (lines->len ? vec__last(lines)->end : 0) + size;

	if (lines->len && vec__last(lines)->line == line)
		vec__last(lines)->end = end;
	else if (size)
		vec__push(lines, (struct python_line){ end, line });
}

/* Pairs of a size and a change of line. In 3.9 the change follows the range; in 3.10 it leads. */
static void decode_pairs(struct scanner in, const struct python_code *code,
			 struct python_lines *lines)
{
	enum { NO_LINE = -128 };
	bool is_3_9 = code->head.minor == 9;
	uint32_t line = code->first_line;

	for (const uint8_t *pair; (pair = scanner__take(&in, 2));) {
		int change = pair[1] < 0x80 ? pair[1] : pair[1] - 0x100;
		uint32_t before = line;

		line += is_3_9 || change != NO_LINE ? change : 0;
		add_range(lines, pair[0], is_3_9 ? before : line);
	}
	if (is_3_9 && code->line_table_size < sizeof(code->line_table))
		add_range(lines, INT32_MAX, line);
}

/* Six bits to a byte, lowest first; then the lowest bit is the sign. */
static uint32_t take_signed(struct scanner *in)
{
	enum { MORE = 64 };
	uint32_t value = 0;

	for (unsigned int shift = 0; shift < 32 && in->left; shift += 6) {
		uint8_t byte = *(const uint8_t *)scanner__take(in, 1);

		value |= (uint32_t)(byte % MORE) << shift;
		if (!(byte & MORE))
			break;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* From 3.11 on. Only the first byte of an entry has its top bit set; the others give columns. */
static void decode_locations(struct scanner in, const struct python_code *code,
			     struct python_lines *lines)
{
	enum { STARTS_ENTRY = 0x80, ONE_LINE_FORM = 10, NO_COLUMN_FORM = 13, LONG_FORM = 14 };
	uint32_t line = code->first_line;

	for (const uint8_t *byte; (byte = scanner__take(&in, 1));) {
		unsigned int form = *byte >> 3 & 15, instructions = (*byte & 7) + 1;

		if (!(*byte & STARTS_ENTRY))
			continue;
		if (form == NO_COLUMN_FORM || form == LONG_FORM)
			line += take_signed(&in);
		else if (form >= ONE_LINE_FORM && form < NO_COLUMN_FORM)
			line += form - ONE_LINE_FORM;
		add_range(lines, instructions * 2, line);
	}
}

/* 3.13 runs a constructor under a frame of its own making, which a traceback leaves out too. */
static bool is_shim(const char *name, const char *file)
{
	return !strcmp(name, "__init__") && !strcmp(file, name);
}

const struct python_known_code *python_code__learn(const struct python_code *code,
						   struct language_table *functions,
						   struct arena *arena)
{
	SCOPED(strbuf) struct strbuf name = { 0 }, file = { 0 };
	AUTO_VEC struct python_lines lines = { 0 };
	struct scanner table = { code->line_table, .left = code->line_table_size };

	if (!decode_text(code->name_text, code->name, &name) ||
	    !decode_text(code->file_text, code->file, &file))
		return NULL;
	if (code->head.minor >= 11) {
		decode_locations(table, code, &lines);
	} else {
		decode_pairs(table, code, &lines);
		python_name__qualify(&name, code->head.tid, strbuf__text(&file), code->first_line);
	}

	struct python_known_code *known = ARENA_NEW(arena, struct python_known_code);
	struct language_function function = { "Python", strbuf__text(&name), strbuf__text(&file),
					      code->first_line, "" };

	known->function = is_shim(function.name, function.file) ?
				  NO_HANDLE :
				  language_table__add(functions, &function);
	if (lines.len)
		known->lines.items = arena__dup(arena, lines.items,
						lines.len * sizeof(*lines.items));
	known->lines.len = lines.len;
	return known;
}

uint32_t python_known_code__line(const struct python_known_code *code, int32_t offset)
{
	size_t index = vec__upper_bound(&code->lines, end, (uint32_t)offset);

	return index < code->lines.len ? code->lines.items[index].line : 0;
}
