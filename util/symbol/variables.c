#include "util/symbol/variables.h"

#include "util/symbol/elf-symbols.h"
#include "util/symbol/internal.h"
#include "util/symbol/kinds.h"

/* After its code, a binary has maps of constants, of variables and of zeros. */
enum { MOST_DATA_MAPS = 5 };

struct data_symbol {
	uint64_t address, size;
	const char *name;
};

struct variable_table {
	struct binary *binary; /* it owns the names */
	VEC(struct data_symbol) variables; /* by address */
};

/* The first map of the binary that lies next below @address. Recordings may map only its code. */
static const struct map *binary_below(const struct maps *maps, uint64_t address)
{
	size_t low = 0, high = maps->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (maps__at(maps, middle)->start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (int passed = 0; low && !dso__traits(maps__at(maps, low - 1)->dso)->has_files; low--)
		if (++passed > MOST_DATA_MAPS)
			return NULL;
	while (low > 1 && maps__at(maps, low - 2)->dso == maps__at(maps, low - 1)->dso)
		low--;
	return low ? maps__at(maps, low - 1) : NULL;
}

static bool is_loaded_at(const struct binary *binary, uint64_t address)
{
	vec__for_each(segment, &binary->segments)
		if (address - segment->address < segment->size)
			return true;
	return false;
}

static void add_section(struct variable_table *table, Elf_Scn *section)
{
	struct elf_table symbols;
	const char *name;
	GElf_Sym symbol;

	if (!elf_table__open(&symbols, table->binary, section))
		return;
	for (size_t i = 0; (name = elf_table__read(&symbols, i, &symbol)); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_shndx != SHN_UNDEF &&
		    symbol.st_size && *name)
			vec__push(&table->variables,
				  (struct data_symbol){ symbol.st_value, symbol.st_size, name });
}

/* Of aliases the last is found, so that is the largest, and then the one without underscores. */
static int by_address(const void *a, const void *b)
{
	const struct data_symbol *left = a, *right = b;

	return COMPARE(left->address, right->address)	?:
		       COMPARE(left->size, right->size) ?:
							  strcmp(left->name, right->name);
}

static const struct variable_table *table_of(struct variable_index *index, struct dso *dso)
{
	uint32_t number = u64_map__number(&index->numbers, dso__id(dso));

	if (number < index->tables.len)
		return &index->tables.items[number];

	struct variable_table *table = vec__extend(&index->tables, 1);
	const struct search *files = dso__files(dso);

	if (!files->symbols && !files->binary)
		return table;
	table->binary = binary__share(files->symbols ?: files->binary);
	binary__for_each_section(section, table->binary)
		if (section.header.sh_type == SHT_SYMTAB || section.header.sh_type == SHT_DYNSYM)
			add_section(table, section.scn);
	vec__sort(&table->variables, by_address);
	return table;
}

struct global_variable variable_index__in_dso(struct variable_index *index, struct dso *dso,
					      uint64_t address)
{
	struct global_variable found = { .dso = dso };

	if (!dso__traits(dso)->has_files || dso__traits(dso)->unrelocated)
		return found;

	const struct variable_table *table = table_of(index, dso);
	size_t after = vec__upper_bound(&table->variables, address, address);
	const struct data_symbol *variable = after ? &table->variables.items[after - 1] : NULL;

	if (variable && address - variable->address < variable->size) {
		found.name = dso__demangle(dso, variable->name);
		found.offset = address - variable->address;
	}
	return found;
}

bool variable_index__find(struct variable_index *index, const struct maps *maps, uint64_t address,
			  struct global_variable *found)
{
	const struct map *map = binary_below(maps, address);
	const struct variable_table *table = map ? table_of(index, map->dso) : NULL;

	if (!table || !table->binary)
		return false;

	uint64_t in_dso = dso__address(map->dso, map->start - map->bias) + (address - map->start);

	*found = variable_index__in_dso(index, map->dso, in_dso);
	return is_loaded_at(table->binary, in_dso);
}

void variable_index__deinit(struct variable_index *index)
{
	vec__for_each(table, &index->tables) {
		binary__free(table->binary);
		vec__free(&table->variables);
	}
	vec__free(&index->tables);
	u64_map__deinit(&index->numbers);
}
