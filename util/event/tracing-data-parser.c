/* Reads what tracing-data.c writes. */
#include <event-parse.h>

#include "util/base/scanner.h"
#include "util/base/strbuf.h"
#include "util/event/tracing-data.h"

enum { MOST_NARROW_FIELDS = 128 }; /* as many as a probe can have */

/* The next @size bytes, as a string for the caller to free. */
static char *take_text(struct scanner *in, uint64_t size)
{
	const char *bytes = scanner__take(in, size);

	return bytes ? mem__strndup(bytes, size) : mem__strdup("");
}

static void read_machine(struct tep_handle *tep, struct scanner *in)
{
	uint8_t big_endian = 0, long_size = 0;

	scanner__string(in); /* versions differ only past what we read */
	scanner__copy(in, &big_endian, 1);
	scanner__copy(in, &long_size, 1);
	in->swapped = !big_endian != !tep_is_bigendian();
	tep_set_file_bigendian(tep, big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_local_bigendian(tep, tep_is_bigendian() ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(tep, long_size == 4 ? 4 : 8);
	scanner__u32(in); /* the size of a page */

	/* These describe the pages of ftrace's own buffer, which samples do not come in. */
	for (int header = 0; header < 2; header++) {
		scanner__string(in);
		scanner__take(in, scanner__u64(in));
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

static void read_system(struct tep_handle *tep, struct scanner *in, const char *system)
{
	for (uint32_t count = scanner__u32(in); count && !in->overrun; count--) {
		AUTO_FREE char *format = take_text(in, scanner__u64(in));

		keep_signs(&format, "field:s8 ", "hhd");
		keep_signs(&format, "field:s16 ", "hd");
		/* An event whose print format is beyond the library is shown field by field. */
		tep_parse_event(tep, format, strlen(format), system);
	}
}

struct error *tracing_data__parse(const void *data, size_t size, struct tep_handle *tep)
{
	struct scanner *in = &(struct scanner){ .next = data, .left = size };
	const char *magic = scanner__take(in, strlen(TRACING_DATA_MAGIC));

	if (!magic || memcmp(magic, TRACING_DATA_MAGIC, strlen(TRACING_DATA_MAGIC)))
		return error__new("the tracepoint formats are of an unknown kind");
	read_machine(tep, in);
	read_system(tep, in, "ftrace");
	for (uint32_t count = scanner__u32(in); count && !in->overrun; count--)
		read_system(tep, in, scanner__string(in));
	scanner__take(in, scanner__u32(in));

	AUTO_FREE char *kernel_strings = take_text(in, scanner__u32(in));

	tep_parse_printk_formats(tep, kernel_strings);
	return in->overrun ? error__new("the tracepoint formats are cut short") : NULL;
}
