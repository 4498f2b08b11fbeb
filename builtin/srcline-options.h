/* The options of every command that shows source lines or inlined functions. */
#pragma once

#include "builtin/command.h"
#include "util/dwarf/srcline.h"

/* A group whose field is a struct srcline_config. */
extern const struct option_spec srcline_options[];
