/* A dso that is an ELF file: its addresses, code and symbols, and why it may have none. */
#include "util/base/text.h"
#include "util/symbol/debuginfod.h"
#include "util/symbol/elf-symbols.h"
#include "util/symbol/go-table.h"
#include "util/symbol/internal.h"

enum { SMALLEST_PAGE = 4096 };

/*
 * A debug file keeps its binary's addresses but not its offsets. They follow from the recorded
 * mapping, if that was the whole of the only segment of code.
 */
static bool bias_without_binary(struct dso *dso, uint64_t *bias)
{
	const struct binary *file = dso__files(dso)->symbols ?: dso->search.debug;
	const struct segment *code = NULL;

	if (!file)
		return false;
	vec__for_each(segment, &file->segments) {
		if (segment->executable && code)
			return false;
		code = segment->executable ? segment : code;
	}
	if (!code)
		return false;

	uint64_t start = code->address - code->address % SMALLEST_PAGE;

	*bias = start - dso->origin.code_offset;
	return roundup(code->address + code->size, SMALLEST_PAGE) - start == dso->origin.code_size;
}

bool dso__has_addresses(struct dso *dso)
{
	uint64_t bias;

	return dso__found_binary(dso) || bias_without_binary(dso, &bias);
}

uint64_t dso__elf_address(struct dso *dso, uint64_t offset)
{
	const struct binary *binary = dso__found_binary(dso);
	uint64_t bias;

	if (!binary)
		return bias_without_binary(dso, &bias) ? offset + bias : offset;

	const struct segment *segment = binary__segment_at_offset(binary, offset);

	return segment ? offset - segment->offset + segment->address : offset;
}

const uint8_t *dso__elf_code(struct dso *dso, uint64_t address, size_t *size)
{
	return dso__binary(dso) ? binary__contents(dso->search.binary, address, size) : NULL;
}

/* It holds only the functions that .dynsym lacks. */
static void read_mini_debug_info(struct dso *dso, struct ifuncs *ifuncs)
{
	const struct binary *binary = dso->search.binary;
	struct error *failure = binary__from_bytes(binary->mini_debug_info,
						   binary->mini_debug_info_size,
						   &dso->mini_debug_info);

	if (!failure)
		elf_symbols__read(dso->mini_debug_info, &dso->own_symtab, ifuncs);
	search__note(&dso->search, "its MiniDebugInfo", failure, "symbols");
}

/* They replace the ELF symbols, so that the names are the same once it is stripped. */
static void read_go_symbols(const struct go_table *table, struct symtab *symtab)
{
	struct go_function function;
	size_t kept = 0;

	vec__for_each(candidate, &symtab->candidates)
		if (!go_table__find(table, candidate->symbol.start, &function) ||
		    function.symbol.start != candidate->symbol.start)
			symtab->candidates.items[kept++] = *candidate;
	symtab->candidates.len = kept;
	for (uint32_t i = 0; i < go_table__count(table); i++)
		if (go_table__function(table, i, &function))
			symtab__add(symtab, (struct candidate){ .symbol = function.symbol });
}

static void explain_absence(struct dso *dso)
{
	const struct search *search = &dso->search;
	const char *remedy = origin__cache_id(&dso->origin)->size ?
				     "add the original with 'profiler buildid-cache --add FILE'" :
				     "record again, or put the original under --symfs";

	if (text__ends_with(dso->path, DELETED) && dso->origin.local)
		dso__set_trouble(dso, DSO_MISSING,
				 "it ran from a deleted file, of which no copy was kept; record as "
				 "root, or %s",
				 origin__cache_id(&dso->origin)->size ? remedy : "keep the file");
	else if (search->mismatch)
		dso__set_trouble(dso, DSO_MISMATCHED,
				 "it was rebuilt or replaced since the recording (%s); %s",
				 search->mismatch, remedy);
	else if (search->unreadable)
		dso__set_trouble(dso, DSO_MISSING, "%s cannot be read (%s); %s", dso->origin.path,
				 search->unreadable, remedy);
	else
		dso__set_trouble(dso, DSO_MISSING,
				 "%s was not found; run 'profiler archive' where it was recorded, "
				 "or use --symfs",
				 dso->origin.path);
}

static void explain(struct dso *dso)
{
	const struct search *search = &dso->search;
	bool stripped = !search->symbols && !dso->mini_debug_info;

	if (stripped && dso->origin.kind == DSO_VDSO)
		dso__set_trouble(dso, DSO_STRIPPED,
				 "the kernel names only its entry points; install the kernel's "
				 "debug package");
	else if (stripped && search->stale_debug_file)
		dso__set_trouble(dso, DSO_STRIPPED,
				 "it is stripped, and its debug file %s; restore the one that was "
				 "made with it",
				 search->stale_debug_file);
	else if (stripped && search->binary && search->binary->has_go)
		dso__set_trouble(
			dso, DSO_STRIPPED,
			"it is stripped, which takes the names of its C code, and before Go "
			"1.18 all names; build it without -ldflags=-s");
	else if (stripped)
		dso__set_trouble(dso, DSO_STRIPPED, "it is stripped; install its debug package%s",
				 debuginfod__is_enabled() ? "" : ", or set DEBUGINFOD_URLS");
	if (search->wrong_layout && search->wrong_layout == search->binary)
		dso->doubt = "the file has its build id, but not its code where that was mapped";
	if (search->unverified)
		dso->doubt = "the recording holds no build id to check the file against";
}

void dso__load_elf(struct dso *dso)
{
	const struct search *files = dso__files(dso);
	const struct binary *binary = files->binary, *richest = files->symbols ?: binary;
	AUTO_VEC struct ifuncs ifuncs = { 0 };

	if (!richest || (!richest->is_module && !dso__has_addresses(dso))) {
		explain_absence(dso);
		return;
	}
	elf_symbols__read(richest, &dso->own_symtab, &ifuncs);
	if (!files->symbols && binary->mini_debug_info)
		read_mini_debug_info(dso, &ifuncs);
	if (dso__go_table(dso))
		read_go_symbols(dso->go_table, &dso->own_symtab);
	if (binary)
		elf_symbols__read_plt(binary, &ifuncs, &dso->own_symtab);
	dso->own_symtab.has_ada |= text__starts_with(dso->name, "libgna"); /* gnat and gnarl */
	dso->own_symtab.is_dynamic_program = binary && binary->has_interpreter &&
					     !strstr(dso->name, ".so");
	symtab__build(&dso->own_symtab);
	explain(dso);
}

bool dso__is_program(struct dso *dso)
{
	const struct binary *binary = dso__found_binary(dso);

	return binary && binary->is_program;
}

bool dso__is_static(struct dso *dso)
{
	return dso__is_program(dso) && !dso->search.binary->has_interpreter;
}

static void find_go_table(struct dso *dso)
{
	const struct binary *binary = dso__found_binary(dso);

	dso->go_table = binary && binary->has_go ? go_table__new(binary) : NULL;
}

const struct go_table *dso__go_table(struct dso *dso)
{
	dso__reach(dso, &dso->go_stage, find_go_table);
	return dso->go_table;
}

void dso__elf_source(struct dso *dso, uint64_t address, struct source_frames *frames)
{
	if (dso__go_table(dso))
		go_table__source(dso->go_table, address, frames);
}
