/* The options of every command that shows disassembly or source text. */
#pragma once

#include "builtin/command.h"
#include "util/annotate/config.h"

/* A group whose field is a struct annotate_config, which needs annotate_config__deinit(). */
extern const struct option_spec annotate_options[];
