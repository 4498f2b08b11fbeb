#include "util/probe/marker.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>

#include "util/base/text.h"
#include "util/probe/name.h"
#include "util/record/span-definition.h"
#include "util/symbol/binary.h"
#include "util/symbol/elf-section.h"

enum { NT_MARKER = 3 };

/* The note holds three addresses, and then three strings. */
static bool parse_note(struct marker *marker, const char *note, size_t size, size_t word,
		       uint64_t base)
{
	const char **strings[] = { &marker->provider, &marker->name, &marker->arguments };
	uint64_t addresses[3] = { 0 };
	size_t at = ARRAY_SIZE(addresses) * word;

	array__for_each(string, strings) {
		if (at >= size || !memchr(note + at, '\0', size - at))
			return false;
		**string = note + at;
		at += strlen(note + at) + 1;
	}
	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++)
		memcpy(&addresses[i], note + i * word, word);

	/* Tools that move code leave the notes alone, but the base moves with it. */
	uint64_t moved = base ? base - addresses[1] : 0;

	marker->address = addresses[0] + moved;
	marker->semaphore = addresses[2] ? addresses[2] + moved : 0;
	return addresses[0];
}

static void markers__read(struct markers *markers, Elf *elf)
{
	size_t word = gelf_getclass(elf) == ELFCLASS32 ? sizeof(uint32_t) : sizeof(uint64_t);
	GElf_Shdr header;
	uint64_t base = elf__find_section(elf, ".stapsdt.base", &header) ? header.sh_addr : 0;
	Elf_Data *data = elf_getdata(elf__section_named(elf, ".note.stapsdt", &header), NULL);
	size_t name_at, note_at;
	struct marker marker;
	GElf_Nhdr note;

	for (size_t at = 0; data && (at = gelf_getnote(data, at, &note, &name_at, &note_at));)
		if (note.n_type == NT_MARKER &&
		    parse_note(&marker, (char *)data->d_buf + note_at, note.n_descsz, word, base))
			vec__push(markers, marker);
}

struct error *markers__find(struct markers *markers, const struct image *image,
			    const struct probe_point *point)
{
	struct suggestion suggestion = { .typed = point->function };
	AUTO_VEC struct markers all = { 0 };

	if (image->kind == IMAGE_USER)
		markers__read(&all, image->elf);
	if (!all.len)
		return error__new("%s has no markers", image->name);
	vec__for_each(marker, &all) {
		if (point->provider && fnmatch(point->provider, marker->provider, 0))
			continue;
		suggestion__consider(&suggestion, marker->name);
		if (!fnmatch(point->function, marker->name, 0))
			vec__push(markers, *marker);
	}
	if (markers->len)
		return NULL;
	return error__wrap(suggestion__error(&suggestion, "marker",
					     "'profiler list sdt FILE' shows them"),
			   "%s", image->name);
}

struct error *marker_names__add_file(struct words *names, const char *path)
{
	AUTO(binary) struct binary *binary = NULL;
	AUTO_VEC struct markers markers = { 0 };

	TRY(binary__open(path, &binary));
	markers__read(&markers, binary->file.elf);
	vec__for_each(marker, &markers) {
		AUTO_FREE char *name = mem__printf(MARKER_PREFIX "%s:%s", marker->provider,
						   marker->name);

		if (!words__contain(names, name))
			vec__push(names, TAKE(name));
	}
	return NULL;
}

/* One argument, which the note gives as "SIZE@OPERAND" in the assembler's syntax. */
struct marker_argument {
	unsigned int bits;
	char style; /* as in a probe's type */
	struct strbuf fetch; /* empty if no probe can read it */
};

/* Assemblers name the parts of a register, as in %eax, %r8d, %sil and w0; probes name the whole. */
static bool add_register(const struct arch_registers *registers, const char *typed, size_t length,
			 struct strbuf *out)
{
	static const char *const spellings[] = { "%s", "r%s", "e%s", "%sd", "%sw", "%sb", "%sl" };
	AUTO_FREE char *name = mem__strndup(typed, length);

	if (name[0] == 'w')
		name[0] = 'x';
	if (length == 2 && name[1] == 'l')
		name[1] = 'x';
	for (size_t number = 0; number < registers->count; number++) {
		const char *whole = registers->by_number[number].name;

		array__for_each(spelling, spellings) {
			size_t before = strcspn(*spelling, "%");

			if (number == registers->pc || strncmp(name, *spelling, before) ||
			    !text__starts_with(name + before, whole) ||
			    strcmp(name + before + strlen(whole),
				   *spelling + before + strlen("%s")))
				continue;
			strbuf__printf(out, "%%%s", whole);
			return true;
		}
	}
	return false;
}

static bool add_load(const struct image *image, long long offset, const char *base,
		     struct strbuf *out)
{
	size_t length = name__identifier_length(base);

	strbuf__printf(out, "%+lld(", offset);

	bool known = add_register(image->arch->registers, base, length, out);

	strbuf__putc(out, ')');
	return known;
}

/* "NAME(%rip)", with a number added on either side. */
static bool add_global(const struct marker *marker, struct image *image, const char *operand,
		       struct strbuf *out)
{
	char *rest;
	long long addend = strtoll(operand, &rest, 0);

	rest += *rest == '+';

	AUTO_FREE char *name = mem__strndup(rest, strcspn(rest, "+-("));
	uint64_t address = image__variable_address(image, name), offset;

