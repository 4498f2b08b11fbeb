/* Whether a function is called as its architecture's usual convention would have it. */
#pragma once

#include "arch/convention.h"
#include "util/dwarf/location.h"
#include "util/dwarf/type.h"

/*
 * Whether the function at @entry takes its arguments by another convention, such as ms_abi. clang
 * says so; with gcc, it shows only in where the parameters are.
 */
bool code_point__has_other_convention(const struct code_point *entry,
				      const struct arch_convention *convention);

/* The type that @parameter arrives as. Without a prototype, callers pass a float as a double. */
struct type parameter__passed_type(Dwarf_Die *parameter, Dwarf_Die *function);
