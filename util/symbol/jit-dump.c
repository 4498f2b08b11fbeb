/* The jitdump format. */
#include "util/symbol/jit-lines.h"

enum { JITDUMP_MAGIC = 0x4a695444, JITDUMP_ARCH_TIMESTAMP = 1 };
enum { JIT_CODE_LOAD, JIT_CODE_MOVE, JIT_CODE_DEBUG_INFO };

struct dump_header {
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

struct parser {
	struct jit *jit;
	struct u64_map function_by_index;
	/* Lines come before the load that they describe. */
	VEC(struct scanner) lines;
	struct u64_map lines_by_address; /* one more than the index of those awaiting their load */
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
	struct jit_function function = { load.address, load.size,    time,
					 time,	       .name = name, .code = code };

	if (*lines)
		jit_lines__read(parser->jit, &function, parser->lines.items[*lines - 1]);
	*lines = 0;
	add_function(parser, load.index, function);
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
	moved.time = moved.earliest = time;
	add_function(parser, move.index, moved);
}

static void parse_debug_info(struct parser *parser, struct scanner body)
{
	uint64_t address = scanner__u64(&body);

	vec__push(&parser->lines, body);
	*u64_map__at(&parser->lines_by_address, address) = parser->lines.len;
}

struct error *jit__parse_dump(struct jit *jit)
{
	struct scanner rest = { (const uint8_t *)strbuf__text(&jit->dump), jit->dump.len, false,
				false };
	struct parser parser = { .jit = jit };
	struct record_header record;
	struct dump_header header;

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
	vec__free(&parser.lines);
	jit_lines__correct(jit);
	return jit__assign_layers(jit);
}
