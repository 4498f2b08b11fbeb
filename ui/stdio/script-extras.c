#include "ui/stdio/script-extras.h"

#include <ctype.h>
#include <inttypes.h>
#include <time.h>

#include "arch/arch.h"
#include "arch/registers.h"
#include "util/base/text.h"

static void put_mode(struct sample_context *context, struct strbuf *out)
{
	static const char *const modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = { "",  "K", "U",
									      "H", "G", "g" };

	strbuf__printf(out, "%-5s ",
		       modes[context->record->cpumode & PERF_RECORD_MISC_CPUMODE_MASK] ?: "");
}

static void put_time_of_day(struct sample_context *context, struct strbuf *out)
{
	const struct header *header = context->header;
	uint64_t time = header->wall_clock_ns + (context->record->time - header->sample_clock_ns);
	time_t seconds = (time_t)(time / NSEC_PER_SEC);
	char text[sizeof("2000-01-01 00:00:00")];
	struct tm local;

	if (header->wall_clock_ns && localtime_r(&seconds, &local) &&
	    strftime(text, sizeof(text), "%F %T", &local))
		strbuf__printf(out, "%s.%06" PRIu64 " ", text, time % NSEC_PER_SEC / NSEC_PER_USEC);
	else
		strbuf__puts(out, "[unknown] ");
}

static void put_latency(struct sample_context *context, struct strbuf *out)
{
	strbuf__printf(out, "%16u", (uint16_t)context->record->sample.more_weights);
}

static void put_cgroup(struct sample_context *context, struct strbuf *out)
{
	strbuf__putc(out, ' ');
	text__escape(out, machine__cgroup(context->machine, context->record->sample.cgroup) ?:
				  "[unknown]");
}

static const struct arch_registers *registers_of(const struct sample_context *context)
{
	const struct arch *arch = context->header->arch ? arch__by_name(context->header->arch) :
							  NULL;

	return arch ? arch->registers : NULL;
}

static void put_registers(const struct sample_context *context, uint64_t abi, uint64_t mask,
			  const uint64_t *values, struct strbuf *out)
{
	const struct arch_registers *registers = registers_of(context);

	strbuf__printf(out, " ABI:%" PRIu64 " ", abi);
	for (; mask; mask &= mask - 1) {
		unsigned int bit = __builtin_ctzll(mask);
		const char *name = registers ? arch_registers__sampled_as(registers, bit) : NULL;
		size_t start = out->len;

		if (name)
			strbuf__printf(out, "%5s", name);
		else
			strbuf__printf(out, "  #%02u", bit);
		for (; start < out->len; start++)
			out->items[start] = (char)toupper(out->items[start]);
		strbuf__printf(out, ":0x%" PRIx64 " ", *values++);
	}
}

static void put_interrupted_registers(struct sample_context *context, struct strbuf *out)
{
	const struct record *record = context->record;
	const uint64_t *words = record->sample.interrupt_regs;

	if (words && *words)
		put_registers(context, *words,
			      context->header->events.items[record->event].attr.sample_regs_intr,
			      words + 1, out);
}

static void put_user_registers(struct sample_context *context, struct strbuf *out)
{
	const struct sample *sample = &context->record->sample;

	if (sample->user_regs_abi)
		put_registers(context, sample->user_regs_abi, sample->user_regs_mask,
			      sample->user_regs, out);
}

/* The sampled instruction; its @length is 0 if we lack the code. */
static const uint8_t *find_instruction(struct sample_context *context, size_t *length)
{
	const struct record *record = context->record;
	const struct map *map = machine__find_map(context->machine, context->thread,
						  record->cpumode, record->sample.ip);

	*length = 0;
	if (!map)
		return NULL;
	return dso__instruction(
		map->dso, dso__address(map->dso, map__offset(map, record->sample.ip, record->time)),
		length);
}

static void put_instruction_length(struct sample_context *context, struct strbuf *out)
{
	size_t length;

	find_instruction(context, &length);
	strbuf__printf(out, " ilen: %zu", length);
}

static void put_instruction(struct sample_context *context, struct strbuf *out)
{
	size_t length;
	const uint8_t *code = find_instruction(context, &length);

	strbuf__puts(out, length ? " insn:" : "");
	for (size_t i = 0; i < length; i++)
		strbuf__printf(out, " %02x", code[i]);
}

static void put_physical_address(struct sample_context *context, struct strbuf *out)
{
	strbuf__printf(out, "%16" PRIx64, context->record->sample.physical_address);
}

static void put_page_size(uint64_t size, struct strbuf *out)
{
	const char *unit = "BKMG";

	for (; size && size % 1024 == 0 && unit[1]; unit++)
		size /= 1024;
	if (size)
		strbuf__printf(out, " %" PRIu64 "%c", size, *unit);
	else
		strbuf__puts(out, " N/A");
}

static void put_data_page_size(struct sample_context *context, struct strbuf *out)
{
	put_page_size(context->record->sample.data_page_size, out);
}

static void put_code_page_size(struct sample_context *context, struct strbuf *out)
{
	put_page_size(context->record->sample.code_page_size, out);
}

/* In perf's order. */
static const struct {
	enum script_field field;
	enum extras_place place;
	void (*put)(struct sample_context *context, struct strbuf *out);
} extras[] = {
	{ FIELD_MISC, BEFORE_TIME, put_mode },
	{ FIELD_TOD, BEFORE_TIME, put_time_of_day },
	{ FIELD_INS_LAT, BEFORE_IP, put_latency },
	{ FIELD_CGROUP, BEFORE_IP, put_cgroup },
	{ FIELD_IREGS, BEFORE_BRANCHES, put_interrupted_registers },
	{ FIELD_UREGS, BEFORE_BRANCHES, put_user_registers },
	{ FIELD_INSNLEN, AT_END, put_instruction_length },
	{ FIELD_INSN, AT_END, put_instruction },
	{ FIELD_PHYS_ADDR, AT_END, put_physical_address },
	{ FIELD_DATA_PAGE_SIZE, AT_END, put_data_page_size },
	{ FIELD_CODE_PAGE_SIZE, AT_END, put_code_page_size },
};

void script__put_extras(struct sample_context *context, unsigned int fields,
			enum extras_place place, struct strbuf *out)
{
	array__for_each(extra, extras)
		if (fields & extra->field && extra->place == place)
			extra->put(context, out);
}
