#include "util/probe/image.h"

#include <elfutils/libdwfl.h>
#include <errno.h>

#include "arch/disassembly.h"
#include "util/base/file.h"
#include "util/base/subprocess.h"
#include "util/base/text.h"
#include "util/record/prologue.h"
#include "util/symbol/elf-section.h"

static const struct symbol_config usual_places;

static bool is_sign_of_leaving_frames(const char *symbol)
{
	static const char *const signs[] = { "__gxx_personality_v0", "__cxa_throw",
					     "rust_eh_personality",  "_Unwind_RaiseException",
					     "makecontext",	     "swapcontext",
					     "make_fcontext" };

	array__for_each(sign, signs)
		if (text__starts_with(symbol, *sign))
			return true;
	return false;
}

static void add_symbol(struct image *image, const char *name, const GElf_Sym *symbol,
		       uint64_t address)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	image->leaves_frames |= name && is_sign_of_leaving_frames(name);
	image->is_sanitised |= name && text__starts_with(name, "__asan_init");
	if (!name || !*name || symbol->st_shndx == SHN_UNDEF)
		return;
	if (image->kind == IMAGE_KERNEL && !strcmp(name, "_text"))
		image->kernel_text = address;
	if (image->kind == IMAGE_KERNEL && !strcmp(name, "_stext"))
		image->kernel_stext = address;
	if (type != STT_FUNC && type != STT_GNU_IFUNC)
		return;
	/* A symbol's version is no part of the name that users know. */
	vec__push(&image->symbols,
		  (struct image_symbol){ arena__strndup(&image->names, name, strcspn(name, "@")),
					 address, address + MAX(symbol->st_size, 1),
					 type == STT_GNU_IFUNC,
					 GELF_ST_BIND(symbol->st_info) != STB_LOCAL });
}

/* NULL if @section is no table of symbols. */
static Elf_Data *symbol_table(Elf_Scn *section, GElf_Shdr *header)
{
	bool is_table = gelf_getshdr(section, header) &&
			(header->sh_type == SHT_SYMTAB || header->sh_type == SHT_DYNSYM);

	return is_table ? elf_getdata(section, NULL) : NULL;
}

static void read_symbols(struct image *image, const struct elf_file *file)
{
	for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;
		Elf_Data *table = symbol_table(section, &header);

		for (int i = 0; gelf_getsym(table, i, &symbol); i++)
			add_symbol(image, elf_strptr(file->elf, header.sh_link, symbol.st_name),
				   &symbol, symbol.st_value);
	}
}

/* For names that are in no ELF table: the running kernel's, and those of a stripped Go program. */
static void add_dso_symbols(struct image *image, struct dso *dso)
{
	size_t count;
	const struct symbol *symbols = dso__symbols(dso, &count);

	for (size_t i = 0; i < count; i++)
		vec__push(&image->symbols, (struct image_symbol){ symbols[i].name, symbols[i].start,
								  .end = symbols[i].end });
}

static struct error *open_file(struct image *image, const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	struct stat status;

	if (stat(path, &status))
		return error__system(errno, "%s", path);
	/* A link in /proc leads to its file even if that was deleted, or is in a container. */
	image->name = mem__strdup(real && file__is_at(&status, real) ? real : path);
	TRY(dsos__open_file(image->dsos, image->name, &image->dso));

	const struct elf_file *binary = dso__binary(image->dso),
			      *debug = dso__debug_file(image->dso);

	image->elf = binary->elf;
	read_symbols(image, binary);
	if (debug && debug->elf != binary->elf)
		read_symbols(image, debug);
	image->is_go = elf__find_section(image->elf, ".go.buildinfo", &(GElf_Shdr){ 0 });
	if (image->is_go && !image__symbol_named(image, "runtime.main"))
		add_dso_symbols(image, image->dso);
	cfi__init(&image->cfi, image->dso);
	image->no_debuginfo = debuginfo__open(image->dso, DEBUGINFO_ALL, &image->debuginfo);
	return NULL;
}

static struct error *open_running_kernel(struct image *image)
{
	SCOPED(prologue) struct prologue prologue = { 0 };

