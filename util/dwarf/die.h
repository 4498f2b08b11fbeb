/*
 * What a DIE says about itself. Names and declarations are followed through abstract origins and
 * specifications. Strings live as long as the debuginfo; NULL and 0 stand for "unknown".
 */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "util/base/strbuf.h"

struct die_vec VEC_MEMBERS(Dwarf_Die);

/* @child is a pointer to each child of @parent in turn; copy the DIE to keep it. */
#define die__for_each_child(child, parent)                                                    \
	for (Dwarf_Die child##_die_, *child = die__first_child(parent, &child##_die_); child; \
	     child = die__next_sibling(child))

static inline Dwarf_Die *die__first_child(Dwarf_Die *parent, Dwarf_Die *child)
{
	return dwarf_child(parent, child) ? NULL : child;
}

static inline Dwarf_Die *die__next_sibling(Dwarf_Die *die)
{
	return dwarf_siblingof(die, die) ? NULL : die;
}

const char *die__name(Dwarf_Die *die);

/* The mangled name, or the plain one where there is none, as in C. */
const char *die__linkage_name(Dwarf_Die *die);

/* The compiler of @die's unit, often with its flags; "" if unknown. */
const char *die__producer(Dwarf_Die *die);

/* The .dwo file that a skeleton unit names. */
const char *die__dwo_name(Dwarf_Die *skeleton);

/* Where @die was declared. Files need DEBUGINFO_LINES, and may be relative to their unit. */
const char *die__decl_file(Dwarf_Die *die);
uint32_t die__decl_line(Dwarf_Die *die);

/* The DIE that stands where @die was first declared, within its namespace or class. */
Dwarf_Die die__declaration(Dwarf_Die *die);

/* Appends the name of @die after those of the namespaces and classes around it: "ns::K::get". */
void die__qualified_name(Dwarf_Die *die, struct strbuf *name);

/* Whether @die is a function or an inlined instance of one. */
bool die__is_function(Dwarf_Die *die);

/* Where the code of a function or an inlined instance is entered. False if it has none. */
bool die__entry(Dwarf_Die *die, uint64_t *address);

/* Whether @function describes each of its tail calls. clang says so only if it optimised it. */
bool die__lists_calls(Dwarf_Die *function);

/* Where an inlined instance was called from. */
const char *die__call_file(Dwarf_Die *die);
uint32_t die__call_line(Dwarf_Die *die);

/*
 * @file, a name from the line table of @die's unit, under the directory of the compilation. The
 * result is @file itself, or replaces what @scratch held.
 */
const char *die__full_path(Dwarf_Die *die, const char *file, struct strbuf *scratch);
