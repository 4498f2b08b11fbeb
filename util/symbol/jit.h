/*
 * The code that a JIT describes in perf-PID.map or in a jitdump file.
 *
 * One address may hold several functions in turn. So each gets a *layer*, which goes in the top
 * bits of its address, and no two functions of a layer overlap. A jitdump says when each was
 * loaded.
 *
 * A map's symbols lie at their real addresses. Where its lines overlap, the last is the symbol and
 * the others are its twins. Those lines get layers too, for the samples whose time tells them
 * apart.
 */
#pragma once

#include "util/symbol/jit-growth.h"
#include "util/symbol/symtab.h"

/* The bits of a place that are the real address. The others are its layer. */
#define JIT_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

/* The offset of a running JIT's symbol "[replaced code]". */
enum { JIT_REPLACED_CODE = 0 };

struct jit_line {
	uint64_t offset; /* in its function */
	const char *file;
	uint32_t line;
};

struct jit_function {
	uint64_t start, size;
	uint64_t time; /* by which it had been loaded */
	uint64_t earliest; /* the time before which it had not */
	uint64_t reach; /* the highest end of this function and those before it */
	uint64_t layer;
	const char *name;
	const uint8_t *code;
	uint32_t first_line, line_count;
	uint32_t order; /* in its file */
};

/* A zeroed one is empty. */
struct jit {
	struct symtab symtab;
	struct strbuf map, dump; /* the files' contents */
	VEC(struct jit_function) functions; /* by start */
	VEC(struct jit_line) lines;
	struct jit_growths growths; /* of the map */
	size_t late_lines; /* in the map, where those begin that only fill its gaps; or 0 */
	bool from_map; /* @functions are the lines of the map that overlap */
	bool is_running; /* then they are all its lines, as any may come to overlap */
	uint16_t elf_machine; /* of the code in the dump */
	bool timed; /* the samples use the dump's clock */
};

/* Parses @jit->map in place, after any dump. Bad lines are skipped. */
struct error *jit__parse_map(struct jit *jit);

/* Parses @jit->dump, up to its last whole record. */
struct error *jit__parse_dump(struct jit *jit);

/* For the parsers: gives @jit->functions their layers and their symbols. */
struct error *jit__assign_layers(struct jit *jit);

/* The next function that covers @address, going down from @after; NULL starts. */
const struct jit_function *jit__next_covering(const struct jit *jit, uint64_t address,
					      const struct jit_function *after);

#define jit__for_each_covering(each, jit, address)   \
	for (const struct jit_function *each = NULL; \
	     ((each) = jit__next_covering(jit, address, each));)

/* As dso__twins(). */
const struct symbol *jit__twins(struct jit *jit, const struct symbol *symbol, size_t *count);

/* @address with the layer of what was there at @time. */
uint64_t jit__place(const struct jit *jit, uint64_t address, uint64_t time);

/* These take what jit__place() returned, and give NULL where the dump says nothing. */
const struct jit_function *jit__function_at(const struct jit *jit, uint64_t place);
const uint8_t *jit__code(const struct jit *jit, uint64_t place, size_t *size);
const struct jit_line *jit__line(const struct jit *jit, uint64_t place);

void jit__deinit(struct jit *jit);
