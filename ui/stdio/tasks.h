/* A recording's tasks as a tree, each under the one that started it. */
#pragma once

#include "util/data/reader.h"

/* @with_maps lists under each process what it had mapped since its last exec. */
struct error *tasks__print(struct reader *reader, bool with_maps);
