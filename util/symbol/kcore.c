#include "util/symbol/kcore.h"

#include <gelf.h>

#include "util/base/file.h"

enum { MOST_BYTES = 1 << 20 };

/* The file is as large as the kernel's address space, and cannot be mapped. */
const uint8_t *kcore__read(const char *path, uint64_t address, size_t *size, struct arena *arena)
{
	AUTO_CLOSE int fd = -1;
	uint8_t *bytes = NULL;
	GElf_Phdr segment;

	if (!succeeded(file__open_regular(path, &fd, NULL)))
		return NULL;
	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);

	for (int i = 0; !bytes && gelf_getphdr(elf, i, &segment); i++) {
		uint64_t within = address - segment.p_vaddr;

		if (segment.p_type != PT_LOAD || within >= segment.p_filesz)
			continue;
		*size = MIN(MIN(*size, MOST_BYTES), segment.p_filesz - within);
		bytes = arena__alloc(arena, *size);
		if (pread(fd, bytes, *size, segment.p_offset + within) != (ssize_t)*size)
			bytes = NULL;
	}
	elf_end(elf);
	return bytes;
}
