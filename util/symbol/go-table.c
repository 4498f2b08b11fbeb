/* The layouts are those of pcHeader, _func and inlinedCall in Go's runtime package. */
#include "util/symbol/go-table.h"

#define MAGIC_1_18 UINT32_C(0xfffffff0)
#define MAGIC_1_20 UINT32_C(0xfffffff1)
#define NO_OFFSET UINT32_MAX

enum { FLAG_TOP_FRAME = 1, FLAG_SP_WRITE = 2 };
enum { PCDATA_INLINED_CALL = 2, FUNCDATA_INLINED_CALLS = 3 };
enum { MOST_INLINED = 1024, CHECKED_FUNCTIONS = 256 };

/* Offsets in a function's record. Those of its tables and its data follow the fixed part. */
enum {
	RECORD_NAME = 4,
	RECORD_FRAME_SIZES = 16,
	RECORD_FILES = 20,
	RECORD_LINES = 24,
	RECORD_PCDATA_COUNT = 28,
	RECORD_UNIT = 32,
};

static const struct go_layout {
	uint32_t magic;
	uint8_t record_size; /* it ends in: an id, the flags, padding and the number of its data */
	uint8_t call_size, call_name, call_site;
} layouts[] = {
	{ MAGIC_1_18, 40, 20, 12, 16 },
	{ MAGIC_1_20, 44, 16, 4, 8 },
};

struct go_table {
	const struct go_layout *layout;
	uint8_t quantum; /* of the sizes of instructions */
	uint8_t word_size;
	uint64_t count;
	uint64_t text;
	struct scanner names, unit_files, files, values, functions; /* each to the table's end */
	struct scanner function_data;
};

static struct scanner from(struct scanner bytes, uint64_t offset)
{
	scanner__take(&bytes, offset);
	return bytes;
}

static uint32_t u32_at(struct scanner bytes, uint64_t offset)
{
	bytes = from(bytes, offset);
	return bytes.left < sizeof(uint32_t) ? NO_OFFSET : scanner__u32(&bytes);
}

static uint8_t byte_at(struct scanner bytes, uint64_t offset)
{
	return offset < bytes.left ? bytes.next[offset] : 0;
}

/* NULL if there is none. */
static const char *string_at(struct scanner bytes, uint64_t offset)
{
	bytes = from(bytes, offset);

	const char *text = scanner__string(&bytes);

	return *text ? text : NULL;
}

static uint64_t take_word(const struct go_table *table, struct scanner *in)
{
	return table->word_size == sizeof(uint64_t) ? scanner__u64(in) : scanner__u32(in);
}

static bool read_header(struct go_table *table, struct scanner bytes)
{
	struct scanner in = bytes;
	uint32_t magic = scanner__u32(&in);
	uint16_t padding = scanner__u16(&in);

	scanner__copy(&in, &table->quantum, sizeof(table->quantum));
	scanner__copy(&in, &table->word_size, sizeof(table->word_size));
	array__for_each(layout, layouts)
		if (layout->magic == magic)
			table->layout = layout;
	if (!table->layout || padding || !table->quantum ||
	    (table->word_size != sizeof(uint32_t) && table->word_size != sizeof(uint64_t)))
		return false;
	table->count = take_word(table, &in);
	scanner__take_array(&in, 2,
			    table->word_size); /* the number of files, and a stale address */

	struct scanner *parts[] = { &table->names, &table->unit_files, &table->files,
				    &table->values, &table->functions };

	array__for_each(part, parts)
		**part = from(bytes, take_word(table, &in));
	/* Each function has its start and its record's offset, and the end of the last follows. */
	return !in.overrun && table->count && table->count < UINT32_MAX &&
	       table->count < table->functions.left / (2 * sizeof(uint32_t));
}

bool go_table__recognises(struct scanner bytes, uint8_t *word_size, uint64_t *names_offset)
{
	struct go_table table = { 0 };

	if (!read_header(&table, bytes))
		return false;
	*word_size = table.word_size;
	*names_offset = table.names.next - bytes.next;
	return true;
}

struct go_table *go_table__from_bytes(struct scanner bytes, uint64_t text,
				      struct scanner function_data)
{
	struct go_table table = { .text = text, .function_data = function_data };

	return read_header(&table, bytes) ? mem__dup(&table, sizeof(table)) : NULL;
}

void go_table__free(struct go_table *table)
{
	free(table);
}

uint32_t go_table__count(const struct go_table *table)
{
	return table->count;
}

static uint64_t start_of(const struct go_table *table, uint64_t index)
{
	return table->text + u32_at(table->functions, 2 * index * sizeof(uint32_t));
}

bool go_table__function(const struct go_table *table, uint32_t index, struct go_function *function)
{
	struct scanner record =
		from(table->functions,
		     u32_at(table->functions, (2 * (uint64_t)index + 1) * sizeof(uint32_t)));
	uint8_t flags = byte_at(record, table->layout->record_size - 3);

	*function = (struct go_function){
		.symbol = { start_of(table, index), start_of(table, index + 1),
			    string_at(table->names, u32_at(record, RECORD_NAME)) },
		.is_outermost = flags & FLAG_TOP_FRAME,
		.switches_stack = flags & FLAG_SP_WRITE,
		.record = record,
	};
	return function->symbol.name && record.left >= table->layout->record_size;
}

