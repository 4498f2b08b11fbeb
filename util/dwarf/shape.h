/* Reducing a type to what the calling convention looks at. */
#pragma once

#include "arch/convention.h"
#include "util/dwarf/type.h"

struct shape shape__of(const struct type *type);
struct shape shape__of_scalar(enum scalar_kind kind, uint32_t size);

bool type__is_long_double(const struct type *type);
