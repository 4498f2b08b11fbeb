/* The events that this machine offers. */
#pragma once

#include "util/base/arena.h"
#include "util/base/error.h"
#include "util/base/vec.h"

struct catalog_entry {
	const char *name;
	const char *alias; /* or NULL */
	const struct event_kind *kind;
};

/* A zeroed catalog is empty. */
struct catalog {
	VEC(struct catalog_entry) entries;
	struct arena names;
};

struct event_kind {
	const char *name, *short_name; /* as `list` takes them */
	const char *label;
	/* Appends the events of this kind, sorted by name. */
	struct error *(*add)(struct catalog *catalog, const struct event_kind *kind);
	uint32_t type; /* of a generic event's attr */
};

/* Ends with a row whose name is NULL. */
extern const struct event_kind event_kinds[];

void catalog__deinit(struct catalog *catalog);
