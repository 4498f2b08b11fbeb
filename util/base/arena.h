/* Memory for many small objects that die together and never move. A zeroed arena is empty. */
#pragma once

#include "util/base/cleanup.h"

struct arena {
	struct arena_block *blocks;
	char *next;
	size_t room;
};

/* Zeroed, and aligned for any scalar up to 8 bytes. */
void *arena__alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena__dup(struct arena *arena, const void *bytes, size_t size);
char *arena__strdup(struct arena *arena, const char *text);
char *arena__strndup(struct arena *arena, const char *text, size_t length);
char *arena__printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
void arena__deinit(struct arena *arena);

#define ARENA_NEW(arena, type) ((type *)arena__alloc(arena, sizeof(type)))
