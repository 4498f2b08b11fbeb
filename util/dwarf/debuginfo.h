/*
 * A dso's DWARF, with dwz's alt file and .dwo files, and an index of its units and functions.
 * Addresses are as dso__address() gives them. A debuginfo holds no descriptor, must not outlive its
 * dso, and is for one thread at a time.
 */
#pragma once

#include "util/base/hash.h"
#include "util/dwarf/die.h"
#include "util/symbol/dso.h"

/* DIEs and their address ranges are always there. The rest is inflated only if it is wanted. */
enum debuginfo_parts {
	DEBUGINFO_LINES = 1 << 0, /* line tables, and so the names of files */
	DEBUGINFO_LOCATIONS = 1 << 1, /* location lists and type units */
	DEBUGINFO_ALL = DEBUGINFO_LINES | DEBUGINFO_LOCATIONS,
	DEBUGINFO_ONLY_FRAMES = 1 << 2, /* .debug_frame and no DIEs; for a debug_image */
	DEBUGINFO_FILES = 1 << 3, /* in place of DEBUGINFO_LINES: libdw sees files, but no rows */
};

struct debuginfo;

/* The error's code is ENODATA if @dso has no DWARF at all. */
struct error *debuginfo__open(struct dso *dso, int parts, struct debuginfo **debuginfo);

/* Over DWARF that the caller opens and ends, such as a relocated module's. Not for sharing. */
struct debuginfo *debuginfo__borrow(Dwarf *dwarf);

/* Another handle on the same sections and index, for another thread. Free it before @original. */
struct error *debuginfo__share(const struct debuginfo *original, struct debuginfo **debuginfo);

void debuginfo__free(struct debuginfo *debuginfo);
DEFINE_AUTO(debuginfo);

/* Whether damage cut the list of units short. */
bool debuginfo__is_damaged(const struct debuginfo *debuginfo);

/* Whether names and types are missing because dwz's file was not found. */
bool debuginfo__lacks_alt(const struct debuginfo *debuginfo);

struct debug_unit {
	Dwarf_Die die; /* the root of its DIEs: the split unit, where there is one */
	Dwarf_Die skeleton; /* has the line table; the same as @die unless the unit is split */
	bool incomplete; /* its .dwo was not found, so @die is the childless skeleton */
};

/* Compile units and dwz's partial units (not the alt file's), numbered from 0. */
uint32_t debuginfo__unit_count(const struct debuginfo *debuginfo);
struct debug_unit debuginfo__unit(struct debuginfo *debuginfo, uint32_t number);

/* The number of the unit whose code holds @address, or NO_HANDLE. */
uint32_t debuginfo__unit_at(const struct debuginfo *debuginfo, uint64_t address);

/*
 * With DEBUGINFO_FILES, sets the @file, as libdw names it, and the @line of @address in the unit of
 * this @number; or leaves them, if it has none. Returns false if the line table is damaged.
 */
bool debuginfo__line_at(struct debuginfo *debuginfo, uint32_t number, uint64_t address,
			const char **file, uint32_t *line);

/*
 * Replaces @scopes with the DIEs that hold @address, outermost first: the function, then its
 * lexical blocks and inlined instances. Leaves it empty if no function does. Returns false if
 * damaged DIEs may have hidden some.
 */
bool debuginfo__scopes_at(struct debuginfo *debuginfo, uint64_t address, struct die_vec *scopes);
