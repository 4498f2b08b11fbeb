/* Globs joined by !, & and |, with parentheses, as in "str* & !*cpy". */
#pragma once

#include "util/base/error.h"

struct error *name_filter__check(const char *filter);

/* @filter has passed the check. A NULL one accepts everything. */
bool name_filter__accepts(const char *filter, const char *name);

/* The same for an event, which a glob names as EVENT or as GROUP:EVENT. */
bool name_filter__accepts_event(const char *filter, const char *group, const char *event);
