/*
 * Values on their way into and out of a function.
 *
 * Unoptimised code describes a parameter only by the stack slot that its prologue will fill. A
 * probe of the function's entry must then wait for that, or take the value as it was passed.
 */
#pragma once

#include "util/probe/site.h"

/*
 * Moves a site at a function's entry past the prologue, if that is where @variable gets its value,
 * and if that place too is reached once for each call.
 */
void probe_site__wait_for(struct probe_site *site, struct image *image, struct variable *variable);

/* As location__of(), but at a function's entry a parameter is where the caller left it. */
struct location probe_site__locate(const struct probe_site *site, struct image *image,
				   Dwarf_Die *variable, uint64_t offset, uint64_t size);

/* False if the optimiser may have dropped the function's result, and no caller is seen to use it.
 */
bool probe_site__has_result(const struct probe_site *site, struct image *image);
