/* One link of the srcline chain. */
#pragma once

#include "util/dwarf/frame-store.h"

struct query_list VEC_MEMBERS(struct srcline_query *);

/* The addresses of one dso, on their way down the chain. */
struct srcline_batch {
	const struct srcline_config *config;
	struct frame_store *store;
	struct dso *dso;
	int detail;
	/* A resolver leaves here the queries that a later one might answer better. */
	struct query_list pending;
	struct error *reason; /* why it left them; shown only if none does */
};

struct resolver {
	const char *name;
	unsigned int most_sessions; /* how many dsos it may have open at once */
	unsigned int most_failures; /* after so many it is dropped from the chain; 0 for no limit */
	/*
	 * @session is what the resolver keeps about the dso between batches, and starts as NULL.
	 * An error becomes a warning; if it also leaves no session, the dso is not offered again.
	 */
	struct error *(*resolve)(void **session, struct srcline_batch *batch);
	void (*close)(void *session);
};

extern const struct resolver libdw_resolver, addr2line_resolver;

/* The path of the .dwp package that goes with @dso, for the caller to free; or NULL. */
char *resolver__find_dwp(struct dso *dso);
