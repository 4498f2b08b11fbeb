/* Names for the addresses of global variables. */
#pragma once

#include "util/symbol/maps.h"

struct global_variable {
	/* Demangled, and lives as long as the index; NULL if no symbol covers it. */
	const char *name;
	uint64_t offset; /* of the address, from its start */
	struct dso *dso;
};

/* The variables of each binary that has been asked about. A zeroed one is empty. */
struct variable_index {
	struct u64_map numbers; /* by dso id */
	VEC(struct variable_table) tables;
};

/* @address is @dso's own. */
struct global_variable variable_index__in_dso(struct variable_index *index, struct dso *dso,
					      uint64_t address);

/* Fails unless @address is within a binary that a process with @maps has loaded. */
bool variable_index__find(struct variable_index *index, const struct maps *maps, uint64_t address,
			  struct global_variable *found);

void variable_index__deinit(struct variable_index *index);