	addend += strtoll(rest + strlen(name), NULL, 0);
	if (!address || !dso__offset(image->dso, marker->address, &offset))
		return false;
	strbuf__printf(out, "@+%#" PRIx64, address + (uint64_t)addend - (marker->address - offset));
	return true;
}

static bool add_operand(const struct marker *marker, struct image *image, const char *operand,
			struct strbuf *out)
{
	const char *digits = operand + (*operand == '$' || *operand == '#');
	char *rest;
	long long number = strtoll(digits, &rest, 0);

	if (text__ends_with(operand, "(%rip)"))
		return add_global(marker, image, operand, out);
	if (rest > digits && !*rest) {
		strbuf__printf(out, "\\%lld", number);
		return true;
	}
	if (text__starts_with(rest, "(%") && !strchr(rest, ','))
		return add_load(image, number, rest + strlen("(%"), out);
	if (*operand == '[') {
		const char *tail = operand + strcspn(operand, ",]");

		number = strtoll(tail + strspn(tail, ", #"), &rest, 0);
		return *rest == ']' && add_load(image, number, operand + 1, out);
	}
	operand += *operand == '%';
	return add_register(image->arch->registers, operand, strlen(operand), out);
}

/* Reads the argument at *@cursor, and moves on to the next. */
static void read_argument(struct marker_argument *argument, const struct marker *marker,
			  struct image *image, const char **cursor)
{
	const char *end = *cursor;

	for (bool in_brackets = false; *end && (in_brackets || *end != ' '); end++)
		in_brackets = *end == '[' || (in_brackets && *end != ']');

	AUTO_FREE char *text = mem__strndup(*cursor, end - *cursor);
	const char *at = strchr(text, '@');
	long size = at ? strtol(text, NULL, 10) : image->arch->word_size;
	bool is_float = at && at > text && at[-1] == 'f';
	unsigned long bytes = size < 0 ? -(unsigned long)size : (unsigned long)size;

	*cursor = end + strspn(end, " ");
	argument->bits = bytes * CHAR_BIT;
	argument->style = is_float ? 'x' : size < 0 ? 's' : 'u';
	if (!bytes || bytes > sizeof(uint64_t) || !powerof2(bytes) ||
	    !add_operand(marker, image, at ? at + 1 : text, &argument->fetch))
		strbuf__clear(&argument->fetch);
}

static void add_fetch(struct marker_argument *argument, const char *name, const char *cast,
		      struct strbuf *out)
{
	const char *fetch = strbuf__text(&argument->fetch);

	if (cast && text__ends_with(cast, "string"))
		strbuf__printf(out, " %s=+0(%s):%s", name, fetch, cast);
	else if (cast && cast[1])
		strbuf__printf(out, " %s=%s:%s", name, fetch, cast);
	else
		strbuf__printf(out, " %s=%s:%c%u", name, fetch, cast ? cast[0] : argument->style,
			       argument->bits);
}

struct marker_arguments VEC_MEMBERS(struct marker_argument);

static void marker_arguments__deinit(struct marker_arguments *arguments)
{
	vec__for_each(argument, arguments)
		strbuf__deinit(&argument->fetch);
	vec__free(arguments);
}

static struct error *add_chosen(struct marker_arguments *arguments,
				const struct probe_argument *chosen, struct strbuf *out)
{
	uint64_t number = 0;

	if (chosen->kind == ARGUMENT_RAW) {
		strbuf__printf(out, " %s%s%s%s%s", chosen->name ?: "", chosen->name ? "=" : "",
			       chosen->text, chosen->cast ? ":" : "", chosen->cast ?: "");
		return NULL;
	}
	if (text__starts_with(chosen->text, "arg"))
		error__free(parse__number(chosen->text + strlen("arg"), UINT32_MAX, &number));
	if (!number || number > arguments->len)
		return error__new(
			"%s is not one of the marker's %zu arguments, which are arg1 and so on",
			chosen->text, arguments->len);
	if (!arguments->items[number - 1].fetch.len)
		return error__new("%s is in a place that probes cannot read", chosen->text);
	add_fetch(&arguments->items[number - 1], chosen->name ?: chosen->text, chosen->cast, out);
	return NULL;
}

struct error *marker__fetch_arguments(const struct marker *marker, struct image *image,
				      const struct probe_spec *spec, bool guess_text,
				      struct feedback *feedback, struct strbuf *out)
{
	SCOPED(marker_arguments) struct marker_arguments arguments = { 0 };
	const char *cursor = marker->arguments + strspn(marker->arguments, " ");

	while (*cursor && image->arch && arguments.len < PROBE_MOST_ARGUMENTS / 2)
		read_argument(vec__extend(&arguments, 1), marker, image, &cursor);
	vec__for_each(chosen, &spec->arguments)
		TRY(add_chosen(&arguments, chosen, out));
	if (spec->arguments.len)
		return NULL;
	vec__for_each(argument, &arguments) {
		AUTO_FREE char *name = mem__printf("arg%td", argument - arguments.items + 1);
		AUTO_FREE char *as_text = mem__printf("%s" GUESSED_TEXT_SUFFIX, name);

		if (!argument->fetch.len) {
			feedback__warn(feedback,
				       "left out at %s: %s is in a place that probes cannot read",
				       marker->name, name);
			continue;
		}
		if (guess_text && argument->bits == image->arch->word_size * CHAR_BIT)
			add_fetch(argument, as_text, "string", out);
		add_fetch(argument, name, NULL, out);
	}
	return NULL;
}
