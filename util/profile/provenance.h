/* Whose code a function is: the user's own, or that of the system, a toolchain or a runtime. */
#pragma once

#include "util/profile/naming.h"

/* Sets @function's @own and @gives_self. @file is where it was declared, or NULL. */
void provenance__judge(struct profile *profile, struct function *function, const char *file);
