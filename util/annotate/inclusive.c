/*
 * What each instruction costs with all that it called. A stack counts once for an instruction, and
 * once for the whole, however often recursion brings it back there.
 */
#include "util/annotate/draft.h"

/* For each frame, one more than the index of the step that it is in; or 0. */
static uint32_t *steps_of_frames(const struct annotation_draft *draft)
{
	const struct profile *profile = draft->profile;
	uint32_t *steps = NEW_ARRAY(uint32_t, profile->frames.len);

	vec__for_each(frame, &profile->frames) {
		if (frame->dso != dso__id(draft->dso))
			continue;

		uint64_t address = dso__address(draft->dso, frame->offset);
		size_t after = vec__upper_bound(&draft->steps, instruction.address, address);

		if (after && address < draft->steps.items[after - 1].end)
			steps[frame - profile->frames.items] = after;
	}
	return steps;
}

void draft__count_calls(struct annotation_draft *draft)
{
	const struct profile *profile = draft->profile;
	struct annotation *annotation = draft->annotation;
	AUTO_FREE uint32_t *steps = steps_of_frames(draft);
	AUTO_FREE uint32_t *last_stacks = NEW_ARRAY(uint32_t,
						    draft->steps.len + 1); /* each plus 1 */

	for (uint32_t handle = 0; handle < stack_table__count(&profile->stacks); handle++) {
		const struct weight *weight = &draft->stack_weights[handle];
		struct stack stack = profile__stack_at(profile, handle);
		size_t visits_before = draft->visits.len;

		for (uint32_t i = 0; weight->samples && i < stack.depth; i++) {
			uint32_t step = steps[stack__frame(stack, i)];

			if (!step || last_stacks[step] == handle + 1)
				continue;
			last_stacks[step] = handle + 1;
			annotation->has_calls |= i > 0;
			weight__add(&draft->steps.items[step - 1].inclusive, weight);
			vec__push(&draft->visits, (struct step_visit){ handle, step - 1 });
		}
		if (draft->visits.len > visits_before)
			weight__add(&annotation->inclusive, weight);
	}
}
