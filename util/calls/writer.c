#include "util/calls/writer.h"

#include "util/base/file.h"

/* Three names, or the enumerators and one name more, always fit in a block. */
enum { LONGEST_NAME = CALLS_LARGEST_BLOCK / 4 };

static void write_out(struct call_writer *writer, const void *bytes, size_t size)
{
	if (!writer->failure)
		writer->failure = file__write_all(writer->fd, writer->name, bytes, size);
}

static void start_block(struct call_writer *writer, enum calls_block_kind kind, const void *fixed,
			size_t size)
{
	struct calls_block header = { .kind = kind };

	strbuf__clear(&writer->block);
	strbuf__add(&writer->block, &header, sizeof(header));
	strbuf__add(&writer->block, fixed, size);
}

static void add_name(struct call_writer *writer, const char *name)
{
	strbuf__add(&writer->block, name, strnlen(name, LONGEST_NAME));
	strbuf__putc(&writer->block, '\0');
}

/* The block goes on with @tail. */
static void write_block(struct call_writer *writer, const void *tail, size_t tail_size)
{
	uint32_t size = writer->block.len - sizeof(struct calls_block) + tail_size;

	memcpy(writer->block.items + offsetof(struct calls_block, size), &size, sizeof(size));
	write_out(writer, writer->block.items, writer->block.len);
	write_out(writer, tail, tail_size);
}

void call_writer__begin(struct call_writer *writer, uint64_t threshold)
{
	struct calls_header header = { .version = CALLS_VERSION, .threshold = threshold };

	memcpy(header.magic, CALLS_MAGIC, sizeof(header.magic));
	write_out(writer, &header, sizeof(header));
}

void call_writer__add_events(struct call_writer *writer, const struct calls_events *origin,
			     const uint8_t *events, size_t size)
{
	start_block(writer, CALLS_BLOCK_EVENTS, origin, sizeof(*origin));
	write_block(writer, events, size);
}

uint32_t call_writer__add_type(struct call_writer *writer, const struct value_type *type)
{
	struct calls_type fixed = { type->kind, type->size };
	size_t known = writer->types.items.len;

	start_block(writer, CALLS_BLOCK_TYPE, &fixed, sizeof(fixed));
	add_name(writer, type->name ?: "");
	vec__for_each(enumerator, &type->enumerators) {
		if (writer->block.len > 2 * LONGEST_NAME)
			break;
		strbuf__add(&writer->block, &enumerator->value, sizeof(enumerator->value));
		add_name(writer, enumerator->name);
	}

	uint32_t number = intern_table__add(&writer->types, writer->block.items, writer->block.len);

	if (number == known)
		write_block(writer, NULL, 0);
	return number;
}

uint32_t call_writer__add_function(struct call_writer *writer, const struct calls_function *fixed,
				   const uint32_t *argument_types, const struct function_name *name)
{
	start_block(writer, CALLS_BLOCK_FUNCTION, fixed, sizeof(*fixed));
	strbuf__add(&writer->block, argument_types, fixed->argument_count * sizeof(uint32_t));
	add_name(writer, name->name);
	add_name(writer, name->module);
	add_name(writer, name->file);
	write_block(writer, NULL, 0);
	return writer->function_count++;
}

struct error *call_writer__end(struct call_writer *writer, uint64_t lost)
{
	struct calls_end end = { lost };

	start_block(writer, CALLS_BLOCK_END, &end, sizeof(end));
	write_block(writer, NULL, 0);
	return TAKE(writer->failure);
}

void call_writer__deinit(struct call_writer *writer)
{
	intern_table__deinit(&writer->types);
	strbuf__deinit(&writer->block);
	error__free(TAKE(writer->failure));
}
