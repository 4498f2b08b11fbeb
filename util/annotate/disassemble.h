/* A stretch of a dso's code as instructions: decoded in process where we can, else by objdump. */
#pragma once

#include "arch/disassembly.h"
#include "util/annotate/config.h"
#include "util/symbol/dso.h"

struct instructions VEC_MEMBERS(struct instruction);

/* Appends those that start in [@start, @end). Bytes that are no instruction read "(bad)". */
struct error *disassemble(const struct annotate_config *config, struct dso *dso, uint64_t start,
			  uint64_t end, struct instructions *out);

/* The parts of disassemble(). */
struct machine_code {
	struct dso *dso;
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
	uint16_t elf_machine;
	const struct arch_disassembly *arch; /* NULL if we do not know the architecture */
};

struct error *objdump__disassemble(const struct annotate_config *config,
				   const struct machine_code *code, struct instructions *out);

/* Appends the instructions in objdump's output, which it changes. */
void objdump__parse(const struct arch_disassembly *arch, char *output, struct instructions *out);
