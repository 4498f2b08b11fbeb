#include "util/profile/own-code.h"

bool naming__is_own(const struct naming *naming, const struct profile *profile, uint32_t frame)
{
	struct frame_sites sites = naming->frames.items[frame];

	while (sites.count--)
		if (profile__function(profile,
				      profile__site(profile, sites.sites[sites.count])->function)
			    ->own)
			return true;
	return false;
}

/* The mark of truncation stays, since the user's callers may be what is missing. */
static uint32_t own_part(struct profile *profile, const struct naming *naming, struct stack stack)
{
	AUTO_VEC struct u32_vec frames = { 0 };

	for (uint32_t i = 0; i < stack.depth; i++)
		if (naming__is_own(naming, profile, stack__frame(stack, i)))
			vec__push(&frames, stack__frame(stack, i));
	if (!frames.len)
		vec__push(&frames, stack__frame(stack, 0));
	if (stack.depth > 1 && stack__frame(stack, stack.depth - 1) == FRAME_TRUNCATED)
		vec__push(&frames, FRAME_TRUNCATED);

	struct sought_stack part = stack__pack(frames.items, frames.len, frames.items);

	stack_table__add(&profile->stacks, &part, 1);
	return part.handle;
}

void profile__keep_own_code(struct profile *profile, int detail)
{
	if (!dsos__config(profile->dsos)->own_code)
		return;

	const struct naming *naming = profile__naming(profile, detail);
	AUTO_FREE uint32_t *parts =
		NEW_ARRAY(uint32_t, stack_table__count(&profile->stacks)); /* each plus 1 */

	vec__for_each(tally, &profile->tallies) {
		uint32_t *part = &parts[tally->key.stack];

		if (!*part)
			*part = own_part(profile, naming,
					 profile__stack_at(profile, tally->key.stack)) +
				1;
		tally->key.stack = *part - 1;
	}
}
