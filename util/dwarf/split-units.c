#include "util/dwarf/split-units.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <libgen.h>

#include "util/base/file.h"
#include "util/dwarf/die.h"

static struct build_id build_id_of(Elf *elf)
{
	const void *id;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &id);

	return size > 0 ? build_id__from(id, size) : (struct build_id){ 0 };
}

void split_units__init(struct split_units *units, struct dso *dso)
{
	const struct elf_file *file = dso__debug_file(dso);
	struct split_place *binary = &units->places[0], *debug = &units->places[1];
	GElf_Ehdr header;

	*units = (struct split_units){ .build_id = build_id_of(file->elf) };
	/* Only the image of a module is relocated. */
	if (!gelf_getehdr(file->elf, &header) || header.e_type == ET_REL)
		return;
	units->bytes = elf_rawfile(file->elf, &units->size);
	binary->path = realpath(dso__path(dso), NULL);
	debug->path = file->path ? realpath(file->path, NULL) : NULL;
	if (binary->path && debug->path && !strcmp(binary->path, debug->path))
		free(TAKE(debug->path));
}

void split_units__init_like(struct split_units *units, const struct split_units *original)
{
	*units = *original;
	array__for_each(place, units->places)
		*place = (struct split_place){ .path = place->path ? mem__strdup(place->path) :
								     NULL };
}

void split_units__deinit(struct split_units *units)
{
	array__for_each(place, units->places) {
		dwarf_end(place->dwarf);
		free(place->path);
	}
}

/* libdw opens whatever path a skeleton leads to, and would wait for ever on a FIFO. */
static bool is_special_file(const char *directory, const char *name)
{
	AUTO_FREE char *path = mem__printf("%s/%s", name[0] == '/' ? "" : directory, name);
	struct stat status;

	return !stat(path, &status) && !S_ISREG(status.st_mode);
}

/* Has libdw follow @skeleton, whose file is in @directory. */
static bool follow(Dwarf_Die *skeleton, const char *directory, Dwarf_Die *split)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };
	const char *name = die__dwo_name(skeleton);

	return name && !is_special_file(directory, name) &&
	       !is_special_file(directory, die__full_path(skeleton, name, &scratch)) &&
	       !dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, split, NULL, NULL, NULL) &&
	       split->addr;
}

/* A later build may have the same units, but at other addresses. */
static bool is_same_build(const struct split_units *units, Elf *elf)
{
	struct build_id id = build_id_of(elf);
	size_t size;

	if (units->build_id.size)
		return build_id__equal(&id, &units->build_id);

	const char *bytes = elf_rawfile(elf, &size);

	return bytes && size == units->size && !memcmp(bytes, units->bytes, size);
}

static Dwarf *open_dwarf(const struct split_units *units, const char *path)
{
	AUTO_FREE char *package = mem__printf("%s.dwp", path);
	AUTO_CLOSE int fd = -1;

	if (is_special_file("", package) || !succeeded(file__open_regular(path, &fd, NULL)))
		return NULL;

	Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);
	Elf *elf = dwarf_getelf(dwarf);

	if (elf && !elf_cntl(elf, ELF_C_FDREAD) && is_same_build(units, elf))
		return dwarf;
	dwarf_end(dwarf);
	return NULL;
}

static bool find_in_place(const struct split_units *units, struct split_place *place,
			  Dwarf_Die *skeleton, Dwarf_Die *split)
{
	AUTO_FREE char *path = mem__strdup(place->path);
	Dwarf_Die twin;

	if (!place->is_opened)
		place->dwarf = open_dwarf(units, path);
	place->is_opened = true;
	return dwarf_offdie(place->dwarf, dwarf_dieoffset(skeleton), &twin) &&
	       follow(&twin, dirname(path), split);
}

bool split_units__find(struct split_units *units, Dwarf_Die *skeleton, Dwarf_Die *split)
{
	if (follow(skeleton, "", split))
		return true;
	array__for_each(place, units->places)
		if (place->path && find_in_place(units, place, skeleton, split))
			return true;
	return false;
}