bool go_table__find(const struct go_table *table, uint64_t address, struct go_function *function)
{
	uint64_t low = 0, high = table->count;

	if (address < start_of(table, low) || address >= start_of(table, high))
		return false;
	while (high - low > 1) {
		uint64_t middle = (low + high) / 2;

		*(start_of(table, middle) <= address ? &low : &high) = middle;
	}
	return go_table__function(table, low, function);
}

/*
 * Looks @address up in one of a function's tables, or returns -1. A table is a list of pairs: how
 * the value changes, with its sign in the lowest bit, and for how many instructions it then holds.
 */
static int32_t value_at(const struct go_table *table, const struct go_function *function,
			uint32_t offset, uint64_t address)
{
	struct scanner in = from(table->values, offset);
	uint64_t end = function->symbol.start;
	uint32_t value = UINT32_MAX;

	while (offset && in.left) {
		uint32_t change = scanner__leb(&in);

		if (!change && end != function->symbol.start)
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += scanner__leb(&in) * table->quantum;
		if (address < end)
			return (int32_t)value;
	}
	return -1;
}

int32_t go_table__frame_size(const struct go_table *table, const struct go_function *function,
			     uint64_t address)
{
	return value_at(table, function, u32_at(function->record, RECORD_FRAME_SIZES), address);
}

static uint32_t offset_after_record(const struct go_table *table,
				    const struct go_function *function, uint64_t index)
{
	return u32_at(function->record, table->layout->record_size + index * sizeof(uint32_t));
}

struct inlined_call {
	const char *name;
	uint32_t name_offset;
	uint32_t site; /* from the function's start, an instruction that has the call's line */
};

static bool read_inlined_call(const struct go_table *table, const struct go_function *function,
			      int32_t index, struct inlined_call *call)
{
	const struct go_layout *layout = table->layout;
	uint64_t pcdata_count = u32_at(function->record, RECORD_PCDATA_COUNT);
	uint32_t calls = offset_after_record(table, function,
					     pcdata_count + FUNCDATA_INLINED_CALLS);

	if (index < 0 || calls == NO_OFFSET ||
	    byte_at(function->record, layout->record_size - 1) <= FUNCDATA_INLINED_CALLS)
		return false;

	struct scanner entry = from(table->function_data,
				    calls + (uint64_t)index * layout->call_size);

	call->name_offset = u32_at(entry, layout->call_name);
	call->name = string_at(table->names, call->name_offset);
	call->site = u32_at(entry, layout->call_site);
	return true;
}

static bool is_sound(const struct go_table *table, const struct go_function *function,
		     const struct inlined_call *call)
{
	return call->name && call->name_offset && !byte_at(table->names, call->name_offset - 1) &&
	       call->site < function->symbol.end - function->symbol.start;
}

bool go_table__has_sound_inlines(const struct go_table *table)
{
	struct go_function function;
	struct inlined_call call;

	for (uint32_t i = 0; i < MIN(table->count, CHECKED_FUNCTIONS); i++)
		if (go_table__function(table, i, &function) &&
		    read_inlined_call(table, &function, 0, &call) &&
		    !is_sound(table, &function, &call))
			return false;
	return true;
}

static bool inlined_call_at(const struct go_table *table, const struct go_function *function,
			    uint64_t address, struct inlined_call *call)
{
	if (u32_at(function->record, RECORD_PCDATA_COUNT) <= PCDATA_INLINED_CALL)
		return false;

	uint32_t indices = offset_after_record(table, function, PCDATA_INLINED_CALL);

	return read_inlined_call(table, function, value_at(table, function, indices, address),
				 call) &&
	       is_sound(table, function, call);
}

static void add_frame(const struct go_table *table, const struct go_function *function,
		      const char *name, uint64_t address, struct source_frames *frames)
{
	int32_t file = value_at(table, function, u32_at(function->record, RECORD_FILES), address);
	int32_t line = value_at(table, function, u32_at(function->record, RECORD_LINES), address);
	uint64_t index = (uint64_t)u32_at(function->record, RECORD_UNIT) + (uint32_t)file;
	const char *path = string_at(table->files,
				     u32_at(table->unit_files, index * sizeof(uint32_t)));

	source_frames__add(frames, name, file < 0 ? NULL : path, MAX(line, 0));
}

void go_table__source(const struct go_table *table, uint64_t address, struct source_frames *frames)
{
	struct go_function function;
	struct inlined_call call;

	/* A linker lists functions from C too, without tables. */
	if (!go_table__find(table, address, &function) || !u32_at(function.record, RECORD_LINES))
		return;
	while (frames->len < MOST_INLINED && inlined_call_at(table, &function, address, &call)) {
		add_frame(table, &function, call.name, address, frames);
		address = function.symbol.start + call.site;
	}
	add_frame(table, &function, function.symbol.name, address, frames);
}
