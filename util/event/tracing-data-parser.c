/* Reads what tracing-data.c writes. */
#include <event-parse.h>

#include "util/base/strbuf.h"
#include "util/event/tracing-data.h"

enum { MOST_NARROW_FIELDS = 128 }; /* as many as a probe can have */

/* Reading past the end yields zeros and empty strings, and sets @overrun. */
struct format_input {
	const char *next;
	size_t left;
	bool big_endian;
	bool overrun;
};

static const char *format_input__take(struct format_input *input, uint64_t size)
{
	const char *bytes = input->next;

	input->overrun |= size > input->left;
	if (input->overrun)
		return NULL;
	input->next += size;
	input->left -= size;
	return bytes;
}

static uint64_t format_input__number(struct format_input *input, size_t size)
{
	const uint8_t *bytes = (const uint8_t *)format_input__take(input, size);
	uint64_t number = 0;

	for (size_t i = 0; bytes && i < size; i++)
		number = number << 8 | bytes[input->big_endian ? i : size - 1 - i];
	return number;
}

static const char *format_input__string(struct format_input *input)
{
	return format_input__take(input, strnlen(input->next, input->left) + 1) ?: "";
}

/* A file whose size takes @width bytes, as a string for the caller to free. */
static char *format_input__file(struct format_input *input, size_t width)
{
	uint64_t size = format_input__number(input, width);
	const char *bytes = format_input__take(input, size);

	return bytes ? mem__strndup(bytes, size) : mem__strdup("");
}

static void read_machine(struct tep_handle *tep, struct format_input *input)
{
	format_input__string(input); /* versions differ only past what we read */
	input->big_endian = format_input__number(input, 1);
	tep_set_file_bigendian(tep, input->big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_local_bigendian(tep, tep_is_bigendian() ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(tep, format_input__number(input, 1) == 4 ? 4 : 8);
	format_input__number(input, sizeof(uint32_t));

	/* These describe the pages of ftrace's own buffer, which samples do not come in. */
	for (int header = 0; header < 2; header++) {
		format_input__string(input);
		format_input__take(input, format_input__number(input, sizeof(uint64_t)));
	}
}

/* libtraceevent widens a narrow field without its sign, unless the conversion is as narrow. */
static void keep_signs(char **format, const char *declaration, const char *conversion)
{
	const char *name = *format;

	for (int field = 0; field < MOST_NARROW_FIELDS && (name = strstr(name, declaration));
	     field++) {
		name += strlen(declaration);

		AUTO_FREE char *shown = mem__printf(" %.*s=%%d", (int)strcspn(name, ";"), name);
		const char *use = strstr(name, shown);

		if (!use)
			continue;

		AUTO_FREE char *old = *format;

		use += strlen(shown);
		*format = mem__printf("%.*s%s%s", (int)(use - old) - 1, old, conversion, use);
		name = *format + (name - old);
	}
}

static void read_system(struct tep_handle *tep, struct format_input *input, const char *system)
{
	for (uint32_t count = format_input__number(input, sizeof(count)); count && !input->overrun;
	     count--) {
		AUTO_FREE char *format = format_input__file(input, sizeof(uint64_t));

		keep_signs(&format, "field:s8 ", "hhd");
		keep_signs(&format, "field:s16 ", "hd");
		/* An event whose print format is beyond the library is shown field by field. */
		tep_parse_event(tep, format, strlen(format), system);
	}
}

struct error *tracing_data__parse(const void *data, size_t size, struct tep_handle *tep)
{
	struct format_input *input = &(struct format_input){ .next = data, .left = size };
	const char *magic = format_input__take(input, strlen(TRACING_DATA_MAGIC));

	if (!magic || memcmp(magic, TRACING_DATA_MAGIC, strlen(TRACING_DATA_MAGIC)))
		return error__new("the tracepoint formats are of an unknown kind");
	read_machine(tep, input);
	read_system(tep, input, "ftrace");
	for (uint32_t count = format_input__number(input, sizeof(count)); count && !input->overrun;
	     count--)
		read_system(tep, input, format_input__string(input));
	format_input__take(input, format_input__number(input, sizeof(uint32_t)));

	AUTO_FREE char *kernel_strings = format_input__file(input, sizeof(uint32_t));

	tep_parse_printk_formats(tep, kernel_strings);
	return input->overrun ? error__new("the tracepoint formats are cut short") : NULL;
}
