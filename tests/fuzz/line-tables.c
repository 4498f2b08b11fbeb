#include "util/dwarf/line-rows.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	const GElf_Ehdr header = { .e_ident = {
					   [EI_CLASS] = ELFCLASS64, [EI_DATA] = ELFDATA2LSB } };
	AUTO_FREE uint8_t *section = mem__dup(bytes, size);
	AUTO_VEC struct line_tables tables = { 0 };

	line_tables__move_dead_code(&header, section, size);
	for (size_t i = 0; i < size; i++)
		if (section[i] != bytes[i] && bytes[i])
			abort();
	line_tables__cut_programs(&header, section, size, &tables);
	vec__for_each(table, &tables) {
		struct line_rows *rows = NEW(struct line_rows);

		line_rows__read(rows, table, false);
		vec__for_each(sequence, &rows->sequences) {
			const struct line_row *row = line_rows__find(rows, sequence->start);

			if (!row || row->address != sequence->start)
				abort();
		}
		line_rows__free(rows);
	}
	return 0;
}
