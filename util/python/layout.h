/* The layout of each version of CPython. The heap agent has this too, so it needs no library. */
#pragma once

#include <stddef.h>

#include "util/python/protocol.h"

/* What a binary exports, as far as it tells the version. */
struct python_exports {
	const void *version; /* Py_Version, which 3.11 brought; or NULL */
	bool is_3_10_or_later, is_3_9_or_later; /* it has PyIter_Send; it has PyCMethod_New */
	const void *runtime; /* the start of _PyRuntime */
	size_t runtime_size;
};

/* Fills in all of @process but its addresses. Returns NULL, or why that cannot be done. */
const char *python_process__find_layout(struct python_process *process,
					const struct python_exports *exports);
