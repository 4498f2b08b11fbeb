/*
 * The debug sections of one ELF file, ready for libdw. Left to itself, libdw inflates every section
 * with zlib, one after another, and drops those in zstd. An image inflates only the wanted ones, in
 * parallel, and any number of threads can each have a Dwarf over it.
 */
#pragma once

#include <elfutils/libdw.h>

#include "util/symbol/dso.h"

struct debug_image;

/* @parts is a set of debuginfo_parts. The image points into @file's mapping. */
struct error *debug_image__new(const struct elf_file *file, int parts, struct debug_image **image);
void debug_image__free(struct debug_image *image);
DEFINE_AUTO(debug_image);

/* Whether its DIEs refer to a file that dwz made. */
bool debug_image__needs_alt(const struct debug_image *image);

/* libdw looks for .dwo files beside @neighbour, an existing path. */
struct error *debug_image__begin(const struct debug_image *image, const char *neighbour,
				 Dwarf **dwarf);

/* Ends a Dwarf from debug_image__begin(), or NULL. */
void debug_image__end(Dwarf *dwarf);
