/* Tells the agent what to do about a function, and describes that function in the recording. */
#pragma once

#include "arch/convention.h"
#include "util/calls/image.h"
#include "util/calls/writer.h"

struct planner {
	const struct arch_convention *convention;
	struct call_filter *filter;
	struct call_writer *writer;
	struct feedback *feedback;
	/* Every process asks for itself, and again if a library is loaded elsewhere. */
	struct intern_table questions;
	VEC(struct call_plan) plans;
};

/* Answers ASK_PLAN. The result lasts until the next call. */
const struct call_plan *planner__plan(struct planner *planner, struct traced_image *image,
				      const struct question *question);

void planner__deinit(struct planner *planner);
