#include "util/unwind/rules.h"

#include "util/symbol/kinds.h"
#include "util/unwind/go.h"

struct dso_rules *rules__of(struct rules *rules, struct dso *dso)
{
	size_t id = dso__id(dso);
	struct dso_rules *own;

	if (unlikely(id >= rules->by_dso.len))
		vec__extend(&rules->by_dso, id + 1 - rules->by_dso.len);
	own = &rules->by_dso.items[id];
	if (unlikely(!own->cfi.dso)) {
		cfi__init(&own->cfi, dso);
		own->cfi_check.of_all_rows = rules->checks_all_cfi;
	}
	return own;
}

struct rule rules__infer(struct rules *rules, struct dso *dso, uint64_t offset, bool interrupted)
{
	struct code_view code = rules__code(rules, dso);

	if (!rules__may_learn(rules))
		return (struct rule){ .kind = RULE_UNKNOWN };
	return inference__rule(&rules__of(rules, dso)->inference, &code, dso__address(dso, offset),
			       interrupted);
}

/* @address is in the trampoline, or is the byte before it that a return address stands for. */
static bool is_sigreturn(const struct code_view *code, uint64_t address)
{
	const struct arch_sigreturn *sigreturn = code->arch->registers->sigreturn;

	if (!sigreturn)
		return false;

	size_t size = 2 * (size_t)sigreturn->code_size;
	const uint8_t *bytes = code_view__at(code, address + 1 - sigreturn->code_size, &size);

	return bytes && memmem(bytes, size, sigreturn->code, sigreturn->code_size);
}

/*
 * For a return address that no call comes before. Whoever makes a fiber puts one at the top of its
 * stack: a function to run when the fiber's own is done, or a few instructions that end it all.
 */
static bool ends_fiber(struct cfi *cfi, const struct code_view *code, uint64_t address)
{
	AUTO_FREE Dwarf_Frame *row = cfi__row(cfi, address);
	const struct symbol *symbol = dso__find_symbol(cfi->dso, address);
	Dwarf_Addr start = 0;

	if (symbol && symbol->start == address)
		return true;
	if (!row)
		return inference__never_returns(code, address);

	struct rule rule = rule__from_row(row, code->arch), entry = rule__on_entry(code->arch);

	dwarf_frame_info(row, &start, NULL, NULL);
	return start == address &&
	       (rule.kind == RULE_OUTERMOST || (!symbol && !memcmp(&rule, &entry, sizeof(rule))));
}

static struct rule in_binary(struct rules *rules, struct dso_rules *own,
			     const struct code_view *code, uint64_t address, bool interrupted)
{
	AUTO_FREE Dwarf_Frame *row = NULL;
	struct rule rule;

	/* First, because some kernels give it CFI that skips the interrupted function. */
	if (is_sigreturn(code, address))
		return (struct rule){ .kind = RULE_SIGRETURN, .signal_frame = true };
	if (go__rule(own->cfi.dso, code->arch, address, interrupted, &rule))
		return rule;
	row = cfi__row(&own->cfi, address);
	if (row) {
		rule = rule__from_row(row, code->arch);
		if (!cfi_check__refutes(&own->cfi_check, &own->cfi, code, row, &rule, address))
			return rule;
	} else if (cfi__is_plt(&own->cfi, address)) {
		return rule__on_entry(code->arch);
	} else if (cfi__is_bare_entry(&own->cfi, address)) {
		return (struct rule){ .kind = RULE_OUTERMOST };
	}
	if (!rules__may_learn(rules))
		return (struct rule){ .kind = RULE_UNKNOWN };
	rule = inference__rule(&own->inference, code, address, interrupted);
	return rule.kind == RULE_UNKNOWN ? rule__by_frame_pointer(code->arch) : rule;
}

static struct rule without_binary(const struct dso *dso, const struct arch *arch)
{
	if (dso__traits(dso)->frames == DSO_FRAMES_POINTER)
		return rule__by_frame_pointer(arch);
	return (struct rule){ .kind = dso__is_code(dso) ? RULE_UNKNOWN : RULE_NOT_CODE };
}

static struct rule work_out(struct rules *rules, struct dso_rules *own, uint64_t offset,
			    bool interrupted)
{
	if (!own->cfi.elf)
		return without_binary(own->cfi.dso, rules->arch);

	struct code_view code = rules__code(rules, own->cfi.dso);
	uint64_t address = dso__address(own->cfi.dso, offset);
	struct rule rule = in_binary(rules, own, &code, address, interrupted);

	rule.uncalled = !interrupted && !rule.signal_frame &&
			!code_view__call_before(&code, address + 1);
	if (rule.uncalled && rule.kind != RULE_OUTERMOST &&
	    ends_fiber(&own->cfi, &code, address + 1))
		return (struct rule){ .kind = RULE_OUTERMOST, .uncalled = true };
	return rule;
}

static const struct rule *keep(struct rules *rules, struct rule rule)
{
	uint32_t handle = intern_table__add(&rules->distinct, &rule, sizeof(rule));

	return rules->distinct.items.items[handle].bytes;
}

/*
 * The key is the exact offset: after DW_CFA_restore_state, libdw's ranges start too early. Without
 * a binary one rule serves everywhere, however much code a JIT goes on to write.
 */
static uint64_t key_of(const struct dso_rules *own, uint64_t offset, bool interrupted)
{
	return own->cfi.elf ? offset << 1 | interrupted : 0;
}

static const struct rule *learn(struct rules *rules, struct dso *dso, uint64_t offset,
				bool interrupted)
{
	static const struct rule dead_end = { .kind = RULE_NOT_CODE };

	rules->fell_short |= rules->learning == LEARNS_NOTHING;
	if (rules->fell_short)
		return &dead_end;

	struct dso_rules *own = rules__of(rules, dso);
	const struct rule *rule = keep(rules, work_out(rules, own, offset, interrupted));

	if (rules->fell_short)
		return &dead_end;
	*u64_map__at(&own->by_offset, key_of(own, offset, interrupted)) = (uintptr_t)rule;
	return rule;
}

const struct rule *rules__find(struct rules *rules, struct dso *dso, uint64_t offset,
			       bool interrupted)
{
	size_t id = dso__id(dso);

	if (likely(id < rules->by_dso.len)) {
		const struct dso_rules *own = &rules->by_dso.items[id];
		const uint64_t *known = u64_map__find(&own->by_offset,
						      key_of(own, offset, interrupted));

		if (likely(known))
			return (const struct rule *)(uintptr_t)*known;
	}
	return learn(rules, dso, offset, interrupted);
}

void rules__deinit(struct rules *rules)
{
	vec__for_each(own, &rules->by_dso) {
		cfi__deinit(&own->cfi);
		u64_map__deinit(&own->by_offset);
		inference__deinit(&own->inference);
		replays__deinit(&own->replays);
		u64_map__deinit(&own->cfi_check.limits);
		go_callers__deinit(&own->go_callers);
		u64_map__deinit(&own->has_pointer);
		u64_map__deinit(&own->facts);
	}
	vec__free(&rules->by_dso);
	intern_table__deinit(&rules->distinct);
}
