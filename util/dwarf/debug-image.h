/*
 * The debug sections of one ELF file, ready for libdw. Left to itself, libdw inflates every section
 * with zlib, one after another, and drops those in zstd. An image inflates only the wanted ones, in
 * parallel, and any number of threads can each have a Dwarf over it.
 *
 * It is an ELF file in memory, so libdw reads it as it reads any other:
 *
 *	| a private mapping of the file | inflated sections | a section table of our own |
 *
 * A section that is not compressed stays where it is, and
 * only the pages that we correct are copied.
 */
#pragma once

#include <elfutils/libdw.h>

#include "util/dwarf/line-rows.h"
#include "util/symbol/dso.h"

struct debug_image;

/* @parts is a set of debuginfo_parts. */
struct error *debug_image__new(const struct elf_file *file, int parts, struct debug_image **image);
void debug_image__free(struct debug_image *image);
DEFINE_AUTO(debug_image);

/* Whether its DIEs refer to a file that dwz made. */
bool debug_image__needs_alt(const struct debug_image *image);

/* Fills zeroed @rows from the line table at @offset. The image needs DEBUGINFO_FILES. */
void debug_image__read_lines(const struct debug_image *image, uint64_t offset,
			     struct line_rows *rows);

struct error *debug_image__begin(const struct debug_image *image, Dwarf **dwarf);

/* Ends a Dwarf from debug_image__begin(), or NULL. */
void debug_image__end(Dwarf *dwarf);
