/* The name of code that may be any of several functions; see util/symbol/aliases.h and jit.h. */
#pragma once

#include "util/profile/naming.h"

typedef const char *demangler(struct dso *dso, const char *mangled);

/* "parse or scan", or NULL if all the twins of @function are called what it is, @own. */
const char *twins__name(struct profile *profile, const struct function *function, const char *own,
			demangler *readable);

/* Whether it has any that go by another name. */
bool twins__exist(struct profile *profile, const struct function *function);
