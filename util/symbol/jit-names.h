/* What JITs call their code. A function has a name there for each tier that compiled it. */
#pragma once

#include "util/symbol/dso.h"

bool jit_name__is_v8(const char *name);

/* Fills in @identity for @name, a symbol of a JIT. New strings go in @arena. */
void jit_name__identify(const char *name, struct arena *arena, struct function_identity *identity);
