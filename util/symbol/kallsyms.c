#include "util/symbol/kallsyms.h"

#include <ctype.h>

#include "util/base/file.h"
#include "util/base/text.h"

enum {
	LARGEST_FUNCTION = 256 << 10, /* bounds the last symbol of a stretch of code */
	MODULE_ALIGNMENT = 4096,
	LARGEST_MODULE_PLT = 64 << 10,
	LARGEST_FUNCTION_PADDING = 64,
	SHORTEST_USUAL_LINE = 32,
};

/* strtoull() would take most of the time that the whole list does. */
static char *read_hex(char *text, uint64_t *value)
{
	/* One more than each digit's value, so that 0 is no digit. */
	static const uint8_t digits[256] = {
		['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['A'] = 11,
		12,	   13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
	};
	uint64_t sum = 0;

	for (; digits[(uint8_t)*text]; text++)
		sum = sum * 16 + digits[(uint8_t)*text] - 1;
	*value = sum;
	return text;
}

static bool binding_of_code(char type, uint8_t *binding)
{
	*binding = type == 'T' ? BINDING_GLOBAL : type == 't' ? BINDING_LOCAL : BINDING_WEAK;
	return type == 'T' || type == 't' || type == 'W' || type == 'w';
}

/* These mark the padding before a function, and on arm64 where code or data begins. */
static bool is_only_a_mark(const char *name)
{
	return name[0] == '$' || (name[0] == '_' && text__starts_with(name, "__pfx_"));
}

static void parse_line(struct kallsyms *kallsyms, char *line, char *end)
{
	struct candidate candidate = { .sizeless = true };
	uint64_t address;
	char *rest = read_hex(line, &address);

	if (!address || end - rest <= 3 || rest[0] != ' ' || rest[2] != ' ')
		return;

	char *name = rest + 3;

	if (name[0] == '_' && name[1] == 't' && !strcmp(name, "_text"))
		kallsyms->text = address;
	else if (name[0] == '_' && name[1] == 's' && !strcmp(name, "_stext"))
		kallsyms->stext = address;
	if (!binding_of_code(rest[1], &candidate.binding) || is_only_a_mark(name))
		return;
	candidate.symbol = (struct symbol){ address, address + LARGEST_FUNCTION, name };

	char *module = end[-1] == ']' ? strpbrk(name, "\t ") : NULL;

	if (!module) {
		symtab__add(&kallsyms->kernel, candidate);
	} else if (module[1] == '[') {
		*module = end[-1] = '\0';
		vec__push(&kallsyms->modules, (struct module_symbol){ module + 2, candidate });
	}
}

void kallsyms__parse(struct kallsyms *kallsyms)
{
	strbuf__putc(&kallsyms->contents, '\n');

	char *line = kallsyms->contents.items, *last = line + kallsyms->contents.len;

	vec__reserve(&kallsyms->kernel.candidates, kallsyms->contents.len / SHORTEST_USUAL_LINE);
	for (char *end; (end = memchr(line, '\n', last - line)); line = end + 1) {
		char *stop = end;

		while (stop > line && isspace((unsigned char)stop[-1]))
			stop--;
		*stop = '\0';
		parse_line(kallsyms, line, stop);
	}
	symtab__build(&kallsyms->kernel);
}

struct error *kallsyms__read(struct kallsyms *kallsyms, const char *path)
{
	TRY(file__read(path, LARGEST_KALLSYMS, &kallsyms->contents));
	kallsyms__parse(kallsyms);
	return NULL;
}

struct kernel_start kallsyms__start_of(const char *path)
{
	struct kernel_start start = { 0 };
	AUTO_FREE char *line = NULL;
	size_t size = 0;
	int fd;

	if (!succeeded(file__open_regular(path, &fd, NULL)))
		return start;

	AUTO_FCLOSE FILE *list = mem__check(fdopen(fd, "r"));

	/* The list is in order of address, and _text is not above _stext. */
	while (getline(&line, &size, list) > 0) {
		uint64_t address;
		const char *rest = read_hex(line, &address);

		if (!strcasecmp(rest, " T _text\n"))
			return (struct kernel_start){ address, false };
		if (start.is_stext && (address != start.address || !address))
			break;
		if (!strcasecmp(rest, " T _stext\n"))
			start = (struct kernel_start){ address, true };
	}
	start.is_stext &= start.address != 0;
	return start;
}

/* A module's memory is whole pages. It starts with its code, or on arm64 with a nameless .plt. */
uint64_t kallsyms__module_start(const struct kallsyms *kallsyms, const char *module,
				uint64_t recorded)
{
	uint64_t lowest = 0;

	vec__for_each(entry, &kallsyms->modules) {
		const struct symbol *symbol = &entry->candidate.symbol;

		if (strcmp(entry->module, module) != 0)
			continue;
		if (!strcmp(symbol->name, KALLSYMS_MODULE_START))
			return symbol->start;
		if (!lowest || symbol->start < lowest)
			lowest = symbol->start;
	}
	if (lowest % MODULE_ALIGNMENT > LARGEST_FUNCTION_PADDING &&
	    lowest - recorded < LARGEST_MODULE_PLT)
		return recorded;
	return lowest - lowest % MODULE_ALIGNMENT;
}

void kallsyms__add_module(const struct kallsyms *kallsyms, const char *module, uint64_t start,
			  struct symtab *symtab)
{
	vec__for_each(entry, &kallsyms->modules) {
		struct candidate candidate = entry->candidate;

		if (strcmp(entry->module, module) != 0 || candidate.symbol.start < start ||
		    !strcmp(candidate.symbol.name, KALLSYMS_MODULE_START))
			continue;
		candidate.symbol.start -= start;
		candidate.symbol.end -= start;
		symtab__add(symtab, candidate);
	}
}

void kallsyms__deinit(struct kallsyms *kallsyms)
{
	symtab__deinit(&kallsyms->kernel);
	vec__free(&kallsyms->modules);
	strbuf__deinit(&kallsyms->contents);
}
