#include "util/annotate/jump-rates.h"

#include <inttypes.h>

#include "util/profile/branch-blocks.h"

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct jump_counts *)a)->address,
		       ((const struct jump_counts *)b)->address);
}

void annotation__add_jump_rates(struct annotation *annotation, const struct profile *profile,
				uint32_t event)
{
	AUTO_VEC VEC(struct jump_counts) jumps = { 0 };

	if (!profile->block_counts.len)
		return;
	vec__for_each(line, &annotation->listing)
		if (line->kind == LISTING_INSTRUCTION)
			vec__push(&jumps, (struct jump_counts){ .address = line->address });
	if (!jumps.len)
		return;
	vec__sort(&jumps, by_address);
	profile__count_jumps(profile, event, annotation->subject.dso, jumps.items, jumps.len);
	vec__for_each(line, &annotation->listing) {
		if (line->kind != LISTING_INSTRUCTION)
			continue;

		const struct jump_counts *jump =
			&jumps.items[vec__upper_bound(&jumps, address, line->address) - 1];

		if (jump->taken)
			line->text = arena__printf(
				&annotation->arena,
				"%s  # taken %.1f%% of %" PRIu64 ", mispredicted %.1f%% of those",
				line->text, percent_of(jump->taken, jump->reached), jump->reached,
				percent_of(jump->mispredicted, jump->taken));
		else if (jump->reached && line->jump != NO_HANDLE)
			line->text = arena__printf(&annotation->arena,
						   "%s  # taken 0.0%% of %" PRIu64, line->text,
						   jump->reached);
	}
}
