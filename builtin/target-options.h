#pragma once

#include "builtin/command.h"
#include "util/record/target.h"

/* -p, -t, -u, -G, -a and -C: a group for a struct target_options. */
extern const struct option_spec target_options[];

/* -e and what qualifies it: a group for a struct evlist. */
extern const struct option_spec event_options[];
option_parser option__all_user, option__all_kernel;
