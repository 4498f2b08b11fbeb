/* The rules that have been needed so far, by dso and exact offset. */
#pragma once

#include "util/base/intern.h"
#include "util/unwind/rule.h"

struct dso_rules {
	struct cfi cfi; /* its dso is NULL until the first rule is wanted */
	struct u64_map by_offset;
};

/* Start with `{ .arch = ... }`. */
struct rules {
	const struct arch *arch;
	VEC(struct dso_rules) by_dso;
	struct intern_table distinct; /* few, so they stay in the CPU's cache */
};

/* Valid until the next call. */
struct dso_rules *rules__of(struct rules *rules, struct dso *dso);

/* Valid as long as @rules. */
const struct rule *rules__find(struct rules *rules, struct dso *dso, uint64_t offset);

void rules__deinit(struct rules *rules);
