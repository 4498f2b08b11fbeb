#include "util/dwarf/dead-lines.h"

#include <dwarf.h>
#include <endian.h>

#include "util/data/scanner.h"

enum { HIGH_BYTE = 0xf0, LEB_BITS = 7, LEB_MORE = 0x80 };

bool dead_lines__suspected(const GElf_Ehdr *header, const void *section, size_t size)
{
	uint8_t width = header->e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	const uint8_t set_to_zero[3 + sizeof(uint64_t)] = { 0, 1 + width, DW_LNE_set_address };

	return memmem(section, size, set_to_zero, 3 + width);
}

static uint8_t take_byte(struct scanner *in)
{
	const uint8_t *byte = scanner__take(in, 1);

	return byte ? *byte : 0;
}

static uint64_t take_leb(struct scanner *in)
{
	uint64_t number = 0;

	for (unsigned int shift = 0, byte = LEB_MORE; byte & LEB_MORE; shift += LEB_BITS) {
		byte = take_byte(in);
		number |= shift < 64 ? (uint64_t)(byte % LEB_MORE) << shift : 0;
	}
	return number;
}

/* @operation is an extended one, without its length. */
static void move_if_zero(struct scanner operation, bool big_endian)
{
	static const uint8_t zero[sizeof(uint64_t)];

	if (take_byte(&operation) == DW_LNE_set_address && operation.left &&
	    operation.left <= sizeof(zero) && !memcmp(operation.next, zero, operation.left))
		((uint8_t *)operation.next)[big_endian ? 0 : operation.left - 1] = HIGH_BYTE;
}

/* @unit is what follows its length. */
static void walk_unit(struct scanner unit, bool has_long_offsets, bool big_endian)
{
	uint16_t version = scanner__u16(&unit);

	scanner__take(&unit, version >= 5 ? 2 : 0); /* the sizes of addresses and segments */

	struct scanner header = scanner__part(&unit, has_long_offsets ? scanner__u64(&unit) :
									scanner__u32(&unit));

	scanner__take(&header, version >= 4 ? 5 : 4); /* what special opcodes mean */

	uint8_t first_special = take_byte(&header);
	const uint8_t *operand_counts = scanner__take(&header, (uint64_t)first_special - 1);

	while (operand_counts && unit.left) {
		uint8_t opcode = take_byte(&unit);

		if (!opcode)
			move_if_zero(scanner__part(&unit, take_leb(&unit)), big_endian);
		else if (opcode == DW_LNS_fixed_advance_pc && opcode < first_special)
			scanner__u16(&unit);
		else if (opcode < first_special)
			for (uint8_t i = 0; i < operand_counts[opcode - 1]; i++)
				take_leb(&unit);
	}
}

void dead_lines__move_away(const GElf_Ehdr *header, void *section, size_t size)
{
	bool big_endian = header->e_ident[EI_DATA] == ELFDATA2MSB;
	struct scanner rest = { section, size, big_endian != (BYTE_ORDER == BIG_ENDIAN), false };

	while (rest.left) {
		uint32_t length = scanner__u32(&rest);
		bool is_long = length == UINT32_MAX;

		walk_unit(scanner__part(&rest, is_long ? scanner__u64(&rest) : length), is_long,
			  big_endian);
	}
}
