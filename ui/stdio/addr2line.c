#include "ui/stdio/addr2line.h"

#include <gelf.h>
#include <inttypes.h>

#include "util/base/text.h"

static void put_name(const char *name)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };

	fputs(name ? text__printable(&scratch, name) : "??", stdout);
}

static void print_address(const struct addr2line_format *format, struct dso *dso, uint64_t address)
{
	const struct elf_file *binary = dso__binary(dso);
	bool is_narrow = binary && gelf_getclass(binary->elf) == ELFCLASS32;

	printf("0x%0*" PRIx64 "%s", is_narrow ? 8 : 16, address, format->pretty ? ": " : "\n");
}

static void print_frame(const struct addr2line_format *format, struct dso *dso,
			const struct source_frame *frame)
{
	const char *function = frame->function, *file = frame->file;

	if (format->functions) {
		put_name(function && format->demangle ? dso__demangle(dso, function) : function);
		fputs(!format->pretty ? "\n" : function || file ? " at " : " ", stdout);
	}
	put_name(file && format->basenames ? text__basename(file) : file);
	if (frame->line)
		printf(":%" PRIu32 "\n", frame->line);
	else
		puts(function || file ? ":?" : ":0");
}

void addr2line__print(const struct addr2line_format *format, struct dso *dso,
		      const struct srcline_query *query)
{
	uint32_t levels = format->inlines ? MAX(query->frame_count, 1) : 1;

	if (format->addresses)
		print_address(format, dso, query->address);
	for (uint32_t i = 0; i < levels; i++) {
		struct source_frame frame = { 0 };

		if (i < query->frame_count)
			frame = query->frames[i];
		if (!frame.function && i + 1 >= query->frame_count) {
			const struct symbol *symbol = dso__find_symbol(dso, query->address);

			frame.function = symbol ? symbol->name : NULL;
		}
		if (i && format->pretty)
			fputs(" (inlined by) ", stdout);
		print_frame(format, dso, &frame);
	}
}
