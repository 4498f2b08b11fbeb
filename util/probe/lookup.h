/* Finds what a name means at a site, as the compiler would. */
#pragma once

#include "util/probe/site.h"

/*
 * Looks through the site's scopes, then its file, then the globals of all other files. @name may
 * start with namespaces and classes.
 */
struct error *probe_site__find_variable(const struct probe_site *site, struct image *image,
					const char *name, struct variable *variable);

/*
 * Replaces @die, which only declares a type or a variable, with a definition from any unit. Fails
 * if there is none, or several that differ.
 */
bool image__find_definition(struct image *image, Dwarf_Die *die);
