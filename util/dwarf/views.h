/*
 * Statements that need no instruction share an address with the next one that does:
 *
 *	state = 2;	view 0, where state is still 1
 *	send(b);	view 1, where it is 2
 *
 * gcc numbers the rows of the line table at one address, and calls them views. Beside each list of
 * locations, it says at which views the entries start and end. libdw does not read that.
 */
#pragma once

#include <elfutils/libdw.h>

#include "util/base/compiler.h"

/* The view at which a function, or an inlined instance of one, is entered. */
uint32_t die__entry_view(Dwarf_Die *function);

/* As dwarf_getlocation_addr() for @variable's @location, but at @view if its list tells of views.
 */
bool variable__expression_at_view(Dwarf_Die *variable, Dwarf_Attribute *location, uint64_t address,
				  uint32_t view, Dwarf_Op **ops, size_t *count);
