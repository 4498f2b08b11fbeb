/* The samples that a view passes, by frame and by stack. Only this folder includes it. */
#pragma once

#include "util/annotate/annotation.h"

struct hit {
	uint64_t address;
	struct weight weight;
};

struct hits VEC_MEMBERS(struct hit);

struct annotator {
	struct profile *profile;
	const struct annotate_config *config;
	uint32_t event;
	const struct metric *metric;
	VEC(struct weight) self; /* by frame */
	VEC(struct weight) stacks;
};

/* The sampled addresses of @dso in order; and if @with_callers, those only on stacks too. */
struct hits annotator__hits(const struct annotator *annotator, struct dso *dso, bool with_callers);
