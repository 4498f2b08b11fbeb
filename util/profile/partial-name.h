/* The function that the user means by a part of its name. */
#pragma once

#include "util/profile/table.h"

/*
 * Sets @whole to the name of the only function in @view that @typed matches as a pattern, in any
 * event; or of the only one that is @typed within some scope. It is NULL if @typed is a whole name
 * already, or matches nothing. Fails with a list of the candidates if there are several.
 */
struct error *profile__complete_name(struct profile *profile, struct view view, const char *typed,
				     const char **whole);
