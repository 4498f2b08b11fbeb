/*
 * The units of .debug_line, and changes to a copy of it before libdw reads that. Each change stops
 * at a unit that is damaged.
 */
#pragma once

#include <gelf.h>

#include "util/base/scanner.h"
#include "util/base/vec.h"

/* One unit of the section. */
struct line_table {
	uint64_t offset; /* as DW_AT_stmt_list gives it */
	uint8_t *length; /* of all that follows this field, which is 4 or 8 bytes long */
	bool is_long;
	uint16_t version;
	struct scanner header; /* from after its own length */
	struct scanner program;
};

struct line_tables VEC_MEMBERS(struct line_table);

/* What the opcodes of a table's program mean. */
struct line_opcodes {
	uint8_t address_step, line_range, first_special;
	int8_t line_base;
	const uint8_t *operand_counts; /* of each standard one, from the first */
};

/* Fails if the header is damaged. */
bool line_table__opcodes(const struct line_table *table, struct line_opcodes *opcodes);

/*
 * A linker leaves the line programs of the code that it discards, and lets them start at address 0.
 * libdw would sort their rows in among the live ones, which in a PIE start as low as 4 KB. This
 * moves them far above any code.
 */
void line_tables__move_dead_code(const GElf_Ehdr *header, void *section, size_t size);

/*
 * To list a unit's files, libdw would decode all its rows. This ends each at its header, and adds
 * it to @tables as it was.
 */
void line_tables__cut_programs(const GElf_Ehdr *header, void *section, size_t size,
			       struct line_tables *tables);
