/*
 * Gives equal byte strings one handle and one copy. Handles count from 0 in order of first sight,
 * and copies never move. A zeroed table is empty.
 */
#pragma once

#include "util/base/arena.h"
#include "util/base/hash.h"

struct interned {
	const void *bytes; /* 8-byte aligned, and followed by a zero byte */
	size_t size;
};

struct intern_table {
	VEC(struct interned) items;
	struct hash_index index;
	struct arena arena;
};

uint32_t intern_table__add(struct intern_table *table, const void *bytes, size_t size);

/* Returns NO_HANDLE for bytes that were never added. */
uint32_t intern_table__find(const struct intern_table *table, const void *bytes, size_t size);

void intern_table__deinit(struct intern_table *table);

static inline uint32_t intern_table__add_string(struct intern_table *table, const char *text)
{
	return intern_table__add(table, text, strlen(text));
}

static inline const char *intern_table__string(const struct intern_table *table, uint32_t handle)
{
	return table->items.items[handle].bytes;
}

/* The table's own copy of @text; equal strings give equal pointers. */
static inline const char *intern_table__keep(struct intern_table *table, const char *text)
{
	return intern_table__string(table, intern_table__add_string(table, text));
}
