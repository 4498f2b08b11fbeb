/* The options that say where symbols come from, shared by every command that names addresses. */
#pragma once

#include "builtin/command.h"

/* A group over struct symbol_config. */
extern const struct option_spec symbol_options[];
