/* Instructions from an objdump, GNU's or LLVM's. */
#include <errno.h>
#include <gelf.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "util/annotate/disassemble.h"
#include "util/base/file.h"
#include "util/base/subprocess.h"
#include "util/symbol/kinds.h"

enum { LARGEST_OUTPUT = 256 << 20, MNEMONIC_WIDTH = 6 };

/* An ELF file around code that is in none, or whose addresses are not its file's. */
struct wrapper {
	Elf64_Ehdr header;
	Elf64_Shdr sections[3];
	char names[8];
};

static struct error *wrap_code(const struct machine_code *code, int *fd)
{
	struct wrapper wrapper = {
		.header = {
			.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				     EV_CURRENT },
			.e_type = ET_EXEC,
			.e_machine = code->elf_machine,
			.e_version = EV_CURRENT,
			.e_shoff = offsetof(struct wrapper, sections),
			.e_ehsize = sizeof(Elf64_Ehdr),
			.e_shentsize = sizeof(Elf64_Shdr),
			.e_shnum = ARRAY_SIZE(wrapper.sections),
			.e_shstrndx = 2,
		},
		.sections[1] = { 1, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, code->address,
				 sizeof(wrapper), .sh_size = code->size },
		.sections[2] = { .sh_type = SHT_STRTAB, .sh_offset = offsetof(struct wrapper, names),
				 .sh_size = sizeof(wrapper.names) },
		.names = "\0.text",
	};

	*fd = memfd_create("code", MFD_CLOEXEC);
	if (*fd < 0)
		return error__system(errno, "cannot make a file for objdump");
	TRY(file__write_all(*fd, "a file for objdump", &wrapper, sizeof(wrapper)));
	return file__write_all(*fd, "a file for objdump", code->bytes, code->size);
}

/* A target is the last operand, in hexadecimal. objdump's name for it may follow in brackets. */
static void split_off_target(struct instruction *instruction, enum flow flow)
{
	char *name = strstr(instruction->text, " <") ?: strchr(instruction->text, '\0');
	char *number = name, *end;

	if (flow == FLOW_ONWARD || strchr(instruction->text, '*') || strchr(instruction->text, '['))
		return;
	while (number > instruction->text && !strchr(" ,", number[-1]))
		number--;
	instruction->target = strtoull(number, &end, 16);
	if (end == name && end != number) {
		instruction->flow = flow;
		*number = '\0';
	}
}

/* "  4005d4:\tMNEMONIC\tOPERANDS" */
static void parse_line(const struct arch_disassembly *arch, char *line, struct instructions *out)
{
	char *rest;
	struct instruction instruction = { .address = strtoull(line, &rest, 16) };

	if (rest == line || *rest != ':' || !strchr(rest, '\t') ||
	    (out->len && instruction.address <= vec__last(out)->address))
		return;
	for (char *tab = rest; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	rest += strspn(rest, ": ");

	const char *mnemonic = strsep(&rest, " ");

	if (rest)
		snprintf(instruction.text, sizeof(instruction.text), "%-*s %s", MNEMONIC_WIDTH,
			 mnemonic, rest + strspn(rest, " "));
	else
		snprintf(instruction.text, sizeof(instruction.text), "%s", mnemonic);
	if (arch)
		split_off_target(&instruction, arch->flow_of(mnemonic));
	vec__push(out, instruction);
}

void objdump__parse(const struct arch_disassembly *arch, char *output, struct instructions *out)
{
	for (char *line; (line = strsep(&output, "\n"));)
		parse_line(arch, line, out);
}

static struct error *run(const struct objdump_choice *choice, bool intel_syntax,
			 const struct machine_code *code, const char *path,
			 struct instructions *out)
{
	AUTO_FREE char *start = mem__printf("--start-address=%#" PRIx64, code->address);
	AUTO_FREE char *stop = mem__printf("--stop-address=%#" PRIx64, code->address + code->size);
	const char *always[] = { choice->program, "-d", "-z", "--no-show-raw-insn", start, stop };
	AUTO_VEC struct string_vec argv = { 0 };
	SCOPED(strbuf) struct strbuf output = { 0 };

	vec__append(&argv, always, ARRAY_SIZE(always));
	if (choice->option)
		vec__push(&argv, choice->option);
	if (intel_syntax && code->arch && code->arch->has_intel_syntax)
		vec__push(&argv, "-Mintel");
	vec__push(&argv, path);
	vec__push(&argv, NULL);
	TRY(subprocess__capture(argv.items, LARGEST_OUTPUT, &output));

	AUTO_FREE char *text = strbuf__take(&output);

	objdump__parse(code->arch, text, out);
	return out->len ? NULL : error__new("%s printed no instructions", choice->program);
}

static struct error *run_first_that_works(const struct annotate_config *config,
					  const struct machine_code *code, const char *path,
					  struct instructions *out)
{
	static const struct objdump_choice usual[] = { { "objdump", NULL },
						       { "llvm-objdump", NULL } };
	AUTO_VEC VEC(struct objdump_choice) choices = { 0 };
	AUTO(error) struct error *first = NULL;

	if (config->objdump)
		return run(&(struct objdump_choice){ config->objdump, NULL }, config->intel_syntax,
			   code, path, out);
	if (code->arch)
		vec__append(&choices, code->arch->objdumps, ARRAY_SIZE(code->arch->objdumps));
	vec__append(&choices, usual, ARRAY_SIZE(usual));
	vec__for_each(choice, &choices) {
		if (!choice->program)
			continue;

		struct error *error = run(choice, config->intel_syntax, code, path, out);

		if (!error)
			return NULL;
		first = error__first(first, error);
	}
	return error__advise(TAKE(first), "install llvm, or give --objdump a program that knows "
					  "this architecture");
}

struct error *objdump__disassemble(const struct annotate_config *config,
				   const struct machine_code *code, struct instructions *out)
{
	const struct elf_file *binary = dso__binary(code->dso);
	AUTO_CLOSE int fd = -1;

	if (binary && binary->path && binary->path[0] != '-' &&
	    !dso__traits(code->dso)->unrelocated)
		return run_first_that_works(config, code, binary->path, out);
	TRY(wrap_code(code, &fd));

	AUTO_FREE char *path = mem__printf("/proc/%d/fd/%d", getpid(), fd);

	return run_first_that_works(config, code, path, out);
}
