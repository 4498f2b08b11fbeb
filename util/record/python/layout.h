/* The layout of each version of CPython. */
#pragma once

#include "util/base/error.h"
#include "util/record/python/protocol.h"

/* Completes @process, whose version is set. @runtime is what its binary has for _PyRuntime. */
struct error *python_process__find_layout(struct python_process *process, const uint8_t *runtime,
					  size_t size);
