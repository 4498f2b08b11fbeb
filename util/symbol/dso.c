/* One dso: its stages of loading, and the questions that it answers. */
#include "arch/arch.h"
#include "arch/disassembly.h"
#include "arch/registers.h"
#include "util/base/text.h"
#include "util/symbol/go-table.h"
#include "util/symbol/internal.h"

struct dso *dso__new(struct dsos *dsos, const char *path)
{
	struct dso *dso = NEW(struct dso);

	dso->dsos = dsos;
	dso->id = dsos->list.len;
	dso->origin.path = dso->path = arena__strdup(&dso->arena, path);
	dso->name = path[0] == '[' ? dso->path : text__basename(dso->path);
	dso->symtab = &dso->own_symtab;
	dso->search = (struct search){ .origin = &dso->origin, .feedback = dsos->feedback };
	pthread_mutex_init(&dso->binary_stage.lock, NULL);
	pthread_mutex_init(&dso->debug_stage.lock, NULL);
	pthread_mutex_init(&dso->go_stage.lock, NULL);
	pthread_mutex_init(&dso->symbol_stage.lock, NULL);
	pthread_mutex_init(&dso->unnamed_stage.lock, NULL);
	pthread_mutex_init(&dso->deduced_stage.lock, NULL);
	return dso;
}

void dso__unload(struct dso *dso)
{
	search__deinit(&dso->search);
	dso->search = (struct search){ &dso->origin, dso->search.feedback,
				       .offline = dso->search.offline };
	binary__free(TAKE(dso->mini_debug_info));
	go_table__free(TAKE(dso->go_table));
	symtab__deinit(&dso->own_symtab);
	symtab__deinit(&dso->unnamed);
	symtab__deinit(&dso->deduced);
	jit__deinit(&dso->jit);
	dso->jit = (struct jit){ .timed = dso->jit.timed };
	dso->own_symtab = dso->unnamed = dso->deduced = (struct symtab){ 0 };
	dso->trouble = DSO_FINE;
	dso->explanation = dso->doubt = NULL;
	dso->binary_stage.done = dso->debug_stage.done = dso->symbol_stage.done = false;
	dso->go_stage.done = dso->unnamed_stage.done = dso->deduced_stage.done = false;
}

void dso__free(struct dso *dso)
{
	dso__unload(dso);
	binary__free(dso->given);
	vec__free(&dso->jit_watch.growths);
	source_symbols__deinit(&dso->source);
	intern_table__deinit(&dso->demangled);
	arena__deinit(&dso->arena);
	free(dso);
}

static void find_binary(struct dso *dso)
{
	if (dso__traits(dso)->has_files)
		search__find_binary(&dso->search);
}

const struct binary *dso__found_binary(struct dso *dso)
{
	dso__reach(dso, &dso->binary_stage, find_binary);
	return dso->search.binary;
}

static void find_debug_files(struct dso *dso)
{
	dso__found_binary(dso);
	if (dso__traits(dso)->has_files)
		search__find_debug_files(&dso->search);
}

const struct search *dso__files(struct dso *dso)
{
	dso__reach(dso, &dso->debug_stage, find_debug_files);
	return &dso->search;
}

static void load_symbols(struct dso *dso)
{
	if (dso__traits(dso)->load)
		dso__traits(dso)->load(dso);
}

const struct symtab *dso__symtab(struct dso *dso)
{
	dso__reach(dso, &dso->symbol_stage, load_symbols);
	return dso->symtab;
}

void dso__set_trouble(struct dso *dso, enum dso_trouble trouble, const char *format, ...)
{
	AUTO_FREE char *explanation = FORMAT_ARGUMENTS(format);

	dso->trouble = trouble;
	dso->explanation = arena__strdup(&dso->own_symtab.names, explanation);
}

uint64_t map__offset(const struct map *map, uint64_t address, uint64_t time)
{
	const struct dso_traits *traits = dso__traits(map->dso);

	return traits->place ? traits->place(map->dso, address, time) : address - map->bias;
}

