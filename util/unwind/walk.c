#include "util/unwind/walk.h"

#include "util/unwind/expression.h"
#include "util/unwind/guess.h"
#include "util/unwind/stack-search.h"

enum { LOWEST_CODE_ADDRESS = 4096, MOST_ADDRESS_BITS = 56 };

bool walk__find_spot(const struct walk *walk, uint64_t pc, bool interrupted, struct spot *spot)
{
	spot->interrupted = interrupted;
	spot->place = (pc & walk->arch->registers->code_address_mask) - !interrupted;
	spot->map = maps__find(walk->maps, spot->place);
	if (unlikely(!spot->map))
		return false;
	spot->rule = rules__find(walk->rules, spot->map->dso, spot__offset(spot), interrupted);
	return spot->rule->kind != RULE_NOT_CODE;
}

bool walk__locate(struct walk *walk, bool interrupted)
{
	return walk__find_spot(walk, walk__pc(walk), interrupted, &walk->spot);
}

bool walk__find_caller_at(const struct walk *walk, uint64_t slot, struct spot *caller)
{
	uint64_t word;

	return stack_copy__read(&walk->stack, slot, &word) &&
	       walk__find_spot(walk, word, false, caller) && !caller->rule->uncalled;
}

bool walk__direct_call(const struct walk *walk, const struct spot *spot, uint64_t *callee)
{
	const struct arch_registers *registers = walk->arch->registers;
	uint64_t call = spot__address(spot) + 1 - registers->call_size;
	size_t size = registers->call_size;
	const uint8_t *code = dso__code(spot->map->dso, call, &size);

	return code && size == registers->call_size && registers->call_target(code, call, callee);
}

/* Stacks grow down, and only a function that has made no call can have an empty frame. */
static ALWAYS_INLINE bool find_return(const struct walk *walk, const struct rule *rule,
				      uint64_t *cfa, uint64_t *pc)
{
	if (!rule__cfa(rule, walk->arch, &walk->frame, cfa) ||
	    *cfa < walk__sp(walk) + !walk->spot.interrupted)
		return false;
	if (likely(rule->return_register == ARCH_NO_REGISTER))
		return stack_copy__read(&walk->stack, *cfa + rule->return_at, pc);
	return register_set__get(&walk->frame, rule->return_register, pc);
}

static ALWAYS_INLINE void enter_caller(struct walk *walk, const struct rule *rule, uint64_t cfa,
				       uint64_t pc, const struct spot *caller)
{
	const struct arch_registers *registers = walk->arch->registers;
	struct register_set *frame = &walk->frame;
	uint64_t sp = walk__sp(walk), known = frame->known & registers->callee_saved;

	for (size_t i = 0; i < rule->saved_count; i++) {
		unsigned number = rule->saved[i].number;
		uint64_t slot = cfa + rule->saved[i].at;

		/* Below the stack pointer, an epilogue has popped it: compilers do not say so. */
		if (unlikely(slot < sp))
			continue;
		if (likely(stack_copy__read(&walk->stack, slot, &frame->registers[number])))
			known |= register_bit(number);
		else
			known &= ~register_bit(number);
	}
	frame->known = known;
	register_set__put(frame, registers->sp, cfa);
	register_set__put(frame, registers->pc, pc);
	walk->callee = walk->spot.map;
	walk->spot = *caller;
}

bool walk__try_rule(struct walk *walk, const struct rule *rule)
{
	struct spot caller;
	uint64_t cfa, pc;

	if (!find_return(walk, rule, &cfa, &pc) || !walk__find_spot(walk, pc, false, &caller))
		return false;
	/* A stale frame pointer may lead to any pointer to code, so it proves no fiber's end. */
	if (caller.rule->uncalled &&
	    (caller.rule->kind != RULE_OUTERMOST || rule->kind == RULE_FRAME_POINTER))
		return false;
	enter_caller(walk, rule, cfa, pc, &caller);
	return true;
}

/*
 * The CFI gave @pc, to which no call would return. Either the CFI is wrong, as that of assembly can
 * be, or whoever made the stack marked its end with a null or some other impossible address.
 */
static enum step question_cfi(struct walk *walk, uint64_t cfa, uint64_t pc)
{
	const struct spot *spot = &walk->spot;
	struct rule rule = rules__infer(walk->rules, spot->map->dso, spot__offset(spot),
					spot->interrupted);
	uint64_t other_cfa, other_pc;

	if (rule.kind != RULE_OFFSETS || !find_return(walk, &rule, &other_cfa, &other_pc))
		return pc ? STEP_STUCK : STEP_END;
	if (other_cfa != cfa && walk__try_rule(walk, &rule))
		return STEP_CALLER;
	if (!pc || (other_cfa == cfa && (pc < LOWEST_CODE_ADDRESS || pc >> MOST_ADDRESS_BITS)))
		return STEP_END;
	return STEP_STUCK;
}

static bool may_have_called(const struct walk *walk, const struct spot *caller)
{
	uint64_t target;

	if (caller->rule->uncalled)
		return false;
	if (!walk__direct_call(walk, caller, &target))
		return true;
	return rules__may_learn(walk->rules) &&
	       stack_search__reach(walk, caller, &walk->spot) != REACH_NEVER;
}

static enum step step_by_cfi(struct walk *walk)
{
	const struct rule *rule = walk->spot.rule;
	struct spot caller;
	uint64_t cfa, pc;
	bool is_code;

