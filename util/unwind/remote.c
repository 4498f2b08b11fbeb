#include "util/unwind/remote.h"

#include <dwarf.h>
#include <gelf.h>
#include <libunwind.h>

/* Exported for use in find_proc_info(), but declared in no installed header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
			unw_proc_info_t *info, int need_unwind_info, void *context);

/* How .eh_frame_hdr starts, in the one form that linkers write and libunwind searches. */
struct search_table_header {
	uint8_t version, pointer_encoding, count_encoding, entry_encoding;
	int32_t eh_frame;
	uint32_t count;
};

enum { SEARCH_TABLE_ENTRY_SIZE = 8 };

/* On our 64-bit architectures, libunwind numbers registers as DWARF does. */
struct remote {
	const struct arch_registers *registers;
	unw_addr_space_t space; /* caches nothing, since one address is many places */
};

/* What the accessors see during one step. */
struct remote_step {
	const struct cfi *cfi;
	uint64_t load_bias;
	uint64_t table_address;
	struct search_table_header table;
	const struct stack_copy *stack;
	struct register_set frame;
	bool found_cfi; /* without it, libunwind guesses */
};

static bool read_binary(const struct cfi *cfi, uint64_t address, void *bytes, size_t size)
{
	size_t file_size;
	const char *file = elf_rawfile(cfi->elf, &file_size);
	uint64_t offset;

	if (!file || !dso__offset(cfi->dso, address, &offset) || offset > file_size ||
	    file_size - offset < size)
		return false;
	memcpy(bytes, file + offset, size);
	return true;
}

static bool find_search_table(struct remote_step *step)
{
	const struct search_table_header *table = &step->table;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(step->cfi->elf, i, &segment); i++) {
		if (segment.p_type != PT_GNU_EH_FRAME)
			continue;
		step->table_address = segment.p_vaddr + step->load_bias;
		return read_binary(step->cfi, segment.p_vaddr, &step->table, sizeof(*table)) &&
		       table->pointer_encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
		       table->count_encoding == DW_EH_PE_udata4 &&
		       table->entry_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4);
	}
	return false;
}

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
			  int need_unwind_info, void *context)
{
	struct remote_step *step = context;
	unw_dyn_info_t table = {
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.start_ip = ip,
		.end_ip = ip + 1,
		.u.rti = {
			.segbase = step->table_address,
			.table_data = step->table_address + sizeof(step->table),
			.table_len = (uint64_t)step->table.count * SEARCH_TABLE_ENTRY_SIZE /
				     sizeof(unw_word_t),
		},
	};
	int status = search_unwind_table(space, ip, &table, info, need_unwind_info, context);

	step->found_cfi |= !status;
	return status;
}

static void put_unwind_info(UNUSED unw_addr_space_t space, UNUSED unw_proc_info_t *info,
			    UNUSED void *context)
{
}

static int get_dyn_info_list_addr(UNUSED unw_addr_space_t space, UNUSED unw_word_t *address,
				  UNUSED void *context)
{
	return -UNW_ENOINFO;
}

static int access_mem(UNUSED unw_addr_space_t space, unw_word_t address, unw_word_t *value,
		      int write, void *context)
{
	const struct remote_step *step = context;

	if (!write && (stack_copy__read(step->stack, address, value) ||
		       read_binary(step->cfi, address - step->load_bias, value, sizeof(*value))))
		return 0;
	return -UNW_EINVAL;
}

static int access_reg(UNUSED unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
		      int write, void *context)
{
	const struct remote_step *step = context;

	return !write && register_set__get(&step->frame, number, value) ? 0 : -UNW_EBADREG;
}

struct remote *remote__new(const struct arch *arch)
{
	unw_accessors_t accessors = {
		.find_proc_info = find_proc_info,
		.put_unwind_info = put_unwind_info,
		.get_dyn_info_list_addr = get_dyn_info_list_addr,
		.access_mem = access_mem,
		.access_reg = access_reg,
	};
	struct remote *remote;

	if (arch != arch__host())
		return NULL;
	remote = NEW(struct remote);
	remote->registers = arch->registers;
	remote->space = mem__check(unw_create_addr_space(&accessors, 0));
	return remote;
}

void remote__free(struct remote *remote)
{
	if (remote)
		unw_destroy_addr_space(remote->space);
	free(remote);
}

/* A register that an epilogue has popped, though its CFI does not say so, is as it was. */
static bool read_caller(unw_cursor_t *cursor, const struct remote_step *step, int number,
			uint64_t *value)
{
	unw_save_loc_t place;

	if (!unw_get_reg(cursor, number, value))
		return true;
	return !unw_get_save_loc(cursor, number, &place) && place.type == UNW_SLT_MEMORY &&
	       place.u.addr < step->stack->start && register_set__get(&step->frame, number, value);
}

bool remote__step(struct remote *remote, const struct cfi *cfi, uint64_t pc, uint64_t address,
		  const struct stack_copy *stack, struct register_set *frame)
{
	struct remote_step step = {
		.cfi = cfi, .load_bias = pc - address, .stack = stack, .frame = *frame
	};
	unw_cursor_t cursor;
	uint64_t value;

	register_set__put(&step.frame, remote->registers->pc, pc);
	if (!find_search_table(&step) || unw_init_remote(&cursor, remote->space, &step) ||
	    unw_step(&cursor) <= 0 || !step.found_cfi || unw_get_reg(&cursor, UNW_REG_IP, &pc))
		return false;
	frame->known = 0;
	for (int number = 0; number < remote->registers->count; number++)
		if (read_caller(&cursor, &step, number, &value))
			register_set__put(frame, number, value);
	register_set__put(frame, remote->registers->pc, pc);
	return true;
}
