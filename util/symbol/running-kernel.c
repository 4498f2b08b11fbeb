#include "util/symbol/running-kernel.h"

#include <elf.h>
#include <inttypes.h>

#include "util/base/file.h"

enum {
	LARGEST_NOTES = 1 << 16,
	LARGEST_MODULE_LIST = 1 << 22,
	NOTE_ALIGNMENT = 4,
};

/* sysfs gives bare notes, with no ELF file around them for libelf to read. */
static struct build_id build_id_in_notes(const char *path)
{
	SCOPED(strbuf) struct strbuf notes = { 0 };
	Elf64_Nhdr note;

	if (!succeeded(file__read(path, LARGEST_NOTES, &notes)))
		return (struct build_id){ 0 };
	for (uint64_t at = 0; at + sizeof(note) <= notes.len;) {
		memcpy(&note, notes.items + at, sizeof(note));

		uint64_t name = at + sizeof(note);
		uint64_t contents = name + roundup((uint64_t)note.n_namesz, NOTE_ALIGNMENT);

		if (contents + note.n_descsz <= notes.len && note.n_type == NT_GNU_BUILD_ID &&
		    note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(notes.items + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			return build_id__from(notes.items + contents, note.n_descsz);
		at = contents + roundup((uint64_t)note.n_descsz, NOTE_ALIGNMENT);
	}
	return (struct build_id){ 0 };
}

struct build_id running_kernel__build_id(void)
{
	return build_id_in_notes("/sys/kernel/notes");
}

struct build_id running_kernel__module_build_id(const char *name)
{
	AUTO_FREE char *path = mem__printf("/sys/module/%s/notes/.note.gnu.build-id", name);

	return build_id_in_notes(path);
}

struct error *running_kernel__read_symbols(struct strbuf *list)
{
	SCOPED(kernel_modules) struct kernel_modules modules = { 0 };

	TRY(file__read(RUNNING_KALLSYMS, LARGEST_KALLSYMS, list));
	error__free(kernel_modules__read(&modules, "/proc/modules")); /* a kernel may have none */
	vec__for_each(module, &modules)
		strbuf__printf(list, "%016" PRIx64 " t " KALLSYMS_MODULE_START "\t[%s]\n",
			       module->start, module->name);
	return NULL;
}

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct kernel_module *)a)->start,
		       ((const struct kernel_module *)b)->start);
}

/* From Linux 6.4 the size counts the module's data too, although that lies elsewhere. */
static void stop_at_neighbours(struct kernel_modules *modules)
{
	vec__sort(modules, by_start);
	for (size_t i = 1; i < modules->len; i++) {
		struct kernel_module *module = &modules->items[i - 1];

		module->size = MIN(module->size, modules->items[i].start - module->start);
	}
}

struct error *kernel_modules__read(struct kernel_modules *modules, const char *path)
{
	SCOPED(strbuf) struct strbuf contents = { 0 };

	TRY(file__read(path, LARGEST_MODULE_LIST, &contents));

	AUTO_FREE char *text = strbuf__take(&contents);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		struct kernel_module module = { 0 };

		module.is_loading = strstr(line, " Loading ");
		/* name, size, use count, users, state, address */
		if (sscanf(line, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64, module.name, &module.size,
			   &module.start) == 3)
			vec__push(modules, module);
	}
	stop_at_neighbours(modules);
	return NULL;
}

void kernel_modules__deinit(struct kernel_modules *modules)
{
	vec__free(modules);
}
