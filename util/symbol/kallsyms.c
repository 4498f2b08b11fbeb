#include "util/symbol/kallsyms.h"

#include <errno.h>
#include <sys/mman.h>

#include "util/base/file.h"
#include "util/base/text.h"

enum {
	LARGEST_FUNCTION = 256 << 10, /* bounds the last symbol of a stretch of code */
	MODULE_ALIGNMENT = 4096,
	LARGEST_MODULE_PLT = 64 << 10,
	LARGEST_FUNCTION_PADDING = 64,
	ADDRESS_DIGITS = 16,
	LINES_IN_A_PART = 32,
};

/* strtoull() would need a terminator, which a mapped list lacks. */
static const char *read_hex(const char *text, const char *end, uint64_t *value)
{
	/* One more than each digit's value, so that 0 is no digit. */
	static const uint8_t digits[256] = {
		['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['A'] = 11,
		12,	   13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
	};
	uint64_t sum = 0;

	for (; text < end && digits[(uint8_t)*text]; text++)
		sum = sum * 16 + digits[(uint8_t)*text] - 1;
	*value = sum;
	return text;
}

static bool binding_of_code(char type, uint8_t *binding)
{
	*binding = type == 'T' ? BINDING_GLOBAL : type == 't' ? BINDING_LOCAL : BINDING_WEAK;
	return type == 'T' || type == 't' || type == 'W' || type == 'w';
}

/* A line with neither its newline nor the blanks before that. */
struct list_line {
	const char *start, *end;
	const char *next;
};

static inline struct list_line line_at(const char *start, const char *last)
{
	const char *newline = memchr(start, '\n', last - start);
	struct list_line line = { start, newline ?: last, newline ? newline + 1 : last };

	while (line.end > start && (uint8_t)line.end[-1] <= ' ')
		line.end--;
	return line;
}

static inline bool is_of_module(struct list_line line)
{
	return line.end > line.start && line.end[-1] == ']';
}

/* Whatever follows the type is the name. Fails if the address is missing or hidden. */
static bool split_line(struct list_line line, uint64_t *address, char *type, const char **name)
{
	const char *rest = read_hex(line.start, line.end, address);

	if (!*address || line.end - rest <= 3 || rest[0] != ' ' || rest[2] != ' ')
		return false;
	*type = rest[1];
	*name = rest + 3;
	return true;
}

/* These mark the padding before a function, and on arm64 where code or data begins. */
static bool is_only_a_mark(const char *name)
{
	return name[0] == '$' || text__starts_with(name, "__pfx_");
}

/* Fails unless @line gives a function. Its name is a copy, and still has any module's after it. */
static bool parse_function(struct kallsyms *kallsyms, struct list_line line,
			   struct candidate *candidate)
{
	const char *name;
	uint64_t address;
	char type;

	*candidate = (struct candidate){ .sizeless = true };
	if (!split_line(line, &address, &type, &name) ||
	    !binding_of_code(type, &candidate->binding))
		return false;
	name = arena__strndup(&kallsyms->names, name, line.end - name);
	candidate->symbol = (struct symbol){ address, address + LARGEST_FUNCTION, name };
	return !is_only_a_mark(name);
}

static void add_module_symbol(struct kallsyms *kallsyms, struct list_line line)
{
	struct candidate candidate;

	line.end--;
	if (!parse_function(kallsyms, line, &candidate))
		return;

	char *module = strpbrk(candidate.symbol.name, "\t ");

	if (module && module[1] == '[') {
		*module = '\0';
		vec__push(&kallsyms->modules, (struct module_symbol){ module + 2, candidate });
	}
}

static void note_kernel_start(struct kallsyms *kallsyms, struct list_line line)
{
	const char *name;
	uint64_t address;
	char type;

	if (!split_line(line, &address, &type, &name))
		return;
	if (line.end - name == strlen("_text") && !memcmp(name, "_text", strlen("_text")))
		kallsyms->text = address;
	if (line.end - name == strlen("_stext") && !memcmp(name, "_stext", strlen("_stext")))
		kallsyms->stext = address;
}

/*
 * The kernel lists its own symbols by address, and all addresses with the same number of digits,
 * so their text shows their order. A part starts with a function that has a new address. A list
 * in any other order is one part.
 */
static void index_lines(struct kallsyms *kallsyms, const char *lines, size_t size)
{
	const char *previous = NULL;
	bool is_sorted = true;
	size_t in_part = 0;

	kallsyms->lines = lines;
	kallsyms->end = lines + size;
	vec__push(&kallsyms->parts, (struct kallsyms_part){ .lines = lines });
	for (struct list_line line; lines < kallsyms->end; lines = line.next) {
		struct candidate first;

		line = line_at(lines, kallsyms->end);
		if (is_of_module(line)) {
			add_module_symbol(kallsyms, line);
			continue;
		}
		if (line.end - lines > 4 && !memcmp(line.end - 4, "text", 4))
			note_kernel_start(kallsyms, line);
		if (line.end - lines <= ADDRESS_DIGITS || lines[ADDRESS_DIGITS] != ' ') {
			is_sorted &= line.end == lines;
			continue;
		}

		int order = previous ? memcmp(lines, previous, ADDRESS_DIGITS) : 1;

		previous = lines;
		is_sorted &= order >= 0;
		if (++in_part > LINES_IN_A_PART && order > 0 &&
		    parse_function(kallsyms, line, &first)) {
			is_sorted &= first.symbol.start > vec__last(&kallsyms->parts)->start;
			vec__push(&kallsyms->parts,
				  (struct kallsyms_part){ first.symbol.start, lines, NULL });
			in_part = 0;
		}
	}
	if (!is_sorted)
		kallsyms->parts.len = 1;
}

void kallsyms__index(struct kallsyms *kallsyms)
{
	index_lines(kallsyms, strbuf__text(&kallsyms->contents), kallsyms->contents.len);
}

/* A file of /proc has no size, and cannot be mapped. */
struct error *kallsyms__read(struct kallsyms *kallsyms, const char *path)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;

	TRY(file__open_regular(path, &fd, &status));
	if (!status.st_size || status.st_size > LARGEST_KALLSYMS) {
		TRY(file__read_fd(fd, path, LARGEST_KALLSYMS, &kallsyms->contents));
		kallsyms__index(kallsyms);
		return NULL;
	}

	const char *lines = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd,
				 0);

	if (lines == MAP_FAILED)
		return error__system(errno, "cannot map %s", path);
	kallsyms->is_mapped = true;
	index_lines(kallsyms, lines, status.st_size);
	return NULL;
}

