/*
 * Finds Go's table in a binary, and the runtime's moduledata, which says where the code and the
 * data about functions begin. Another linker may have merged their sections into its own, and
 * stripping removes their symbols. So the table is known by its header, and the module by pointing
 * at it.
 */
#include "util/symbol/go-table.h"

/* In words. Releases add fields before the address of the functions' data, so that is sought. */
enum { MODULE_NAMES = 1, MODULE_TEXT = 22, MODULE_FIRST_FUNCTION_DATA = 38, MODULE_WORDS = 48 };

struct go_module {
	const struct binary *binary;
	struct scanner table;
	uint64_t table_address, names_address;
	uint8_t word_size;
	uint64_t words[MODULE_WORDS];
};

static struct scanner bytes_at(const struct binary *binary, uint64_t address)
{
	size_t size = SIZE_MAX;
	const uint8_t *bytes = binary__contents(binary, address, &size);

	return (struct scanner){ bytes ?: binary->bytes, bytes ? size : 0, false, false };
}

static bool holds_data(const struct section *section)
{
	return section->header.sh_type == SHT_PROGBITS &&
	       (section->header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC;
}

static bool read_words(struct go_module *module, uint64_t address)
{
	struct scanner in = bytes_at(module->binary, address);

	array__for_each(word, module->words)
		*word = module->word_size == sizeof(uint64_t) ? scanner__u64(&in) :
								scanner__u32(&in);
	return module->words[MODULE_NAMES] == module->names_address;
}

static bool find_in_data(struct go_module *module, const struct section *section)
{
	const uint8_t *start = module->binary->bytes + section->header.sh_offset;
	const uint8_t *end = start + section->header.sh_size;

	for (const uint8_t *at = start;
	     (at = memmem(at, end - at, &module->table_address, module->word_size)); at++)
		if (read_words(module, section->header.sh_addr + (at - start)))
			return true;
	return false;
}

/* Some linkers leave a PIE's pointers zero, and give them only as relocations. */
static bool find_in_relocations(struct go_module *module, const struct section *section)
{
	Elf_Data *data = elf_getdata(section->scn, NULL);
	uint64_t address = 0;
	GElf_Rela each;

	for (int i = 0; data && !address && gelf_getrela(data, i, &each); i++)
		if ((uint64_t)each.r_addend == module->table_address)
			address = each.r_offset;
	for (int i = 0; address && gelf_getrela(data, i, &each); i++)
		if ((each.r_offset - address) / module->word_size < MODULE_WORDS)
			module->words[(each.r_offset - address) / module->word_size] =
				each.r_addend;
	return address && module->words[MODULE_NAMES] == module->names_address;
}

static bool find_module(struct go_module *module)
{
	binary__for_each_section(section, module->binary)
		if (holds_data(&section) && section.header.sh_flags & SHF_WRITE &&
		    find_in_data(module, &section))
			return true;
	binary__for_each_section(section, module->binary)
		if (section.header.sh_type == SHT_RELA && find_in_relocations(module, &section))
			return true;
	return false;
}

static struct go_table *table_at(const struct binary *binary, uint64_t address)
{
	struct go_module module = { binary, bytes_at(binary, address), .table_address = address };
	uint64_t names_offset;

	if (!go_table__recognises(module.table, &module.word_size, &names_offset))
		return NULL;
	module.names_address = address + names_offset;
	if (!find_module(&module))
		return NULL;

	uint64_t text = module.words[MODULE_TEXT];

	for (int i = MODULE_FIRST_FUNCTION_DATA; i < MODULE_WORDS; i++) {
		struct go_table *table = go_table__from_bytes(module.table, text,
							      bytes_at(binary, module.words[i]));

		if (go_table__has_sound_inlines(table))
			return table;
		go_table__free(table);
	}
	return go_table__from_bytes(module.table, text, bytes_at(binary, UINT64_MAX));
}

/* The magic number's last three bytes and the padding are the same in each release. */
static struct go_table *search_section(const struct binary *binary, const struct section *section)
{
	static const uint8_t mark[] = { 0xff, 0xff, 0xff, 0, 0 };
	const uint8_t *start = binary->bytes + section->header.sh_offset;
	const uint8_t *end = start + section->header.sh_size;
	struct go_table *table = NULL;

	for (const uint8_t *at = start; !table && (at = memmem(at, end - at, mark, sizeof(mark)));
	     at++)
		table = table_at(binary, section->header.sh_addr + (at - start) - 1);
	return table;
}

struct go_table *go_table__new(const struct binary *shared)
{
	AUTO(binary) struct binary *binary = binary__share(shared);
	struct go_table *table = NULL;

	binary__for_each_section(section, binary)
		if (!table && holds_data(&section) &&
		    (strstr(section.name, ".gopclntab") || !strcmp(section.name, ".data.rel.ro")))
			table = search_section(binary, &section);
	return table;
}
