/* Finds the copies of a function's code: the one that is called, and those that were inlined. */
#pragma once

#include "util/probe/image.h"

/* Bounds each walk down the scopes, which corrupt debug info can nest without end. */
enum { DEEPEST_SCOPE = 256 };

struct instance {
	const char *name;
	uint64_t entry;
	/* From the outermost function in to this one. Empty if only a symbol tells of it. */
	struct die_vec scopes;
	const struct image_symbol *symbol; /* NULL if it is inlined, or has none */
	bool is_fragment; /* a piece that the compiler split off: calls do not enter here */
};

/* Sorted by entry. */
struct instances VEC_MEMBERS(struct instance);

/*
 * @name is as struct name_pattern takes it. @file is where it was declared.
 * One of them may be NULL. Finding none is an error that says why.
 */
struct error *instances__require(struct instances *instances, struct image *image, const char *name,
				 const char *file);
void instances__deinit(struct instances *instances);

/* NULL without debug info. */
static inline Dwarf_Die *instance__die(const struct instance *instance)
{
	return instance->scopes.len ? vec__last(&instance->scopes) : NULL;
}

/* Where calls arrive. Only padding lies between this and the entry. */
static inline uint64_t instance__start(const struct instance *instance)
{
	return instance->symbol ? instance->symbol->start : instance->entry;
}

static inline bool instance__is_inlined(const struct instance *instance)
{
	return instance->scopes.len > 1;
}

/* The whole path of the file that declared @function, for the caller to free; or NULL. */
char *function__source_path(Dwarf_Die *function);