	prologue__add_kernel(&prologue);

	struct dso *kernel = dsos__map(image->dsos, NULL, prologue.records.items).dso;
	const struct elf_file *vmlinux = dso__debug_file(kernel);

	if (vmlinux && vmlinux->path)
		return open_file(image, vmlinux->path);
	add_dso_symbols(image, kernel);
	if (!image->symbols.len)
		return error__new("the kernel hides its symbols; run as root, or give -k VMLINUX");
	image->name = mem__strdup("the kernel");
	image->arch = arch__host();
	image->no_debuginfo = error__system(ENODATA, "no vmlinux");
	return NULL;
}

static struct error *find_module(const char *name, struct strbuf *path)
{
	const char *const argv[] = { "modinfo", "--filename", "--", name, NULL };

	if (strchr(name, '/') || !access(name, F_OK)) {
		strbuf__puts(path, name);
		return NULL;
	}
	TRY(error__advise(subprocess__capture(argv, PATH_MAX, path), "give the path of %s.ko",
			  name));
	path->len = strcspn(strbuf__text(path), "\n");
	return NULL;
}

/* A module's debug info means nothing until it is relocated, which libdwfl does. */
static struct error *open_module(struct image *image, const char *name)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_standard_find_debuginfo,
						  .section_address = dwfl_offline_section_address };
	SCOPED(strbuf) struct strbuf path = { 0 };
	Dwarf_Addr bias, address;
	GElf_Sym symbol;

	TRY(find_module(name, &path));

	const char *file = text__basename(strbuf__text(&path));

	image->name = mem__strndup(file, strcspn(file, "."));
	for (char *dash; (dash = strchr(image->name, '-'));)
		*dash = '_';
	image->module_loader = mem__check(dwfl_begin(&callbacks));

	Dwfl_Module *module = dwfl_report_offline(image->module_loader, image->name,
						  strbuf__text(&path), -1);

	if (!module || dwfl_report_end(image->module_loader, NULL, NULL))
		return error__new("%s: %s", strbuf__text(&path), dwfl_errmsg(-1));
	image->elf = dwfl_module_getelf(module, &bias);
	for (int i = 0; i < dwfl_module_getsymtab(module); i++) {
		const char *label = dwfl_module_getsym_info(module, i, &symbol, &address, NULL,
							    NULL, NULL);

		add_symbol(image, label, &symbol, address);
	}

	Dwarf *dwarf = dwfl_module_getdwarf(module, &bias);

	if (dwarf)
		image->debuginfo = debuginfo__borrow(dwarf);
	else
		image->no_debuginfo = error__system(ENODATA, "%s", dwfl_errmsg(-1));
	image->module_cfi = dwarf_getcfi(dwarf) ?: dwfl_module_eh_cfi(module, &bias);
	return NULL;
}

/* Among aliases, the plainest name comes last, where a search by address ends. */
static int by_address(const void *a, const void *b)
{
	const struct image_symbol *left = a, *right = b;

	return COMPARE(left->start, right->start)			?:
		       COMPARE(strlen(right->name), strlen(left->name)) ?:
		       strcmp(right->name, left->name);
}

struct error *image__open(enum image_kind kind, const char *name, struct feedback *feedback,
			  struct image **result)
{
	AUTO(image) struct image *image = NEW(struct image);
	GElf_Ehdr header;

	image->kind = kind;
	image->dsos = dsos__new(&usual_places, feedback);
	if (kind == IMAGE_MODULE)
		TRY(open_module(image, name));
	else
		TRY(name ? open_file(image, name) : open_running_kernel(image));
	if (gelf_getehdr(image->elf, &header))
		image->arch = arch__by_elf_machine(header.e_machine);
	vec__sort(&image->symbols, by_address);
	*result = TAKE(image);
	return NULL;
}

void image__free(struct image *image)
{
	if (!image)
		return;
	debuginfo__free(image->debuginfo);
	error__free(image->no_debuginfo);
	cfi__deinit(&image->cfi);
	dwfl_end(image->module_loader);
	dsos__free(image->dsos);
	vec__free(&image->symbols);
	arena__deinit(&image->names);
	free(image->name);
	free(image);
}

