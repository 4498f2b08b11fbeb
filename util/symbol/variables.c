#include "util/symbol/variables.h"

#include "util/symbol/elf-symbols.h"
#include "util/symbol/internal.h"

static const struct map *map_below(const struct maps *maps, uint64_t address)
{
	size_t low = 0, high = maps->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (maps__at(maps, middle)->start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? maps__at(maps, low - 1) : NULL;
}

static bool is_loaded_at(const struct binary *binary, uint64_t address)
{
	vec__for_each(segment, &binary->segments)
		if (address - segment->address < segment->size)
			return true;
	return false;
}

static bool find_in_section(const struct binary *binary, Elf_Scn *section, uint64_t address,
			    struct global_variable *found)
{
	struct elf_table table;
	GElf_Sym symbol;

	if (!elf_table__open(&table, binary, section))
		return false;
	for (size_t i = 0; (found->name = elf_table__read(&table, i, &symbol)); i++) {
		found->offset = address - symbol.st_value;
		if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_shndx != SHN_UNDEF &&
		    found->offset < symbol.st_size && *found->name)
			return true;
	}
	return false;
}

bool maps__find_variable(const struct maps *maps, uint64_t address, struct global_variable *found)
{
	const struct map *map = map_below(maps, address);

	if (!map || dso__kind(map->dso) != DSO_FILE)
		return false;

	const struct search *files = dso__files(map->dso);
	const struct binary *shared = files->symbols ?: files->binary;
	uint64_t in_dso = dso__address(map->dso, map->start - map->bias) + (address - map->start);

	if (!shared || !is_loaded_at(shared, in_dso))
		return false;

	AUTO(binary) struct binary *binary = binary__share(shared);

	binary__for_each_section(section, binary) {
		if ((section.header.sh_type == SHT_SYMTAB ||
		     section.header.sh_type == SHT_DYNSYM) &&
		    find_in_section(binary, section.scn, in_dso, found)) {
			found->name = dso__demangle(map->dso, found->name);
			return true;
		}
	}
	return false;
}
