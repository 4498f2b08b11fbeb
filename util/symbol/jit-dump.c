/* The jitdump format, and the functions that it gives through time. */
#include "util/data/scanner.h"
#include "util/symbol/jit.h"

enum { JITDUMP_MAGIC = 0x4a695444, JITDUMP_ARCH_TIMESTAMP = 1 };
enum { JIT_CODE_LOAD, JIT_CODE_MOVE, JIT_CODE_DEBUG_INFO };

#define LAYER_STEP (JIT_ADDRESS_MASK + 1)
#define MOST_LAYERS (UINT64_MAX / LAYER_STEP - 1)

struct file_header {
	uint32_t magic, version, size, elf_machine, padding, pid;
	uint64_t time, flags;
};

struct record_header {
	uint32_t type, size;
	uint64_t time;
};

/* The name and the code follow. */
struct code_load {
	uint32_t pid, tid;
	uint64_t vma, address, size, index;
};

struct code_move {
	uint32_t pid, tid;
	uint64_t vma, old_address, new_address, size, index;
};

/* Comes before the load that it describes. The entries follow, each with a file name after it. */
struct debug_info {
	uint64_t address, count;
};

struct debug_entry {
	uint64_t address;
	uint32_t line, column;
};

struct parser {
	struct jit *jit;
	struct u64_map function_by_index;
	struct u64_map lines_by_address; /* the first line and the count, awaiting their load */
};

static void add_function(struct parser *parser, uint64_t index, struct jit_function function)
{
	if (!function.size || function.start > JIT_ADDRESS_MASK ||
	    function.size > JIT_ADDRESS_MASK - function.start)
		return;
	*u64_map__at(&parser->function_by_index, index) = parser->jit->functions.len;
	vec__push(&parser->jit->functions, function);
}

static void parse_load(struct parser *parser, struct scanner body, uint64_t time)
{
	struct code_load load = { 0 };

	scanner__copy(&body, &load, sizeof(load));

	const char *name = scanner__string(&body);
	const uint8_t *code = scanner__take(&body, load.size);

	if (body.overrun)
		return;

	uint64_t *lines = u64_map__at(&parser->lines_by_address, load.address);

	add_function(parser, load.index,
		     (struct jit_function){ load.address, load.size, time, .name = name,
					    .code = code, .first_line = *lines >> 32,
					    .line_count = *lines });
	*lines = 0;
}

static void parse_move(struct parser *parser, struct scanner body, uint64_t time)
{
	struct code_move move;

	if (!scanner__copy(&body, &move, sizeof(move)) || !parser->function_by_index.entries.items)
		return;

	const uint64_t *known = u64_map__find(&parser->function_by_index, move.index);

	if (!known)
		return;

	struct jit_function moved = parser->jit->functions.items[*known];

	moved.start = move.new_address;
	moved.time = time;
	add_function(parser, move.index, moved);
}

static void parse_debug_info(struct parser *parser, struct scanner body)
{
	struct jit *jit = parser->jit;
	uint64_t first = jit->lines.len;
	const char *previous = "";
	struct debug_entry entry;
	struct debug_info info;

	if (!scanner__copy(&body, &info, sizeof(info)))
		return;
	while (info.count-- && scanner__copy(&body, &entry, sizeof(entry))) {
		const char *file = scanner__string(&body);

		if (body.overrun)
			break;
		if (strcmp(file, "\xff")) /* the mark for "the same file again" */
			previous = file;
		vec__push(&jit->lines,
			  (struct jit_line){ entry.address - info.address, previous, entry.line });
	}
	*u64_map__at(&parser->lines_by_address, info.address) = first << 32 |
								(jit->lines.len - first);
}

static int by_start(const void *a, const void *b)
{
	const struct jit_function *left = a, *right = b;

	return COMPARE(left->start, right->start) ?: COMPARE(left->time, right->time);
}

/* Gives each function the lowest layer that is free at its start. */
static struct error *assign_layers(struct jit *jit)
{
	AUTO_VEC struct u64_vec layer_ends = { 0 };
	uint64_t reach = 0;