const struct symtab *kallsyms__part(struct kallsyms *kallsyms, size_t index)
{
	struct kallsyms_part *part = &kallsyms->parts.items[index];
	bool is_last = index + 1 == kallsyms->parts.len;
	const char *end = is_last ? kallsyms->end : part[1].lines;
	struct candidate candidate;

	if (part->symtab)
		return part->symtab;
	part->symtab = ARENA_NEW(&kallsyms->names, struct symtab);
	for (struct list_line line = { .next = part->lines }; line.next < end;) {
		line = line_at(line.next, end);
		if (is_of_module(line) || !parse_function(kallsyms, line, &candidate))
			continue;
		if (!is_last)
			candidate.symbol.end = MIN(candidate.symbol.end, part[1].start);
		symtab__add(part->symtab, candidate);
	}
	symtab__build(part->symtab);
	return part->symtab;
}

const struct symbol *kallsyms__find(struct kallsyms *kallsyms, uint64_t address)
{
	size_t after = vec__upper_bound(&kallsyms->parts, start, address);

	return after ? symtab__find(kallsyms__part(kallsyms, after - 1), address) : NULL;
}

bool kallsyms__is_empty(struct kallsyms *kallsyms)
{
	return kallsyms->parts.len == 1 && !kallsyms__part(kallsyms, 0)->symbols.len;
}

bool kallsyms__is_hidden(const struct kallsyms *kallsyms)
{
	const char zeros[] = "00000000";

	return kallsyms->end - kallsyms->lines >= (ptrdiff_t)strlen(zeros) &&
	       !memcmp(kallsyms->lines, zeros, strlen(zeros));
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
		const char *rest = read_hex(line, strchr(line, 0), &address);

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
	vec__for_each(part, &kallsyms->parts)
		if (part->symtab)
			symtab__deinit(part->symtab);
	if (kallsyms->is_mapped)
		munmap((void *)kallsyms->lines, kallsyms->end - kallsyms->lines);
	arena__deinit(&kallsyms->names);
	vec__free(&kallsyms->parts);
	vec__free(&kallsyms->modules);
	strbuf__deinit(&kallsyms->contents);
}
