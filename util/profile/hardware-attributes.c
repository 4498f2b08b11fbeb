#include "util/profile/hardware-attributes.h"

#include <inttypes.h>

#include "util/data/data-source.h"
#include "util/profile/batch.h"
#include "util/profile/sample-context.h"

bool read_branch_part(struct sample_context *context, struct attribute_value *value)
{
	const struct branch_record *branch = context->branch;

	if (!branch)
		return false;
	switch ((enum branch_part)value->attribute->variant) {
	case BRANCH_FROM:
		value->number = profile__frame(context->profile, &context->frames[0]);
		break;
	case BRANCH_TO:
		value->number = profile__frame(context->profile, &context->branch_target);
		break;
	case BRANCH_MISPREDICTED:
		value->text = branch->mispredicted ? "Y" : branch->predicted ? "N" : "N/A";
		break;
	case BRANCH_CYCLES:
		value->number = branch->cycles;
		break;
	case BRANCH_IN_TRANSACTION:
		value->text = branch->in_transaction ? "T" : ".";
		break;
	case BRANCH_ABORTED:
		value->text = branch->aborted ? "A" : ".";
		break;
	}
	return true;
}

bool read_sample_field(struct sample_context *context, struct attribute_value *value)
{
	const struct sample *sample = &context->record->sample;
	const uint64_t fields[] = {
		[SAMPLE_WEIGHT] = sample->weight,
		[SAMPLE_INSTRUCTION_LATENCY] = sample->more_weights & UINT16_MAX,
		[SAMPLE_PIPELINE_CYCLES] = sample->more_weights >> 16,
		[SAMPLE_LINE_OFFSET] = sample->addr % CACHE_LINE_SIZE,
		[SAMPLE_PHYSICAL_ADDRESS] = sample->physical_address,
		[SAMPLE_DATA_PAGE_SIZE] = sample->data_page_size,
		[SAMPLE_CODE_PAGE_SIZE] = sample->code_page_size,
	};

	value->number = (int64_t)fields[value->attribute->variant];
	return true;
}

bool read_access_aspect(struct sample_context *context, struct attribute_value *value)
{
	strbuf__clear(&context->text);
	data_source__describe(context->record->sample.data_source, value->attribute->variant,
			      &context->text);
	value->text = strbuf__text(&context->text);
	return true;
}

bool read_data_symbol(struct sample_context *context, struct attribute_value *value)
{
	uint64_t address = context->record->sample.addr;
	struct global_variable variable;
	struct strbuf *text = &context->text;

	address -= address % (uint64_t)value->attribute->variant;
	strbuf__clear(text);
	strbuf__puts(text, context->record->cpumode == PERF_RECORD_MISC_KERNEL ? "[k] " : "[.] ");
	if (variable_index__find(&context->variables, context->thread->maps, address, &variable) &&
	    variable.name)
		strbuf__printf(text, "%s+0x%" PRIx64, variable.name, variable.offset);
	else
		strbuf__printf(text, "0x%016" PRIx64, address);
	value->text = strbuf__text(text);
	return true;
}

/* Zeroed variables lie in anonymous memory, yet are their binary's. */
bool read_data_object(struct sample_context *context, struct attribute_value *value)
{
	uint64_t address = context->record->sample.addr;
	struct global_variable variable;

	if (variable_index__find(&context->variables, context->thread->maps, address, &variable)) {
		value->text = dso__name(variable.dso);
		return true;
	}

	const struct map *map = sample_context__map_in_any_mode(context, address, NULL);

	value->text = map ? dso__name(map->dso) : "[unknown]";
	return true;
}

uint64_t data_source_of(const struct sample_context *context)
{
	return context->record->sample.data_source;
}

uint64_t address_and_mode(const struct sample_context *context)
{
	return hash__pair(context->record->sample.addr, context->record->cpumode);
}

void format_branch_cycles(int64_t cycles, struct strbuf *out)
{
	if (cycles)
		strbuf__printf(out, "%" PRId64, cycles);
	else
		strbuf__putc(out, '-');
}

void format_hexadecimal(int64_t number, struct strbuf *out)
{
	strbuf__printf(out, "0x%02" PRIx64, (uint64_t)number);
}

void format_page_size(int64_t bytes, struct strbuf *out)
{
	const char *multiple = "BKMG";

	for (; bytes >= 1024 && multiple[1]; multiple++)
		bytes /= 1024;
	strbuf__printf(out, bytes ? "%" PRId64 "%c" : "N/A", bytes, *multiple);
}
