/*
 * The code that a JIT describes in perf-PID.map or in a jitdump file.
 *
 * A map knows no times, so its symbols lie at their real addresses. A jitdump says when each
 * function was loaded, and one address may hold several in turn. So each gets a *layer*, which
 * goes in the top bits of its address, and no two functions of a layer overlap.
 */
#pragma once

#include "util/symbol/symtab.h"

/* The bits of a place that are the real address. The others are its layer. */
#define JIT_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

struct jit_line {
	uint64_t offset; /* in its function */
	const char *file;
	uint32_t line;
};

struct jit_function {
	uint64_t start, size, time;
	uint64_t reach; /* the highest end of this function and those before it */
	uint64_t layer;
	const char *name;
	const uint8_t *code;
	uint32_t first_line, line_count;
};

/* A zeroed one is empty. */
struct jit {
	struct symtab symtab;
	struct strbuf map, dump; /* the files' contents */
	VEC(struct jit_function) functions; /* by start */
	VEC(struct jit_line) lines;
	uint16_t elf_machine; /* of the code in the dump */
	bool timed; /* the samples use the dump's clock */
};

/* Parses @jit->map in place. Where lines overlap, the last wins. Bad lines are skipped. */
void jit__parse_map(struct jit *jit);

/* Parses @jit->dump, up to its last whole record. */
struct error *jit__parse_dump(struct jit *jit);

/* @address with the layer of what was there at @time. */
uint64_t jit__place(const struct jit *jit, uint64_t address, uint64_t time);

/* These take what jit__place() returned, and give NULL where the dump says nothing. */
const uint8_t *jit__code(const struct jit *jit, uint64_t place, size_t *size);
const struct jit_line *jit__line(const struct jit *jit, uint64_t place);

void jit__deinit(struct jit *jit);
