#include "util/dwarf/line-rows.h"

#include <dwarf.h>

/* Sequences overlap only where a linker has folded functions, or in a module's passing sections. */
enum { MOST_OVERLAP = 64 };

/* The state machine of DWARF's section 6.2, without the registers that we never show. */
struct line_machine {
	struct line_rows *out;
	struct line_opcodes opcodes;
	bool zero_is_code;
	struct line_row row;
	size_t first; /* of the rows of the current sequence */
};

static void end_sequence(struct line_machine *machine, uint64_t end)
{
	struct line_rows *out = machine->out;
	size_t first = machine->first;
	uint64_t start = first < out->rows.len ? out->rows.items[first].address : end;

	if (start < end && (start || machine->zero_is_code))
		vec__push(&out->sequences,
			  (struct line_sequence){ start, end, first, out->rows.len - first });
	else
		out->rows.len = first;
	machine->first = out->rows.len;
}

/* Of several rows at one address, the last is the one that holds. */
static inline void add_row(struct line_machine *machine)
{
	struct line_rows *out = machine->out;

	if (out->rows.len > machine->first) {
		uint64_t last = vec__last(&out->rows)->address;

		if (last == machine->row.address)
			out->rows.len--;
		else if (unlikely(last > machine->row.address))
			end_sequence(machine, last + 1);
	}
	*vec__add(&out->rows) = machine->row;
}

static void reset(struct line_machine *machine)
{
	machine->row = (struct line_row){ .file = 1, .line = 1 };
}

static void run_extended(struct line_machine *machine, struct scanner operation)
{
	uint8_t opcode = scanner__u8(&operation);

	if (opcode == DW_LNE_end_sequence) {
		end_sequence(machine, machine->row.address);
		reset(machine);
	} else if (opcode == DW_LNE_set_address) {
		machine->row.address = operation.left == sizeof(uint32_t) ?
					       scanner__u32(&operation) :
					       scanner__u64(&operation);
	}
	machine->out->is_damaged |= operation.overrun;
}

static void run_standard(struct line_machine *machine, uint8_t opcode, struct scanner *program)
{
	const struct line_opcodes *opcodes = &machine->opcodes;
	struct line_row *row = &machine->row;

	switch (opcode) {
	case DW_LNS_copy:
		add_row(machine);
		break;
	case DW_LNS_advance_pc:
		row->address += scanner__leb(program) * opcodes->address_step;
		break;
	case DW_LNS_advance_line:
		row->line += (uint32_t)scanner__signed_leb(program);
		break;
	case DW_LNS_set_file:
		row->file = scanner__leb(program);
		break;
	case DW_LNS_const_add_pc:
		row->address += (uint64_t)(UINT8_MAX - opcodes->first_special) /
				opcodes->line_range * opcodes->address_step;
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += scanner__u16(program);
		break;
	default:
		for (uint8_t i = 0; i < opcodes->operand_counts[opcode - 1]; i++)
			scanner__leb(program);
	}
}

static void run_special(struct line_machine *machine, unsigned int number)
{
	const struct line_opcodes *opcodes = &machine->opcodes;

	machine->row.address += (uint64_t)(number / opcodes->line_range) * opcodes->address_step;
	machine->row.line += opcodes->line_base + number % opcodes->line_range;
	add_row(machine);
}

/* Of two with one start, the earlier in the program comes last, and so is found first. */
static int by_start(const void *a, const void *b)
{
	const struct line_sequence *left = a, *right = b;

	return COMPARE(left->start, right->start) ?: COMPARE(right->first, left->first);
}

void line_rows__read(struct line_rows *rows, const struct line_table *table, bool zero_is_code)
{
	struct line_machine machine = { rows, .zero_is_code = zero_is_code };
	struct scanner program = table->program;

	rows->is_damaged = !line_table__opcodes(table, &machine.opcodes);
	reset(&machine);
	while (program.left && !rows->is_damaged) {
		uint8_t opcode = scanner__u8(&program);

		if (opcode >= machine.opcodes.first_special)
			run_special(&machine, opcode - machine.opcodes.first_special);
		else if (opcode)
			run_standard(&machine, opcode, &program);
		else
			run_extended(&machine, scanner__part(&program, scanner__leb(&program)));
	}
	rows->is_damaged |= program.overrun || machine.first < rows->rows.len;
	vec__sort(&rows->sequences, by_start);
}

const struct line_row *line_rows__find(const struct line_rows *rows, uint64_t address)
{
	size_t after = vec__upper_bound(&rows->sequences, start, address);

	for (size_t back = 1; back <= MIN(after, MOST_OVERLAP); back++) {
		const struct line_sequence *sequence = &rows->sequences.items[after - back];
		const VEC(const struct line_row) own = { &rows->rows.items[sequence->first],
							 sequence->count, 0 };

		if (address < sequence->end)
			return &own.items[vec__upper_bound(&own, address, address) - 1];
	}
	return NULL;
}

void line_rows__free(struct line_rows *rows)
{
	if (!rows)
		return;
	vec__free(&rows->rows);
	vec__free(&rows->sequences);
	free(rows);
}
