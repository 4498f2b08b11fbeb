/*
 * A hash table by address, which any thread may read while the holder of the lock changes it.
 * Entries are never freed, and one that is removed still leads on to the rest of its chain.
 */
#pragma once

#include "util/calls/agent/system.h"

enum { TABLE_BITS = 16 };

struct table_entry {
	uintptr_t address;
	struct table_entry *_Atomic next;
};

struct table {
	struct table_entry *_Atomic chains[1 << TABLE_BITS];
};

/* Code that is close together uses chains that are, so a small program touches few pages. */
static inline struct table_entry *_Atomic *table__chain(struct table *table, uintptr_t address)
{
	return &table->chains[(address >> 3 ^ address >> (3 + TABLE_BITS)) % (1 << TABLE_BITS)];
}

static inline void *table__find(struct table *table, uintptr_t address)
{
	struct table_entry *entry = *table__chain(table, address);

	while (entry && entry->address != address)
		entry = entry->next;
	return entry;
}

static inline void table__add(struct table *table, struct table_entry *entry)
{
	struct table_entry *_Atomic *chain = table__chain(table, entry->address);

	entry->next = *chain;
	*chain = entry;
}

static inline void table__remove(struct table *table, struct table_entry *entry)
{
	struct table_entry *_Atomic *link = table__chain(table, entry->address);

	while (*link && *link != entry)
		link = &(*link)->next;
	if (*link)
		*link = entry->next;
}
