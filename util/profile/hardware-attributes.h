/* The attributes of branches and of memory accesses. Their rows are in attribute.c. */
#pragma once

#include "util/profile/attribute.h"

#define NO_BRANCHES "the rows are not of branches; use 'report -b' on a recording made with -b"
#define NO_DATA_ADDRESSES "the samples have no data addresses; record with -d, or with 'mem record'"
#define NO_DATA_SOURCES "the samples do not say how memory was accessed; use 'mem record'"

enum { CACHE_LINE_SIZE = 64 };

/* Which part of a branch, or which field of a sample, an attribute's @variant asks for. */
enum branch_part {
	BRANCH_FROM,
	BRANCH_TO,
	BRANCH_MISPREDICTED,
	BRANCH_CYCLES,
	BRANCH_IN_TRANSACTION,
	BRANCH_ABORTED,
};

enum sample_field {
	SAMPLE_WEIGHT,
	SAMPLE_INSTRUCTION_LATENCY,
	SAMPLE_PIPELINE_CYCLES,
	SAMPLE_LINE_OFFSET,
	SAMPLE_PHYSICAL_ADDRESS,
	SAMPLE_DATA_PAGE_SIZE,
	SAMPLE_CODE_PAGE_SIZE,
};

typedef bool attribute_reader(struct sample_context *context, struct attribute_value *value);

attribute_reader read_branch_part, read_sample_field;
attribute_reader read_access_aspect; /* the variant is an enum access_aspect */
attribute_reader read_data_symbol; /* the variant is the size to round the address down to */
attribute_reader read_data_object;

void format_branch_cycles(int64_t cycles, struct strbuf *out);
void format_hexadecimal(int64_t number, struct strbuf *out);
void format_page_size(int64_t bytes, struct strbuf *out);

/* What the values of those follow from. */
uint64_t data_source_of(const struct sample_context *context);
uint64_t address_and_mode(const struct sample_context *context);
