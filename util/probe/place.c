#include "util/probe/place.h"

#include <gelf.h>
#include <inttypes.h>

#include "arch/disassembly.h"

/* A file without section headers is taken on trust. */
static bool is_data(const struct image *image, uint64_t address)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_ALLOC &&
		    !(header.sh_flags & SHF_TLS) && address - header.sh_addr < header.sh_size)
			return !(header.sh_flags & SHF_EXECINSTR);
	return false;
}

struct error *image__check_instruction(struct image *image, uint64_t address)
{
	if (image->kind != IMAGE_USER)
		return NULL;
	if (is_data(image, address))
		return error__new("%s has no code at %#" PRIx64, image->name, address);

	uint64_t start = image__instruction_start(image, address);
	struct effect effect;

	if (!start || start == address || !image__decode(image, start, &effect))
		return NULL;

	const struct symbol *function = image__code_at(image, address);
	uint64_t offset = start - function->start;

	return error__new("%s+%" PRIu64 " is inside an instruction; the nearest start at +%" PRIu64
			  " and +%" PRIu64,
			  function->name, address - function->start, offset,
			  offset + effect.length);
}

static enum probe_fitness fitness_at(struct image *image, uint64_t address)
{
	size_t size = LONGEST_INSTRUCTION;
	const uint8_t *code = dso__code(image->dso, address, &size);

	if (!code || !image->arch || !image->arch->disassembly->probe_fitness)
		return PROBE_FIT;
	return image->arch->disassembly->probe_fitness(code, size);
}

/* Whether no jump in its function can lead to @address. */
static bool is_only_fallen_into(struct image *image, uint64_t address)
{
	const struct symbol *function = image__code_at(image, address - 1);
	struct effect effect;

	if (!function || address >= function->end)
		return false;
	for (uint64_t at = function->start; at < function->end; at += effect.length)
		if (!image__decode(image, at, &effect) || effect.target == address ||
		    effect.flow == EFFECT_COMPUTED_JUMP)
			return false;
	return true;
}

struct error *image__skip_unfit(struct image *image, uint64_t *address, bool reads_values)
{
	struct effect effect;

	for (enum probe_fitness fitness; (fitness = fitness_at(image, *address)) != PROBE_FIT;
	     *address += effect.length) {
		if (!image__decode(image, *address, &effect) ||
		    (effect.flow != EFFECT_ONWARD && effect.flow != EFFECT_PADDING) ||
		    !is_only_fallen_into(image, *address + effect.length))
			return error__new(
				"the kernel cannot be trusted with the instruction at %#" PRIx64
				"; probe a line near it",
				*address);
		if (reads_values && fitness == PROBE_UNFIT)
			return error__new(
				"the kernel cannot be trusted with the instruction at %#" PRIx64
				", and after it the values may differ; leave them out, or probe %#" PRIx64,
				*address, *address + effect.length);
	}
	return NULL;
}

static struct error *add_user_place(struct image *image, uint64_t address, bool reads_values,
				    struct strbuf *out)
{
	uint64_t offset;

	if (!image->alias && strpbrk(image->name, PROBE_PATH_SEPARATORS))
		return error__new("the kernel takes no path with a blank or a # in it; "
				  "probe a hard link to %s",
				  image->name);
	TRY(image__check_instruction(image, address));
	TRY(image__skip_unfit(image, &address, reads_values));
	if (!dso__offset(image->dso, address, &offset))
		return error__new("%s has no code at %#" PRIx64, image->name, address);
	strbuf__printf(out, "%s:%#" PRIx64, image->alias ?: image->name, offset);
	return NULL;
}

struct error *image__add_place(struct image *image, uint64_t address, bool reads_values,
			       struct strbuf *out)
{
	const struct image_symbol *symbol = image__symbol_at(image, address);

	if (image->kind == IMAGE_USER)
		return add_user_place(image, address, reads_values, out);
	if (image->kernel_stext > image->kernel_text && address >= image->kernel_stext) {
		/* Where the two differ, as on arm64, the running kernel may know only this one. */
		strbuf__printf(out, "_stext+%" PRIu64, address - image->kernel_stext);
	} else if (image->kernel_text) {
		/* Unlike a function's name, this cannot be ambiguous. */
		strbuf__printf(out, "_text+%" PRIu64, address - image->kernel_text);
	} else if (symbol) {
		if (image->kind == IMAGE_MODULE)
			strbuf__printf(out, "%s:", image->name);
		strbuf__printf(out, "%s+%" PRIu64, symbol->name, address - symbol->start);
	} else {
		return error__new("%s has no function at %#" PRIx64, image->name, address);
	}
	return NULL;
}
