#include "util/data/language.h"

#define FUNCTION_MAGIC UINT32_C(0x474e414c) /* "LANG" if little-endian */
#define EDIT_REPLACES (UINT64_C(1) << 63)

enum {
	FUNCTION_VERSION = 1,
	SMALLEST_BODY = 72, /* perf warns of a record that is too short for an EVENT_TYPE */
	LONGEST_STRING = 4096,
	LARGEST_TABLE = 256 << 20, /* bytes */
};

static void put_string(struct strbuf *out, const char *text)
{
	strbuf__add(out, text, strnlen(text, LONGEST_STRING));
	strbuf__putc(out, '\0');
}

static void encode(const struct language_function *function, struct strbuf *out)
{
	strbuf__add_u32(out, function->first_line);
	put_string(out, function->language);
	put_string(out, function->name);
	put_string(out, function->file);
	put_string(out, function->gap);
}

static struct language_function decode(struct scanner *in)
{
	struct language_function function;

	function.first_line = scanner__u32(in);
	function.language = scanner__string(in);
	function.name = scanner__string(in);
	function.file = scanner__string(in);
	function.gap = scanner__string(in);
	return function;
}

/* NO_HANDLE if @function is new, and @table has more than @limit bytes. */
static uint32_t add_within(struct language_table *table, const struct language_function *function,
			   size_t limit)
{
	SCOPED(strbuf) struct strbuf key = { 0 };

	encode(function, &key);
	if (table->size > limit)
		return intern_table__find(&table->encoded, key.items, key.len);

	uint32_t number = intern_table__add(&table->encoded, key.items, key.len);
	struct scanner kept = { table->encoded.items.items[number].bytes, .left = key.len };

	if (number == table->functions.len) {
		vec__push(&table->functions, decode(&kept));
		table->size += key.len + sizeof(*function);
	}
	return number;
}

uint32_t language_table__add(struct language_table *table, const struct language_function *function)
{
	uint32_t number = add_within(table, function, LARGEST_TABLE);

	if (number != NO_HANDLE)
		return number;
	return language_table__add_gap(table, function->language,
				       "the recorder has met more functions than it can name");
}

uint32_t language_table__add_gap(struct language_table *table, const char *language,
				 const char *reason)
{
	AUTO_FREE char *name = mem__printf("[missing %s frames]", language);

	return add_within(table, &(struct language_function){ language, name, "", 0, reason },
			  SIZE_MAX);
}

uint32_t language_table__find(const struct language_table *table, uint32_t number)
{
	const uint64_t *index = u64_map__find(&table->by_recorded_number, number);

	if (table->by_recorded_number.entries.len)
		return index ? *index : NO_HANDLE;
	return number < table->functions.len ? number : NO_HANDLE;
}

void language_table__write(const struct language_table *table, uint32_t number, struct strbuf *out)
{
	size_t least = out->len + SMALLEST_BODY;

	strbuf__add_u32(out, FUNCTION_MAGIC);
	strbuf__add_u32(out, FUNCTION_VERSION);
	strbuf__add_u32(out, number);
	encode(&table->functions.items[number], out);
	strbuf__repeat(out, 0, least - MIN(least, out->len));
}

void language_table__read(struct language_table *table, struct scanner *in)
{
	if (scanner__u32(in) != FUNCTION_MAGIC)
		return;
	scanner__u32(in); /* later versions only add fields */

	uint32_t number = scanner__u32(in);
	struct language_function function = decode(in);

	if (!in->overrun)
		*u64_map__at(&table->by_recorded_number, number) = add_within(table, &function,
									      SIZE_MAX);
}

void language_table__deinit(struct language_table *table)
{
	vec__free(&table->functions);
	intern_table__deinit(&table->encoded);
	u64_map__deinit(&table->by_recorded_number);
}

void language_edits__replace(struct language_edits *edits, uint32_t index, uint32_t count)
{
	uint64_t kept = index - edits->position;

	vec__push(&edits->words, EDIT_REPLACES | kept << 32 | count);
	edits->position = index + count;
}

void language_edits__add(struct language_edits *edits, uint32_t function, uint32_t line)
{
	vec__push(&edits->words, (uint64_t)function << 32 | line);
}

struct language_edit language_edit__decode(uint64_t word)
{
	uint32_t high = (word & ~EDIT_REPLACES) >> 32, low = (uint32_t)word;

	if (word & EDIT_REPLACES)
		return (struct language_edit){ .kept = high, .left_out = low };
	return (struct language_edit){ .adds_frame = true, .function = high, .line = low };
}
