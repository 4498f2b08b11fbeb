/* What a recording says about itself, as `report --header` and `evlist` show it. */
#pragma once

#include <stdio.h>

#include "util/data/header.h"

/* As lines that start with #. */
void header__write(const struct header *header, FILE *out);
void header__print(const struct header *header);

/* The fields of an attr that are set, as "type: 1, config: 0x9, ...", with no newline. */
void event_attr__print(const struct perf_event_attr *attr);
