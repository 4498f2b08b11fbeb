/*
 * What differs between the kinds of dso. Each has a row in kinds.c that says how its code is
 * placed, named, annotated and unwound. The layers above read the row, and never test the kind.
 */
#pragma once

#include "util/symbol/dso.h"

/* How the caller of a frame is found. */
enum dso_frames {
	DSO_FRAMES_UNKNOWN,
	DSO_FRAMES_CFI, /* from its binary, if that is found */
	DSO_FRAMES_POINTER,
	DSO_FRAMES_NONE, /* nothing returns here */
};

/* Adds to @identity, which starts as the bare name of @symbol. */
typedef void dso_identifier(struct dso *dso, const struct symbol *symbol,
			    struct function_identity *identity);

/* Outside util/symbol, the functions are reached through dso.h. Any of them may be NULL. */
struct dso_traits {
	/* Placing. Without these two, an offset is an address less the map's bias. */
	uint64_t (*place)(struct dso *dso, uint64_t address, uint64_t time);
	uint64_t (*address)(struct dso *dso, uint64_t offset);
	uint64_t tag_bits; /* of an address: they tell its reuses apart, and are never shown */

	/* Naming. */
	void (*load)(struct dso *dso); /* sets the symbols, and the trouble if there is any */
	const struct symbol *(*find)(struct dso *dso,
				     uint64_t address); /* else they are searched */
	/* Lines and inlines that the dso knows without DWARF; as dso__source(). */
	void (*source)(struct dso *dso, uint64_t address, struct source_frames *frames);
	dso_identifier *identify;
	const struct symbol *(*twins)(struct dso *dso, const struct symbol *symbol, size_t *count);
	bool has_files; /* a binary and debug files are sought */
	bool in_kernel;
	/*
	 * A running process makes its code. So it grows while it is recorded, and a function is
	 * known by its name: its address means nothing in another process, or a moment later.
	 */
	bool generated;
	const char *without_lines; /* how to get source lines */

	/* Annotating. */
	const uint8_t *(*code)(struct dso *dso, uint64_t address, size_t *size);
	bool unrelocated; /* its binary is an object file, which is linked as it is loaded */
	bool is_source; /* it has lines in place of instructions */
	const char *without_code; /* how to get the code, unless the dso's trouble says */

	enum dso_frames frames;
};

const struct dso_traits *dso__traits(const struct dso *dso);

/* Whether it can hold code at all. */
static inline bool dso__is_code(const struct dso *dso)
{
	return dso__traits(dso)->frames != DSO_FRAMES_NONE;
}

/* @address as the user knows it. */
static inline uint64_t dso__shown_address(const struct dso *dso, uint64_t address)
{
	return address & ~dso__traits(dso)->tag_bits;
}
