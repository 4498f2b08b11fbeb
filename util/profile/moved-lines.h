/*
 * Some namesakes, such as anonymous functions, differ only in their lines, and an edit above them
 * changes those. The functions around them that have names of their own show how far they moved.
 */
#pragma once

#include "util/profile/naming.h"

/* Gives the lasting names in @profile the lines that their functions had in @baseline. */
void profile__undo_moves(struct profile *profile, struct profile *baseline);
