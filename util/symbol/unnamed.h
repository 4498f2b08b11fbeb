/*
 * A stripped binary still says where each function starts and ends: .eh_frame has an entry, an FDE,
 * for each.
 */
#pragma once

#include "util/symbol/binary.h"
#include "util/symbol/symtab.h"

/* Adds a symbol with no name for each FDE. @shared may be in use on another thread. */
void unnamed__read(const struct binary *shared, struct symtab *symtab);
