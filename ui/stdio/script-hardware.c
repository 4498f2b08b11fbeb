#include "ui/stdio/script-hardware.h"

#include <inttypes.h>

#include "util/base/text.h"
#include "util/data/data-source.h"

/* There are dozens of numbers for each sample, so they avoid printf(). */
static void put_number(struct strbuf *out, uint64_t number, unsigned int base)
{
	char digits[20], *end = digits + sizeof(digits), *first = end;

	do
		*--first = "0123456789abcdef"[number % base];
	while (number /= base);
	strbuf__add(out, first, end - first);
}

static inline void put_hexadecimal(struct strbuf *out, uint64_t number)
{
	strbuf__puts(out, "0x");
	put_number(out, number, 16);
}

static void put_symbol(const struct map *map, uint64_t offset, struct strbuf *out)
{
	uint64_t address = map ? dso__address(map->dso, offset) : 0;
	const struct symbol *symbol = map ? dso__find_symbol(map->dso, address) : NULL;

	if (!symbol || !symbol->name) {
		strbuf__puts(out, "[unknown]");
		return;
	}
	text__escape(out, dso__demangle(map->dso, symbol->name));
	strbuf__putc(out, '+');
	put_hexadecimal(out, address - symbol->start);
}

static void put_end(struct sample_context *context, uint64_t address, enum script_field form,
		    bool with_dso, struct strbuf *out)
{
	const struct map *map = form != FIELD_BRSTACK || with_dso ?
					sample_context__map_in_any_mode(context, address, NULL) :
					NULL;
	uint64_t offset = map ? map__offset(map, address, context->record->time) : address;

	if (form == FIELD_BRSTACKSYM)
		put_symbol(map, offset, out);
	else
		put_hexadecimal(out, form == FIELD_BRSTACKOFF ? offset : address);
	if (with_dso) {
		strbuf__puts(out, " (");
		text__escape(out, map ? dso__path(map->dso) : "[unknown]");
		strbuf__putc(out, ')');
	}
	strbuf__putc(out, '/');
}

/* As "0x4005d0/0x400560/P/-/-/5/COND/- ". */
static void put_branch(struct sample_context *context, const struct branch_record *branch,
		       enum script_field form, bool with_dso, struct strbuf *out)
{
	const char flags[] = { branch->mispredicted ? 'M' :
			       branch->predicted    ? 'P' :
						      '-',
			       '/',
			       branch->in_transaction ? 'X' : '-',
			       '/',
			       branch->aborted ? 'A' : '-',
			       '/' };

	if (form != FIELD_BRSTACKSYM)
		strbuf__putc(out, ' ');
	put_end(context, branch->from, form, with_dso, out);
	put_end(context, branch->to, form, with_dso, out);
	strbuf__add(out, flags, sizeof(flags));
	put_number(out, branch->cycles, 10);
	strbuf__putc(out, '/');
	strbuf__puts(out, branch->type);
	strbuf__putc(out, '/');
	strbuf__puts(out, branch->speculation ?: "-");
	strbuf__putc(out, ' ');
}

void script__put_branches(struct sample_context *context, unsigned int fields, struct strbuf *out)
{
	static const enum script_field forms[] = { FIELD_BRSTACK, FIELD_BRSTACKSYM,
						   FIELD_BRSTACKOFF };
	const struct sample *sample = &context->record->sample;

	array__for_each(form, forms) {
		for (uint32_t i = 0; fields & *form && i < sample->branch_count; i++) {
			struct branch_record branch = sample__branch(sample, i);

			put_branch(context, &branch, *form, fields & FIELD_DSO, out);
		}
	}
}

void script__put_data_source(uint64_t source, struct strbuf *out)
{
	strbuf__printf(out, "%16" PRIx64 " ", source);
	data_source__describe_all(source, out);
}
