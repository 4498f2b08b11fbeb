#include "arch/arch.h"

#include <elf.h>
#include <string.h>
#include <sys/utsname.h>

extern const struct arch_registers x86_64_registers, i386_registers, arm64_registers;
extern const struct arch_plt x86_64_plt, i386_plt, arm64_plt;
extern const struct arch_convention x86_64_convention;
extern const struct arch_disassembly x86_64_disassembly, i386_disassembly, arm64_disassembly;

static const struct arch architectures[] = {
	{ "x86_64", EM_X86_64, 8, &x86_64_registers, &x86_64_plt, &x86_64_convention,
	  &x86_64_disassembly, .probe_slot_size = 128, .goroutine_register = 14 },
	{ "i686", EM_386, 4, &i386_registers, &i386_plt, NULL, &i386_disassembly,
	  .probe_slot_size = 128 },
	{ "aarch64", EM_AARCH64, 8, &arm64_registers, &arm64_plt, NULL, &arm64_disassembly,
	  .goroutine_register = 28 },
};

const struct arch *arch__by_elf_machine(uint16_t elf_machine)
{
	array__for_each(arch, architectures)
		if (arch->elf_machine == elf_machine)
			return arch;
	return NULL;
}

const struct arch *arch__by_name(const char *name)
{
	array__for_each(arch, architectures)
		if (!strcmp(arch->name, name))
			return arch;
	return NULL;
}

const struct arch *arch__host(void)
{
	static const struct arch *_Atomic known; /* some stages ask at every sample */
	struct utsname host;

	if (!known && !uname(&host))
		known = arch__by_name(host.machine);
	return known;
}
