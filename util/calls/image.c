#include "util/calls/image.h"

#include <errno.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/symbol/elf-section.h"

static void traced_image__free(struct traced_image *image)
{
	if (!image)
		return;
	cfi__deinit(&image->cfi);
	debuginfo__free(image->debuginfo);
	dsos__free(image->dsos);
	instrumentation__deinit(&image->instrumentation);
	u64_map__deinit(&image->globals);
	u64_map__deinit(&image->hooked);
	free(image->name);
	free(image);
}
DEFINE_AUTO(traced_image);

static bool is_in_function(const struct traced_image *image, uint64_t address)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;

	return image->cfi.eh_frame && !dwarf_cfi_addrframe(image->cfi.eh_frame, address, &frame);
}

/*
 * With -fpatchable-function-entry=N,M, the list points M no-ops before each function. A call that
 * was written across the function's start would be entered in its middle. Without a symbol, the
 * unwind information tells where that start is. Returns 0 if nothing does.
 */
static uint64_t entry_after(const struct traced_image *image, uint64_t listed)
{
	enum { NOP = 0x90, LONGEST_PREFIX = 64 };
	size_t size = LONGEST_PREFIX, nops = 0;
	const uint8_t *code = dso__code(image->dso, listed, &size);

	while (code && nops < size && code[nops] == NOP)
		nops++;
	for (uint64_t address = listed; address <= listed + nops; address++) {
		const struct symbol *symbol = dso__find_symbol(image->dso, address);

		if (symbol && symbol->start == address)
			return address;
	}
	for (uint64_t address = listed; address <= listed + nops; address++)
		if (is_in_function(image, address))
			return address;
	return dso__find_symbol(image->dso, listed) ? listed : 0;
}

static void place_entries(struct traced_image *image)
{
	vec__for_each(patch, &image->instrumentation.patches) {
		if (patch->kind != PATCH_NOPS)
			continue;

		uint64_t entry = entry_after(image, patch->address);

		if (entry)
			patch->address = entry;
		else
			patch->kind = PATCH_UNSAFE;
	}
}

/* @held is the asker's descriptor. Its real path, if it still has one, leads to its debug files. */
static struct error *traced_image__open(const struct question *question, const char *held, int fd,
					const struct stat *status, struct feedback *feedback,
					struct traced_image **result)
{
	static const struct symbol_config defaults;
	AUTO(traced_image) struct traced_image *image = NEW(struct traced_image);
	AUTO_FREE char *real = realpath(held, NULL);
	bool is_program = !strcmp(question->name, "/proc/self/exe");

	TRY(instrumentation__read(&image->instrumentation, fd));
	if (image->instrumentation.dynamic != question->file.dynamic)
		return error__new("it is not the file that was loaded");
	image->name = mem__strdup(text__basename(is_program && real ? real : question->name));
	image->dsos = dsos__new(&defaults, feedback);
	TRY(dsos__open_file(image->dsos, real && file__is_at(status, real) ? real : held,
			    &image->dso));
	cfi__init(&image->cfi, image->dso);
	place_entries(image);
	*result = TAKE(image);
	return NULL;
}

/* A program that was only linked with -pg has nothing but gprof's start and end. */
static bool reports_calls(const struct traced_image *image)
{
	vec__for_each(patch, &image->instrumentation.patches)
		if (patch->hook != HOOK_NOTHING && patch->hook != HOOK_IMPORT)
			return true;
	return false;
}

struct image_facts traced_images__load(struct traced_images *images,
				       const struct question *question)
{
	AUTO_FREE char *held = mem__printf("/proc/%.*s/fd/%d", (int)sizeof(question->file.thread),
					   question->file.thread, question->file.fd);
	AUTO_CLOSE int fd = -1;
	struct stat status = { 0 };
	AUTO(error)
	struct error *error = question->file.fd < 0 ?
				      error__system(-question->file.fd, "cannot open it") :
				      file__open_regular(held, &fd, &status);
	uint64_t identity[] = { status.st_dev,		status.st_ino,
				status.st_size,		status.st_ctim.tv_sec,
				status.st_ctim.tv_nsec, question->file.dynamic };
	uint32_t number = intern_table__add(&images->identities, identity, sizeof(identity));

	if (number == images->list.len) {
		struct traced_image *opened = NULL;

		if (!error)
			error = traced_image__open(question, held, fd, &status, images->feedback,
						   &opened);
		if (error)
			feedback__warn(images->feedback, "%s is not traced: %s", question->name,
				       error__message(error));
		images->any_instrumented |= opened && reports_calls(opened);
		vec__push(&images->list, opened);
	}

	const struct traced_image *image = images->list.items[number];
	struct image_facts facts = image ? image->instrumentation.facts : (struct image_facts){ 0 };

	facts.image = image ? number : CALLS_NONE;
	return facts;
}

struct traced_image *traced_images__at(const struct traced_images *images, uint32_t number)
{
	return number < images->list.len ? images->list.items[number] : NULL;
}

void traced_images__deinit(struct traced_images *images)
{
	vec__for_each(image, &images->list)
		traced_image__free(*image);
	vec__free(&images->list);
	intern_table__deinit(&images->identities);
}

static void read_globals(struct traced_image *image, const struct elf_file *file)
{
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf_Data *table =
		file ? elf_getdata(elf__section_named(file->elf, ".symtab", &header), NULL) : NULL;

	for (int i = 0; gelf_getsym(table, i, &symbol); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
		    GELF_ST_BIND(symbol.st_info) != STB_LOCAL)
			u64_map__at(&image->globals, symbol.st_value);
}

void traced_image__open_debuginfo(struct traced_image *image, struct feedback *feedback)
{
	if (image->tried_debuginfo)
		return;
	image->tried_debuginfo = true;
	read_globals(image, dso__debug_file(image->dso) ?: dso__binary(image->dso));

	struct error *error = debuginfo__open(image->dso, DEBUGINFO_ALL, &image->debuginfo);

	if (error && error__code(error) != ENODATA)
		feedback__warn_of(feedback, error);
	else
		error__free(error);
}
