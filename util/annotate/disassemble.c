#include "util/annotate/disassemble.h"

#include "util/symbol/kinds.h"

enum { LARGEST_FUNCTION = 4 << 20 };

static struct error *explain_missing_code(struct dso *dso)
{
	const char *why;
	enum dso_trouble trouble = dso__trouble(dso, &why);

	if (dso__traits(dso)->without_code)
		why = dso__traits(dso)->without_code;
	else if (trouble != DSO_MISSING && trouble != DSO_MISMATCHED)
		why = "the binary that ran was not found; 'profiler buildid-list -v' shows where it "
		      "was sought";
	return error__new("the code of %s cannot be read: %s", dso__name(dso), why);
}

static void decode_all(const struct annotate_config *config, const struct machine_code *code,
		       uint64_t end, struct instructions *out)
{
	for (size_t at = 0; at < code->size && code->address + at < end;) {
		struct instruction *instruction = vec__extend(out, 1);

		instruction->address = code->address + at;

		size_t size = code->arch->decode(code->bytes + at, code->size - at,
						 config->intel_syntax, instruction);

		if (!size)
			snprintf(instruction->text, sizeof(instruction->text), "(bad)");
		at += MAX(size, 1);
	}
}

struct error *disassemble(const struct annotate_config *config, struct dso *dso, uint64_t start,
			  uint64_t end, struct instructions *out)
{
	const struct elf_file *file = dso__binary(dso);

	if (end - start > LARGEST_FUNCTION)
		return error__new("it is larger than the limit of %d MB", LARGEST_FUNCTION >> 20);
	if (file && elf_file__was_overwritten(file))
		return error__new("%s was overwritten after it was opened", file->path);

	/* Where there is no symbol, @end may fall inside an instruction. */
	struct machine_code code = { dso, .size = end - start + LONGEST_INSTRUCTION,
				     .address = start };

	code.bytes = dso__code(dso, start, &code.size);
	if (!code.bytes)
		return explain_missing_code(dso);

	const struct arch *host = arch__host();

	code.elf_machine = dso__elf_machine(dso) ?: host ? host->elf_machine : EM_NONE;

	const struct arch *arch = arch__by_elf_machine(code.elf_machine);

	code.arch = arch ? arch->disassembly : NULL;
	if (code.arch && code.arch->decode && !config->objdump) {
		decode_all(config, &code, end, out);
		return NULL;
	}
	TRY(objdump__disassemble(config, &code, out));
	while (out->len && vec__last(out)->address >= end)
		out->len--;
	return NULL;
}
