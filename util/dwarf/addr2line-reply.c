#include "util/dwarf/addr2line-reply.h"

#include "util/base/parse.h"
#include "util/base/text.h"

enum {
	MOST_LINE_BYTES = 4 << 20,
	MOST_LEVELS = 1024,
};

void addr2line_reader__expect(struct addr2line_reader *reader, const struct query_list *queries)
{
	reader->queries = queries;
	reader->echoes = 0;
}

static struct error *unexpected_line(const char *line)
{
	return error__new("answered '%.40s', which is not addr2line's format", line);
}

static const char *known(struct addr2line_reader *reader, const char *text)
{
	return *text && strcmp(text, "??") ? frame_store__string(reader->store, text) : NULL;
}

static struct error *take_address(struct addr2line_reader *reader, const char *line)
{
	const struct query_list *queries = reader->queries;
	size_t at = reader->echoes;
	uint64_t address;

	if (addr2line_reader__done(reader) ||
	    !succeeded(parse__number(line, UINT64_MAX, &address)) ||
	    address != (at < queries->len ? queries->items[at]->address : ADDR2LINE_SENTINEL))
		return error__new("answered for '%.40s', which it was not asked about", line);

	/* Without a line, the function is a guess from the symbol table, which we read better. */
	if (at && (reader->frames.len > 1 || (reader->frames.len && reader->frames.items[0].line)))
		frame_store__answer(reader->store, queries->items[at - 1], &reader->frames);
	reader->frames.len = 0;
	reader->in_reply = true;
	reader->echoes++;
	return NULL;
}

static struct error *take_function(struct addr2line_reader *reader, const char *line)
{
	if (!reader->in_reply)
		return unexpected_line(line);
	if (reader->frames.len == MOST_LEVELS)
		return error__new("gave more than %d levels for one address", MOST_LEVELS);
	source_frames__add(&reader->frames, known(reader, line), NULL, 0);
	reader->wants_location = true;
	return NULL;
}

static struct error *take_location(struct addr2line_reader *reader, char *line)
{
	struct source_frame *frame = vec__last(&reader->frames);
	char *colon = strrchr(line, ':');
	uint64_t number = 0;

	if (!colon)
		return unexpected_line(line);

	char *discriminator = strstr(colon, " (discriminator ");

	if (discriminator)
		*discriminator = '\0';
	if (strcmp(colon + 1, "?") && !succeeded(parse__number(colon + 1, UINT32_MAX, &number)))
		return unexpected_line(line);
	*colon = '\0';
	frame->file = known(reader, line);
	frame->line = number;
	reader->wants_location = false;
	return NULL;
}

static struct error *take_line(struct addr2line_reader *reader, char *line)
{
	if (reader->wants_location)
		return take_location(reader, line);
	if (text__starts_with(line, "0x"))
		return take_address(reader, line);
	return take_function(reader, line);
}

struct error *addr2line_reader__feed(struct addr2line_reader *reader, const char *bytes,
				     size_t size)
{
	for (const char *end = bytes + size; bytes < end;) {
		const char *newline = memchr(bytes, '\n', end - bytes);

		strbuf__add(&reader->line, bytes, (newline ?: end) - bytes);
		if (reader->line.len > MOST_LINE_BYTES)
			return error__new("printed a line without end");
		if (!newline)
			break;
		strbuf__putc(&reader->line, '\0');
		TRY(take_line(reader, reader->line.items));
		strbuf__clear(&reader->line);
		bytes = newline + 1;
	}
	return NULL;
}

void addr2line_reader__deinit(struct addr2line_reader *reader)
{
	vec__free(&reader->frames);
	strbuf__deinit(&reader->line);
}
