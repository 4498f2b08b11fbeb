#include "util/unwind/rules.h"

struct dso_rules *rules__of(struct rules *rules, struct dso *dso)
{
	size_t id = dso__id(dso);
	struct dso_rules *own;

	if (unlikely(id >= rules->by_dso.len))
		vec__extend(&rules->by_dso, id + 1 - rules->by_dso.len);
	own = &rules->by_dso.items[id];
	if (unlikely(!own->cfi.dso))
		cfi__init(&own->cfi, dso);
	return own;
}

static const struct rule *learn(struct rules *rules, struct dso_rules *own, uint64_t offset)
{
	struct rule rule = rule__at(&own->cfi, rules->arch, offset);
	uint32_t handle = intern_table__add(&rules->distinct, &rule, sizeof(rule));
	const struct rule *kept = rules->distinct.items.items[handle].bytes;

	*u64_map__at(&own->by_offset, offset) = (uintptr_t)kept;
	return kept;
}

/* The key is the exact offset: after DW_CFA_restore_state, libdw's ranges start too early. */
const struct rule *rules__find(struct rules *rules, struct dso *dso, uint64_t offset)
{
	struct dso_rules *own = rules__of(rules, dso);
	const uint64_t *known;

	/* Without a binary one rule serves everywhere, however much code a JIT goes on to write. */
	if (!own->cfi.elf)
		offset = 0;
	known = u64_map__find(&own->by_offset, offset);
	return likely(known) ? (const struct rule *)(uintptr_t)*known : learn(rules, own, offset);
}

void rules__deinit(struct rules *rules)
{
	vec__for_each(own, &rules->by_dso) {
		cfi__deinit(&own->cfi);
		u64_map__deinit(&own->by_offset);
	}
	vec__free(&rules->by_dso);
	intern_table__deinit(&rules->distinct);
}