struct error *image__need_debuginfo(const struct image *image, const char *purpose)
{
	if (image->debuginfo)
		return NULL;
	if (error__code(image->no_debuginfo) != ENODATA)
		return error__new("%s", error__message(image->no_debuginfo));
	return error__new(
		"%s has no debug info, which is needed %s; %s, or install its debug package",
		image->name, purpose, image->elf ? "build it with -g" : "give -k VMLINUX");
}

struct error *image__note_missing_dwo(const struct image *image, struct error *error)
{
	for (uint32_t i = 0; image->debuginfo && i < debuginfo__unit_count(image->debuginfo); i++) {
		struct debug_unit unit = debuginfo__unit(image->debuginfo, i);

		if (unit.incomplete)
			return error__advise(error, "some debug info is in %s, which is missing",
					     die__dwo_name(&unit.skeleton) ?: "a .dwo file");
	}
	return error;
}

bool image__decode(struct image *image, uint64_t address, struct effect *effect)
{
	size_t size = LONGEST_INSTRUCTION;
	const uint8_t *bytes = image->arch && image->dso ? dso__code(image->dso, address, &size) :
							   NULL;

	return bytes && image->arch->disassembly->flow(bytes, size, address, effect);
}

const struct symbol *image__code_at(struct image *image, uint64_t address)
{
	const struct symbol *symbol = image->dso ? dso__find_symbol(image->dso, address) : NULL;

	if (!symbol)
		return image->dso ? dso__find_unnamed(image->dso, address) : NULL;
	return text__ends_with(symbol->name, "@plt") || text__starts_with(symbol->name, ".plt") ?
		       NULL :
		       symbol;
}

uint64_t image__instruction_start(struct image *image, uint64_t address)
{
	const struct symbol *function = image__code_at(image, address);
	uint64_t at = function ? function->start : 0;
	struct effect effect;

	for (; function && image__decode(image, at, &effect); at += effect.length)
		if (address < at + effect.length)
			return at;
	return 0;
}

uint64_t image__got_slot(const struct image *image, uint64_t address)
{
	GElf_Shdr got, table;
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (image->kind != IMAGE_USER || !elf__find_section(image->elf, ".got", &got) ||
	    !elf__find_section(image->elf, ".rela.dyn", &table))
		return 0;

	Elf_Data *symbols = elf_getdata(elf_getscn(image->elf, table.sh_link), NULL);
	Elf_Data *relocations = elf_getdata_rawchunk(image->elf, (int64_t)table.sh_offset,
						     table.sh_size, ELF_T_RELA);

	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++)
		if (relocation.r_offset - got.sh_addr < got.sh_size && !relocation.r_addend &&
		    gelf_getsym(symbols, GELF_R_SYM(relocation.r_info), &symbol) &&
		    GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_value == address)
			return relocation.r_offset;
	return 0;
}

uint64_t image__variable_address(const struct image *image, const char *name)
{
	uint64_t address = 0;
	GElf_Shdr header;
	GElf_Sym symbol;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		Elf_Data *table = symbol_table(section, &header);

		for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
			if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT ||
			    symbol.st_shndx == SHN_UNDEF ||
			    strcmp(elf_strptr(image->elf, header.sh_link, symbol.st_name) ?: "",
				   name) != 0)
				continue;
			if (address && address != symbol.st_value)
				return 0;
			address = symbol.st_value;
		}
	}
	return address;
}

const struct image_symbol *image__symbol_at(const struct image *image, uint64_t address)
{
	size_t count = vec__upper_bound(&image->symbols, start, address);

	return count && address < image->symbols.items[count - 1].end ?
		       &image->symbols.items[count - 1] :
		       NULL;
}

const struct image_symbol *image__symbol_named(const struct image *image, const char *name)
{
	vec__for_each(symbol, &image->symbols)
		if (!strcmp(symbol->name, name))
			return symbol;
	return NULL;
}

Dwarf_CFI *image__cfi_at(struct image *image, uint64_t address)
{
	return image->module_cfi ?: cfi__table_for(&image->cfi, address);
}
