/*
 * A hash table by address, which any thread may read while the holder of the lock changes it.
 * Entries are never freed, and one that is removed still leads on to the rest of its chain.
 */
#pragma once

#include "util/calls/agent/system.h"

enum { TABLE_BITS = 16 };

struct address_entry {
	uintptr_t address;
	struct address_entry *_Atomic next;
};

struct address_table {
	struct address_entry *_Atomic chains[1 << TABLE_BITS];
};

/* Code that is close together uses chains that are, so a small program touches few pages. */
static inline struct address_entry *_Atomic *address_table__chain(struct address_table *table,
								  uintptr_t address)
{
	return &table->chains[(address >> 3 ^ address >> (3 + TABLE_BITS)) % (1 << TABLE_BITS)];
}

static inline void *address_table__find(struct address_table *table, uintptr_t address)
{
	struct address_entry *entry = *address_table__chain(table, address);

	while (likely(entry) && unlikely(entry->address != address))
		entry = entry->next;
	return entry;
}

static inline void address_table__add(struct address_table *table, struct address_entry *entry)
{
	struct address_entry *_Atomic *chain = address_table__chain(table, entry->address);

	entry->next = *chain;
	*chain = entry;
}

static inline void address_table__remove(struct address_table *table, struct address_entry *entry)
{
	struct address_entry *_Atomic *link = address_table__chain(table, entry->address);

	while (*link && *link != entry)
		link = &(*link)->next;
	if (*link)
		*link = entry->next;
}
