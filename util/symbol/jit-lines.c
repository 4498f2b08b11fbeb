#include "util/symbol/jit-lines.h"

#include "util/base/text.h"
#include "util/symbol/jit-names.h"

enum {
	/* V8 and LLVM add to each address the room that `perf inject` left for an ELF header. */
	HEADER_ROOM = 64,
	/* What an allocator writes over the start of a string that has been freed. */
	FREED_BYTES = 16,
};

/* A file's name follows each. */
struct debug_entry {
	uint64_t address;
	uint32_t line, column;
};

static bool add_line(struct jit *jit, const struct jit_function *function,
		     const struct debug_entry *entry, const char *file)
{
	uint64_t offset = entry->address - function->start;

	vec__push(&jit->lines, (struct jit_line){ offset, file, entry->line });
	return offset <= function->size + HEADER_ROOM;
}

static bool is_padding(struct scanner rest)
{
	while (rest.left && !*rest.next)
		scanner__take(&rest, 1);
	return !rest.overrun && !rest.left;
}

static bool read_entries(struct jit *jit, const struct jit_function *function, struct scanner in)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };
	const char *file = "";
	struct debug_entry entry;

	for (uint64_t count = scanner__u64(&in);
	     count-- && scanner__copy(&in, &entry, sizeof(entry));) {
		const char *given = scanner__string(&in);

		if (strcmp(given, "\xff")) /* the mark for "the same file again" */
			file = given;
		if (!*file || text__printable(&scratch, file) != file ||
		    !add_line(jit, function, &entry, file))
			return false;
	}
	return is_padding(in);
}

/*
 * Node 20 frees a file's name before it writes it. The length and the end are right, so the entries
 * can be read if they are all of the file that the function's own name gives.
 */
static bool read_freed_entries(struct jit *jit, const struct jit_function *function,
			       struct scanner in, const char *file)
{
	size_t size = strlen(file) + 1;
	const char *first = NULL;
	struct debug_entry entry;

	for (uint64_t count = scanner__u64(&in);
	     count-- && scanner__copy(&in, &entry, sizeof(entry));) {
		const char *given = scanner__take(&in, size);

		first = first ?: given;
		if (!given || !add_line(jit, function, &entry, file) ||
		    (size > FREED_BYTES + 1 ?
			     memcmp(given + FREED_BYTES, file + FREED_BYTES, size - FREED_BYTES) :
			     memcmp(given, first, size)))
			return false;
	}
	return is_padding(in);
}

void jit_lines__read(struct jit *jit, struct jit_function *function, struct scanner record)
{
	struct function_identity identity = { 0 };

	function->first_line = jit->lines.len;
	if (!read_entries(jit, function, record)) {
		jit->lines.len = function->first_line;
		jit_name__identify(function->name, &jit->symtab.names, &identity);
		if (!identity.declaration.file ||
		    !read_freed_entries(jit, function, record, identity.declaration.file))
			jit->lines.len = function->first_line;
	}
	function->line_count = jit->lines.len - function->first_line;
}

static bool shows_header_room(const struct jit *jit, const struct jit_function *function)
{
	return function->line_count &&
	       (jit_name__is_v8(function->name) ||
		jit->lines.items[function->first_line + function->line_count - 1].offset >
			function->size);
}

void jit_lines__correct(struct jit *jit)
{
	bool has_room = false;

	vec__for_each(line, &jit->lines)
		if (line->offset < HEADER_ROOM)
			return;
	vec__for_each(function, &jit->functions)
		has_room |= shows_header_room(jit, function);
	vec__for_each(line, &jit->lines)
		line->offset -= has_room ? HEADER_ROOM : 0;
}
