/*
 * Takes the place of a library's functions without exporting their names. Two things lead a caller
 * to such a function: the library's table of symbols, where the loader will look from now on, and
 * the addresses that the loader has already stored. We change both.
 */
#include <link.h>
#include <sys/auxv.h>

#include "util/heap/agent/agent.h"

typedef ElfW(Phdr) segment_header;

struct job {
	const void *library; /* an address in it */
	const struct redirection *rows, *end;
	bool found_any, failed;
};

/* Gives the segment of @type that holds @address, or with 0 the first; or NULL. */
static const segment_header *segment(const struct dl_phdr_info *module, uint32_t type,
				     uintptr_t address)
{
	for (size_t i = 0; i < module->dlpi_phnum; i++) {
		const segment_header *each = &module->dlpi_phdr[i];

		if (each->p_type == type &&
		    (!address || address - module->dlpi_addr - each->p_vaddr < each->p_memsz))
			return each;
	}
	return NULL;
}

static uintptr_t dynamic_value(const struct dl_phdr_info *module, long tag)
{
	const segment_header *dynamic = segment(module, PT_DYNAMIC, 0);

	if (!dynamic)
		return 0;
	for (const ElfW(Dyn) *entry = (void *)(module->dlpi_addr + dynamic->p_vaddr);
	     entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* glibc adds the module's address to most of these, and musl to none. */
static void *dynamic_table(const struct dl_phdr_info *module, long tag)
{
	uintptr_t address = dynamic_value(module, tag);

	if (address && !segment(module, PT_LOAD, address))
		address += module->dlpi_addr;
	return (void *)address;
}

/* Only the hash table tells. In GNU's, the last chain ends with the last symbol. */
static size_t symbol_count(const struct dl_phdr_info *module)
{
	const uint32_t *classic = dynamic_table(module, DT_HASH);
	const struct {
		uint32_t bucket_count, first_symbol, filter_size, filter_shift;
		uintptr_t filter[];
	} *gnu = dynamic_table(module, DT_GNU_HASH);

	if (!gnu)
		return classic ? classic[1] : 0;

	const uint32_t *buckets = (const uint32_t *)(gnu->filter + gnu->filter_size);
	const uint32_t *chains = buckets + gnu->bucket_count;
	uint32_t last = 0;

	for (size_t i = 0; i < gnu->bucket_count; i++)
		last = MAX(last, buckets[i]);
	while (last && !(chains[last - gnu->first_symbol] & 1))
		last++;
	return last + 1;
}

/* The loader protects the relocated data only up to the last page that it fills. */
static int protection_of(const struct dl_phdr_info *module, uintptr_t address, uintptr_t page_end)
{
	const segment_header *loaded = segment(module, PT_LOAD, address);
	const segment_header *relocated = segment(module, PT_GNU_RELRO, address);

	if (relocated && module->dlpi_addr + relocated->p_vaddr + relocated->p_memsz >= page_end)
		return PROT_READ;
	return PROT_READ | (loaded->p_flags & PF_W ? PROT_WRITE : 0) |
	       (loaded->p_flags & PF_X ? PROT_EXEC : 0);
}

/* @place must not lie across pages. */
static void overwrite(struct job *job, const struct dl_phdr_info *module, void *place,
		      const void *value, size_t size)
{
	uintptr_t page_size = getauxval(AT_PAGESZ), page = (uintptr_t)place & -page_size;
	int protection = protection_of(module, (uintptr_t)place, page + page_size);

	if (mprotect((void *)page, page_size, protection | PROT_WRITE)) {
		job->failed = true;
		return;
	}
	while (size--)
		((volatile char *)place)[size] = ((const char *)value)[size];
	mprotect((void *)page, page_size, protection);
}

/* Not strcmp(), which a sanitizer replaces with one that may not be ready. */
static bool are_equal(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a == *b;
}

static void redirect_symbol(struct job *job, const struct dl_phdr_info *module, ElfW(Sym) * symbol,
			    const struct redirection *row)
{
	void *function = (void *)(module->dlpi_addr + symbol->st_value);
	uintptr_t value = (uintptr_t)row->stand_in - module->dlpi_addr;
	uint8_t info = ELF64_ST_INFO(ELF64_ST_BIND(symbol->st_info), STT_FUNC);

	if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC) {
		function = ((void *(*)(unsigned long))function)(getauxval(AT_HWCAP));
		overwrite(job, module, &symbol->st_info, &info, sizeof(info));
	}
	*row->original = function;
	overwrite(job, module, &symbol->st_value, &value, sizeof(value));
	job->found_any = true;
}

static int redirect_symbols(struct dl_phdr_info *module, UNUSED size_t size, void *context)
{
	struct job *job = context;

	if (!segment(module, PT_LOAD, (uintptr_t)job->library))
		return 0;

	ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
	const char *names = dynamic_table(module, DT_STRTAB);

	for (size_t i = symbol_count(module); i--;)
		for (const struct redirection *row = job->rows; row < job->end; row++)
			if (symbols[i].st_shndx != SHN_UNDEF && !*row->original &&
			    are_equal(names + symbols[i].st_name, row->name))
				redirect_symbol(job, module, &symbols[i], row);
	return 1;
}

static void redirect_relocations(struct job *job, const struct dl_phdr_info *module, long table_tag,
				 long size_tag)
{
	const ElfW(Rela) *relocations = dynamic_table(module, table_tag);

	for (size_t i = dynamic_value(module, size_tag) / sizeof(*relocations); i--;) {
		uintptr_t *word = (uintptr_t *)(module->dlpi_addr + relocations[i].r_offset);

		if (!ELF64_R_SYM((uint64_t)relocations[i].r_info) ||
		    (uintptr_t)word % sizeof(*word) || !*word)
			continue;
		for (const struct redirection *row = job->rows; row < job->end; row++)
			if (*word == (uintptr_t)*row->original)
				overwrite(job, module, word, &row->stand_in, sizeof(*word));
	}
}

static int redirect_references(struct dl_phdr_info *module, UNUSED size_t size, void *job)
{
	redirect_relocations(job, module, DT_RELA, DT_RELASZ);
	if (dynamic_value(module, DT_PLTREL) == DT_RELA)
		redirect_relocations(job, module, DT_JMPREL, DT_PLTRELSZ);
	return 0;
}

bool redirect(const void *library, const struct redirection *rows, size_t count)
{
	struct job job = { library, rows, rows + count, false, false };

	dl_iterate_phdr(redirect_symbols, &job);
	if (job.found_any)
		dl_iterate_phdr(redirect_references, &job);
	return !job.failed;
}
