/* How an architecture's code is turned into text. */
#pragma once

#include "arch/effect.h"

enum flow {
	FLOW_ONWARD, /* or to a place that only the run knows */
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_REFERENCE, /* it goes on, but reads or takes an address */
};

enum { INSTRUCTION_TEXT_SIZE = 160, LONGEST_INSTRUCTION = 15 };

struct instruction {
	uint64_t address;
	uint64_t target; /* unless the flow is FLOW_ONWARD */
	enum flow flow;
	char text[INSTRUCTION_TEXT_SIZE]; /* for a jump or a call, up to where its target goes */
};

/* A program that knows the architecture. */
struct objdump_choice {
	const char *program;
	const char *option; /* or NULL */
};

/* Whether every kernel can put a uprobe on an instruction, and then run it as it is meant. */
enum probe_fitness {
	PROBE_FIT,
	PROBE_UNFIT,
	PROBE_UNFIT_UNSEEN, /* and it changes nothing that a probe can read */
};

struct arch_disassembly {
	/*
	 * Decodes the instruction at @out->address, and returns its size; 0 if it is none. Or NULL.
	 */
	size_t (*decode)(const uint8_t *code, size_t size, bool intel_syntax,
			 struct instruction *out);
	/*
	 * What an instruction that objdump calls @mnemonic does with an address as its last
	 * operand.
	 */
	enum flow (*flow_of)(const char *mnemonic);
	/*
	 * Gives at least the flow, the length and the target. Fails unless an instruction starts
	 * @code.
	 */
	bool (*flow)(const uint8_t *code, size_t size, uint64_t address, struct effect *effect);
	enum probe_fitness (*probe_fitness)(const uint8_t *code, size_t size); /* or NULL */
	struct objdump_choice objdumps[2]; /* tried before the usual ones */
	bool has_intel_syntax;
};

extern const struct arch_disassembly x86_64_disassembly, i386_disassembly, arm64_disassembly;
