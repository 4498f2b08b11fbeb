#include "util/dwarf/line-tables.h"

#include <dwarf.h>
#include <endian.h>

enum { HIGH_BYTE = 0xf0 };

static struct scanner scan_section(const GElf_Ehdr *header, void *section, size_t size)
{
	bool big_endian = header->e_ident[EI_DATA] == ELFDATA2MSB;

	return (struct scanner){ section, size, big_endian != (BYTE_ORDER == BIG_ENDIAN), false };
}

static bool take_table(struct scanner *rest, struct line_table *table)
{
	uint32_t length = scanner__u32(rest);

	table->is_long = length == UINT32_MAX;
	table->length = (uint8_t *)rest->next - (table->is_long ? 0 : sizeof(length));
	table->program = scanner__part(rest, table->is_long ? scanner__u64(rest) : length);

	struct scanner *unit = &table->program;

	table->version = scanner__u16(unit);
	scanner__take(unit, table->version >= 5 ? 2 : 0); /* the sizes of addresses and segments */
	table->header = scanner__part(unit,
				      table->is_long ? scanner__u64(unit) : scanner__u32(unit));
	return !rest->overrun;
}

/* Quick; false only if there is none. */
static bool may_have_dead_code(const GElf_Ehdr *header, const void *section, size_t size)
{
	uint8_t width = header->e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	const uint8_t set_to_zero[3 + sizeof(uint64_t)] = { 0, 1 + width, DW_LNE_set_address };

	return memmem(section, size, set_to_zero, 3 + width);
}

/* @operation is an extended one, without its length. */
static void move_if_zero(struct scanner operation, bool big_endian)
{
	static const uint8_t zero[sizeof(uint64_t)];

	if (scanner__u8(&operation) == DW_LNE_set_address && operation.left &&
	    operation.left <= sizeof(zero) && !memcmp(operation.next, zero, operation.left))
		((uint8_t *)operation.next)[big_endian ? 0 : operation.left - 1] = HIGH_BYTE;
}

bool line_table__opcodes(const struct line_table *table, struct line_opcodes *opcodes)
{
	struct scanner header = table->header;

	opcodes->address_step = scanner__u8(&header);
	scanner__take(&header, table->version >= 4 ? 2 : 1); /* of VLIW, and of statements */
	opcodes->line_base = (int8_t)scanner__u8(&header);
	opcodes->line_range = scanner__u8(&header);
	opcodes->first_special = scanner__u8(&header);
	opcodes->operand_counts = scanner__take(&header, (uint64_t)opcodes->first_special - 1);
	return opcodes->operand_counts && opcodes->line_range && !table->program.overrun;
}

static void walk_program(const struct line_table *table, bool big_endian)
{
	struct scanner unit = table->program;
	struct line_opcodes opcodes;

	if (!line_table__opcodes(table, &opcodes))
		return;
	while (unit.left) {
		uint8_t opcode = scanner__u8(&unit);

		if (!opcode)
			move_if_zero(scanner__part(&unit, scanner__leb(&unit)), big_endian);
		else if (opcode == DW_LNS_fixed_advance_pc && opcode < opcodes.first_special)
			scanner__u16(&unit);
		else if (opcode < opcodes.first_special)
			for (uint8_t i = 0; i < opcodes.operand_counts[opcode - 1]; i++)
				scanner__leb(&unit);
	}
}

void line_tables__move_dead_code(const GElf_Ehdr *header, void *section, size_t size)
{
	struct scanner rest = scan_section(header, section, size);
	struct line_table table;

	if (may_have_dead_code(header, section, size))
		while (take_table(&rest, &table))
			walk_program(&table, header->e_ident[EI_DATA] == ELFDATA2MSB);
}

/* libdw finds each table by its offset, so what lies between them does not matter. */
void line_tables__cut_programs(const GElf_Ehdr *header, void *section, size_t size,
			       struct line_tables *tables)
{
	struct scanner rest = scan_section(header, section, size);
	struct line_table table;

	for (size_t offset = 0; take_table(&rest, &table); offset = size - rest.left) {
		uint32_t length = table.program.next - (table.length + sizeof(length));

		table.offset = offset;
		vec__push(tables, table);
		length = rest.swapped ? bswap_32(length) : length;
		if (!table.is_long && !table.program.overrun)
			memcpy(table.length, &length, sizeof(length));
	}
}
