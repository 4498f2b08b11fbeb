#include "util/dwarf/line-tables.h"

#include "util/base/mem.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	const GElf_Ehdr header = { .e_ident = {
					   [EI_CLASS] = ELFCLASS64, [EI_DATA] = ELFDATA2LSB } };
	AUTO_FREE uint8_t *section = mem__dup(bytes, size);

	line_tables__move_dead_code(&header, section, size);
	for (size_t i = 0; i < size; i++)
		if (section[i] != bytes[i] && bytes[i])
			abort();
	line_tables__cut_programs(&header, section, size);
	return 0;
}