	if (!find_return(walk, rule, &cfa, &pc))
		return STEP_STUCK;
	is_code = walk__find_spot(walk, pc, rule->signal_frame, &caller);
	if (unlikely(rule->rewrites_return) && !(is_code && may_have_called(walk, &caller)))
		return STEP_STUCK;
	if (unlikely(!is_code || (caller.rule->uncalled && caller.rule->kind != RULE_OUTERMOST))) {
		enum step step = question_cfi(walk, cfa, pc);

		if (step != STEP_STUCK || !is_code)
			return step;
	}
	enter_caller(walk, rule, cfa, pc, &caller);
	return STEP_CALLER;
}

static bool restore_by_expression(struct walk *walk)
{
	const struct arch_registers *registers = walk->arch->registers;
	const struct spot *spot = &walk->spot;
	struct cfi *cfi = &rules__of(walk->rules, spot->map->dso)->cfi;
	uint64_t address = spot__address(spot);
	AUTO_FREE Dwarf_Frame *row = NULL;

	if (!walk->remote || spot->rule->sets_sp ||
	    !remote__step(walk->remote, cfi, spot->place, address, &walk->stack, &walk->frame)) {
		row = cfi__row(cfi, address);
		if (!row || !expression__step(row, walk->arch, &walk->stack, &walk->frame))
			return false;
	}
	if (!spot->rule->signal_frame)
		walk->frame.known &= registers->callee_saved | register_bit(registers->sp) |
				     register_bit(registers->pc);
	return true;
}

static bool restore_from_signal_frame(struct walk *walk)
{
	const struct arch_registers *registers = walk->arch->registers;
	const uint8_t *order = registers->sigreturn->order;
	struct register_set interrupted = { 0 };
	uint64_t slot, value;

	if (!register_set__get(&walk->frame, registers->sp, &slot))
		return false;
	slot += registers->sigreturn->registers_at;
	for (int i = 0; i < registers->count; i++, slot += walk->arch->word_size) {
		if (!stack_copy__read(&walk->stack, slot, &value))
			return false;
		register_set__put(&interrupted, order ? order[i] : i, value);
	}
	walk->frame = interrupted;
	return true;
}

/* For the rules that replace all registers at once. */
static enum step step_by_restoring(struct walk *walk, bool (*restore)(struct walk *walk))
{
	struct walk caller = *walk;

	if (!restore(&caller))
		return STEP_STUCK;
	if (!walk__locate(&caller, walk->spot.rule->signal_frame))
		return walk__pc(&caller) ? STEP_STUCK : STEP_END;
	caller.callee = walk->spot.map;
	*walk = caller;
	return STEP_CALLER;
}

static bool step_by_scratch_register(struct walk *walk)
{
	struct walk caller = *walk;

	caller.frame = walk__frame_with_scratch(walk);
	if (walk->spot.rule->inferred || !walk__try_rule(&caller, walk->spot.rule))
		return false;
	*walk = caller;
	return true;
}

static enum step step_by_offsets(struct walk *walk)
{
	const struct rule *rule = walk->spot.rule;

	if (unlikely(!(walk->frame.known & register_bit(rule->cfa_register))) &&
	    (step_by_scratch_register(walk) || stack_search__step(walk)))
		return STEP_CALLER;
	if (likely(!rule->inferred))
		return step_by_cfi(walk);
	/* It may have been saved in a frame that was realigned. */
	if (rule__loses(rule, walk->arch->registers->fp) && replay__step(walk))
		return STEP_CALLER;
	return walk__try_rule(walk, rule) || guess__step(walk) ? STEP_CALLER : STEP_STUCK;
}

/* The copy may happen to hold the other stack too. */
static enum step step_across_switch(struct walk *walk)
{
	const struct arch_registers *registers = walk->arch->registers;
	struct rule rule = *walk->spot.rule;

	if (!walk__try_rule(walk, &rule))
		return STEP_STUCK;
	/* Unless the record was the top of its own frame, the next is found by its record too. */
	if (rule.may_lack_record || registers->link != ARCH_NO_REGISTER)
		walk->frame.known &= ~register_bit(registers->sp);
	return STEP_CALLER;
}

bool walk__cross_to(struct walk *walk, struct stack_copy *other)
{
	struct walk caller = *walk;

	caller.stack = *other;
	register_set__put(&caller.frame, walk->arch->registers->sp, other->start);
	if (walk->spot.rule->kind != RULE_STACK_SWITCH ||
	    step_across_switch(&caller) != STEP_CALLER)
		return false;
	*other = walk->stack;
	*walk = caller;
	return true;
}

enum step walk__step(struct walk *walk)
{
	if (likely(walk->spot.rule->kind == RULE_OFFSETS))
		return step_by_offsets(walk);
	switch (walk->spot.rule->kind) {
	case RULE_FRAME_POINTER:
		return guess__step(walk) ? STEP_CALLER : STEP_STUCK;
	case RULE_EXPRESSION:
		return rules__may_learn(walk->rules) ?
			       step_by_restoring(walk, restore_by_expression) :
			       STEP_STUCK;
	case RULE_SIGRETURN:
		return step_by_restoring(walk, restore_from_signal_frame);
	case RULE_STACK_SWITCH:
		return step_across_switch(walk);
	case RULE_OUTERMOST:
		return STEP_END;
	default:
		return STEP_STUCK;
	}
}