	vec__sort(&jit->functions, by_start);
	vec__for_each(function, &jit->functions) {
		size_t layer = 0;

		while (layer < layer_ends.len && layer_ends.items[layer] > function->start)
			layer++;
		if (layer == MOST_LAYERS) {
			vec__free(&jit->functions);
			return error__new("one address holds too many functions in turn");
		}
		if (layer == layer_ends.len)
			vec__extend(&layer_ends, 1);
		layer_ends.items[layer] = function->start + function->size;
		function->reach = reach = MAX(reach, layer_ends.items[layer]);
		function->layer = (layer + 1) * LAYER_STEP;
	}
	vec__for_each(function, &jit->functions) {
		uint64_t start = function->layer + function->start;

		symtab__add(&jit->symtab,
			    (struct candidate){
				    .symbol = { start, start + function->size, function->name } });
	}
	return NULL;
}

struct error *jit__parse_dump(struct jit *jit)
{
	struct scanner rest = { (const uint8_t *)strbuf__text(&jit->dump), jit->dump.len, false,
				false };
	struct parser parser = { .jit = jit };
	struct record_header record;
	struct file_header header;

	if (!scanner__copy(&rest, &header, sizeof(header)) || header.magic != JITDUMP_MAGIC ||
	    header.size < sizeof(header) || !scanner__take(&rest, header.size - sizeof(header)))
		return error__new("not a jitdump file in this machine's byte order");
	jit->elf_machine = header.elf_machine;
	jit->timed &= !(header.flags & JITDUMP_ARCH_TIMESTAMP);
	while (scanner__copy(&rest, &record, sizeof(record))) {
		struct scanner body = scanner__part(&rest, record.size - sizeof(record));

		if (body.overrun)
			break;
		if (record.type == JIT_CODE_LOAD)
			parse_load(&parser, body, record.time);
		else if (record.type == JIT_CODE_MOVE)
			parse_move(&parser, body, record.time);
		else if (record.type == JIT_CODE_DEBUG_INFO)
			parse_debug_info(&parser, body);
	}
	u64_map__deinit(&parser.function_by_index);
	u64_map__deinit(&parser.lines_by_address);
	return assign_layers(jit);
}

/* The next function that covers @address, going down from @after; NULL starts. */
static const struct jit_function *next_covering(const struct jit *jit, uint64_t address,
						const struct jit_function *after)
{
	const struct jit_function *all = jit->functions.items;
	size_t i = after ? (size_t)(after - all) :
			   vec__upper_bound(&jit->functions, start, address);

	while (i-- && all[i].reach > address)
		if (address - all[i].start < all[i].size)
			return &all[i];
	return NULL;
}

uint64_t jit__place(const struct jit *jit, uint64_t address, uint64_t time)
{
	const struct jit_function *best = NULL, *later = NULL;

	for (const struct jit_function *each = NULL; (each = next_covering(jit, address, each));) {
		if (!jit->timed && best && strcmp(best->name, each->name))
			return address; /* there is no telling which of them ran */
		if (jit->timed && each->time > time)
			later = later && later->time < each->time ? later : each;
		else if (!best || each->time > best->time)
			best = each;
	}
	/* A JIT may describe code after it has first run, but then nothing else was there. */
	best = best ?: later;
	return best ? best->layer + address : address;
}

static const struct jit_function *function_at(const struct jit *jit, uint64_t place)
{
	const struct jit_function *function = NULL;

	do
		function = next_covering(jit, place & JIT_ADDRESS_MASK, function);
	while (function && function->layer != (place & ~JIT_ADDRESS_MASK));
	return function;
}

const uint8_t *jit__code(const struct jit *jit, uint64_t place, size_t *size)
{
	const struct jit_function *function = function_at(jit, place);

	if (!function)
		return NULL;

	uint64_t offset = place - function->layer - function->start;

	*size = MIN(*size, function->size - offset);
	return function->code + offset;
}

const struct jit_line *jit__line(const struct jit *jit, uint64_t place)
{
	const struct jit_function *function = function_at(jit, place);
	const struct jit_line *best = NULL;

	for (uint32_t i = 0; function && i < function->line_count; i++) {
		const struct jit_line *line = &jit->lines.items[function->first_line + i];

		if (line->offset <= place - function->layer - function->start &&
		    (!best || line->offset >= best->offset))
			best = line;
	}
	return best;
}

void jit__deinit(struct jit *jit)
{
	symtab__deinit(&jit->symtab);
	strbuf__deinit(&jit->map);
	strbuf__deinit(&jit->dump);
	vec__free(&jit->functions);
	vec__free(&jit->lines);
}
