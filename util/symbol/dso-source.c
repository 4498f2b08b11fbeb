/*
 * A source file of a language such as Python, as a dso. It has no machine code: each function that
 * the recording names gets a range of 2^32 addresses, and an address within that is a line.
 */
#include "util/base/text.h"
#include "util/symbol/internal.h"

enum { LINE_BITS = 32 };

/* "json/__init__.py" says more than "__init__.py". */
static const char *short_name(const char *path)
{
	const char *name = text__basename(path);

	if (name == path || !text__starts_with(name, "__"))
		return name;
	for (name--; name > path && name[-1] != '/';)
		name--;
	return name;
}

static struct dso *intern_source(struct dsos *dsos, const struct language_function *function)
{
	AUTO_FREE char *key = mem__printf("source %s", function->gap);
	AUTO_FREE char *unknown = mem__printf("[%s]", function->language);
	bool is_new;
	struct dso *dso = dsos__intern(dsos, key, *function->file ? function->file : unknown,
				       &is_new);

	if (!is_new)
		return dso;
	dso__set_origin(dso, DSO_SOURCE, NULL);
	dso->name = short_name(dso->path);
	dso->source.has_file = *function->file;
	if (*function->gap)
		dso__set_trouble(dso, DSO_MISSING, "%s", function->gap);
	return dso;
}

struct map dsos__map_function(struct dsos *dsos, const struct language_function *function)
{
	struct dso *dso = intern_source(dsos, function);
	struct source_symbols *source = &dso->source;
	AUTO_FREE char *key = mem__printf("%u %s", function->first_line, function->name);
	uint32_t index = intern_table__add_string(&source->keys, key);
	uint64_t start = (uint64_t)index << LINE_BITS, end = start + UINT32_MAX;

	if (index == source->functions.len) {
		struct source_function *added = ARENA_NEW(&dso->arena, struct source_function);

		added->symbol = (struct symbol){ start, end,
						 arena__strdup(&dso->arena, function->name) };
		added->first_line = function->first_line;
		vec__push(&source->functions, added);
	}
	return (struct map){ start, end, .dso = dso };
}

static const struct source_function *function_at(const struct dso *dso, uint64_t address)
{
	uint64_t index = address >> LINE_BITS;

	return index < dso->source.functions.len ? dso->source.functions.items[index] : NULL;
}

const struct symbol *dso__source_symbol(struct dso *dso, uint64_t address)
{
	const struct source_function *function = function_at(dso, address);

	return function ? &function->symbol : NULL;
}

/* Where the line is unknown, that of the definition is the nearest true one. */
void dso__source_line(struct dso *dso, uint64_t address, struct source_frames *frames)
{
	const struct source_function *function = function_at(dso, address);

	if (function && dso->source.has_file)
		source_frames__add(frames, NULL, dso->path,
				   (uint32_t)address ?: function->first_line);
}

void dso__source_identify(struct dso *dso, const struct symbol *symbol,
			  struct function_identity *identity)
{
	const struct source_function *function = function_at(dso, symbol->start);

	if (function && dso->source.has_file)
		identity->declaration = (struct declaration){ .file = dso->path,
							      .line = function->first_line };
}

void source_symbols__deinit(struct source_symbols *source)
{
	vec__free(&source->functions);
	intern_table__deinit(&source->keys);
}
