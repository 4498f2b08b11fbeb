/* The identity that a linker gives a binary. */
#pragma once

#include <string.h>

#include "util/base/compiler.h"

enum { BUILD_ID_MAX_SIZE = 20, BUILD_ID_MAX_UNCUT_SIZE = 64 };

struct build_id {
	uint8_t size; /* 0 if there is none */
	uint8_t bytes[BUILD_ID_MAX_SIZE]; /* zero past @size */
};

struct build_id_text {
	char hex[2 * BUILD_ID_MAX_UNCUT_SIZE + 1];
};

/* Longer ids are cut, as perf.data cuts them. */
struct build_id build_id__from(const void *bytes, size_t size);
struct build_id_text build_id__text(const struct build_id *id);
bool build_id__parse(const char *hex, struct build_id *id);

/* Debug packages and servers go by the whole id. */
struct build_id_text build_id__uncut_text(const uint8_t *bytes, size_t size);

/* Old recordings pad short ids with zeros and give no size, so sizes are not compared. */
static inline bool build_id__equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}
