/* The lines after a report that say what it is missing. */
#pragma once

#include "util/profile/profile.h"

/* On standard error; nothing if all is well. @detail is what the view asked of its naming. */
void gaps__print(struct profile *profile, int detail);