uint32_t dso__id(const struct dso *dso)
{
	return dso->id;
}

enum dso_kind dso__kind(const struct dso *dso)
{
	return dso->origin.kind;
}

const char *dso__path(const struct dso *dso)
{
	return dso->path;
}

const char *dso__name(const struct dso *dso)
{
	return dso->name;
}

const struct build_id *dso__build_id(const struct dso *dso)
{
	return &dso->origin.recorded.identity.build_id;
}

uint64_t dso__address(struct dso *dso, uint64_t offset)
{
	const struct dso_traits *traits = dso__traits(dso);

	return traits->address ? traits->address(dso, offset) : offset;
}

bool dso__offset(struct dso *dso, uint64_t address, uint64_t *offset)
{
	const struct binary *binary = dso__traits(dso)->in_kernel ? NULL : dso__found_binary(dso);

	if (!binary) {
		*offset = address - dso__address(dso, 0);
		return true;
	}

	const struct segment *segment = binary__segment_at_address(binary, address);

	if (segment)
		*offset = address - segment->address + segment->offset;
	return segment;
}

const struct symbol *dso__find_symbol(struct dso *dso, uint64_t address)
{
	const struct dso_traits *traits = dso__traits(dso);

	return traits->find ? traits->find(dso, address) : symtab__find(dso__symtab(dso), address);
}

const struct symbol *dso__symbols(struct dso *dso, size_t *count)
{
	const struct symtab *symtab = dso__symtab(dso);

	if (dso->kallsyms && !symtab->symbols.len)
		dso__list_kernel_symbols(dso);
	*count = symtab->symbols.len;
	return symtab->symbols.items;
}

/* A file is of no use if its addresses are not the ones that dso__address() gives. */
static const struct elf_file *usable(struct dso *dso, const struct binary *file)
{
	if (!file)
		return NULL;
	if (!dso__traits(dso)->in_kernel)
		return dso__has_addresses(dso) ? &file->file : NULL;
	dso__symtab(dso);
	return dso->files_unused ? NULL : &file->file;
}

const struct elf_file *dso__binary(struct dso *dso)
{
	return usable(dso, dso__found_binary(dso));
}

const struct elf_file *dso__debug_file(struct dso *dso)
{
	return usable(dso, dso__files(dso)->debug);
}

const struct elf_file *dso__alt_debug_file(struct dso *dso)
{
	return usable(dso, dso__files(dso)->alt);
}

const uint8_t *dso__code(struct dso *dso, uint64_t address, size_t *size)
{
	const struct dso_traits *traits = dso__traits(dso);

	return traits->code ? traits->code(dso, address, size) : NULL;
}

const uint8_t *dso__instruction(struct dso *dso, uint64_t address, size_t *length)
{
	const struct arch *arch = arch__by_elf_machine(dso__elf_machine(dso));
	size_t size = LONGEST_INSTRUCTION;
	const uint8_t *code = dso__code(dso, address, &size);

	*length = code && arch ? arch->registers->instruction_length(code, size) : 0;
	return code;
}

uint16_t dso__elf_machine(struct dso *dso)
{
	const struct elf_file *binary = dso__binary(dso);
	GElf_Ehdr header;

	if (binary && gelf_getehdr(binary->elf, &header))
		return header.e_machine;
	dso__symtab(dso);
	return dso->jit.elf_machine;
}

void dso__source(struct dso *dso, uint64_t address, struct source_frames *frames)
{
	dso__symtab(dso);
	if (dso__traits(dso)->source)
		dso__traits(dso)->source(dso, address, frames);
}

enum dso_trouble dso__trouble(struct dso *dso, const char **explanation)
{
	dso__symtab(dso);
	*explanation = dso->explanation;
	return dso->trouble;
}

const char *dso__doubt(struct dso *dso)
{
	dso__symtab(dso);
	return dso->doubt;
}

const struct dso_attempt *dso__attempts(struct dso *dso, size_t *count)
{
	dso__symtab(dso);
	*count = dso->search.attempts.len;
	return dso->search.attempts.items;
}
