#pragma once

#include "builtin/command.h"

/* What samples hold of branches and memory accesses. The fields lie in a struct sampling. */
extern const struct option_spec hardware_options[];
