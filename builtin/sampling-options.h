#pragma once

#include "builtin/command.h"
#include "util/record/sampling.h"

/* -e, --filter, -F, -c, -g, --call-graph and -m: a group for a struct sampling. */
extern const struct option_spec sampling_options[];

/* For a size in bytes, as -m takes it. */
option_parser option__ring_size;
