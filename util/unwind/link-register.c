#include "util/unwind/link-register.h"

static bool read_link(const struct arch *arch, const struct sample *sample, uint64_t *link)
{
	if (!arch || arch->registers->link == ARCH_NO_REGISTER ||
	    sample->user_regs_abi != PERF_SAMPLE_REGS_ABI_64)
		return false;

	uint64_t bit = UINT64_C(1) << arch->registers->by_number[arch->registers->link].sample_bit;

	if (!(sample->user_regs_mask & bit))
		return false;
	*link = sample->user_regs[sample__user_reg_index(sample, bit)] &
		arch->registers->code_address_mask;
	return *link;
}

static bool returns_through_link(struct rules *rules, struct maps *maps, uint64_t pc, uint64_t time)
{
	const struct map *map = maps__find(maps, pc);

	if (!map)
		return false;

	const struct rule *rule = rules__find(rules, map->dso, map__offset(map, pc, time), true);

	return rule->kind == RULE_OFFSETS && rule->return_register == rules->arch->registers->link;
}

struct callchain callchain__with_link(struct callchain chain, const struct record *record,
				      struct rules *rules, struct maps *maps, struct u64_vec *room)
{
	uint32_t caller = 2; /* after the marker of user space and the sampled instruction */
	uint64_t link;

	if (!read_link(rules->arch, &record->sample, &link))
		return chain;
	while (caller <= chain.length && chain.entries[caller - 2] != PERF_CONTEXT_USER)
		caller++;
	/* Some compilers' CFI tells of a frame record only a few instructions after it is made. */
	if (caller > chain.length || (caller < chain.length && chain.entries[caller] == link) ||
	    !returns_through_link(rules, maps, chain.entries[caller - 1], record->time))
		return chain;
	room->len = 0;
	vec__append(room, chain.entries, caller);
	vec__push(room, link);
	vec__append(room, chain.entries + caller, chain.length - caller);
	return (struct callchain){ room->items, room->len, NULL };
}
