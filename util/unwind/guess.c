#include "util/unwind/guess.h"

#include "util/unwind/frame-record.h"
#include "util/unwind/generated.h"

/* Without a symbol, how far into a function we trust that we are still in it. */
enum { NAMELESS_FUNCTION_SIZE = 64 };

/* Whether @caller is a direct call of the function that the walk is in. */
static bool calls_here(const struct walk *walk, const struct spot *caller)
{
	uint64_t here = spot__address(&walk->spot), callee;
	const struct symbol *symbol;

	if (caller->map->dso != walk->spot.map->dso || !walk__direct_call(walk, caller, &callee))
		return false;
	symbol = dso__find_symbol(caller->map->dso, here);
	return symbol ? symbol->start == callee : here - callee < NAMELESS_FUNCTION_SIZE;
}

/*
 * A function that is a leaf, or in its prologue or epilogue, has its return address in the link
 * register. After a call, that register points into the function itself, or has been reused.
 */
static bool step_by_link_register(struct walk *walk)
{
	const struct arch_registers *registers = walk->arch->registers;
	struct rule on_entry = rule__on_entry(walk->arch);
	struct dso *dso = walk->spot.map->dso;
	const struct symbol *own;
	struct spot caller;
	uint64_t link, stored;

	if (!walk->spot.interrupted || !register_set__get(&walk->frame, registers->link, &link) ||
	    !walk__find_spot(walk, link, false, &caller) || caller.rule->uncalled ||
	    (stack_copy__read(&walk->stack, walk__fp(walk) + walk->arch->word_size, &stored) &&
	     stored == link))
		return frame_record__step(walk);
	if (caller.map->dso != dso)
		return walk__try_rule(walk, &on_entry);
	if (spot__is_generated(&caller))
		return frame_record__step(walk);
	if (calls_here(walk, &caller))
		return walk__try_rule(walk, &on_entry);
	own = dso__find_symbol(dso, spot__address(&walk->spot));
	if (!own)
		return false;
	return own == dso__find_symbol(dso, spot__address(&caller)) ?
		       frame_record__step(walk) :
		       walk__try_rule(walk, &on_entry);
}

/* Code that switches stacks pops its return address, and later jumps there. */
static bool holds_return_address(const struct walk *walk)
{
	const struct arch_registers *registers = walk->arch->registers;
	struct spot caller;
	uint64_t value;

	for (unsigned number = 0; walk->spot.interrupted && number < registers->count; number++)
		if (number != registers->pc && register_set__get(&walk->frame, number, &value) &&
		    walk__find_spot(walk, value, false, &caller) && !spot__is_generated(&caller) &&
		    !caller.rule->uncalled)
			return true;
	return false;
}

static bool step_to_proven_caller(struct walk *walk)
{
	struct rule on_entry = rule__on_entry(walk->arch);
	struct spot caller;

	if (!frame_record__is_in_doubt(walk) && !holds_return_address(walk))
		return frame_record__step(walk);
	if (walk->spot.interrupted && walk__find_caller_at(walk, walk__sp(walk), &caller) &&
	    calls_here(walk, &caller))
		return walk__try_rule(walk, &on_entry);
	return walk__find_caller_at(walk, walk__fp(walk) + walk->arch->word_size, &caller) &&
	       calls_here(walk, &caller) && frame_record__step(walk);
}

/* A record is cheaper than a replay, but gives the caller no stack pointer. */
static bool step_out_of_binary(struct walk *walk)
{
	struct walk caller = *walk;
	bool is_proven = step_to_proven_caller(&caller);

	if (!(is_proven && caller.spot.rule->has_frame_record) && replay__step(walk))
		return true;
	if (is_proven)
		*walk = caller;
	return is_proven;
}

bool guess__step(struct walk *walk)
{
	if (walk->arch->registers->link != ARCH_NO_REGISTER)
		return step_by_link_register(walk);
	return spot__is_generated(&walk->spot) ? generated__step(walk) : step_out_of_binary(walk);
}

/* With a link register, a function that makes a call must save it, and does so in a record. */
bool guess__keeps_record(const struct walk *walk)
{
	const struct spot *spot = &walk->spot;

	if (spot->rule->kind != RULE_FRAME_POINTER)
		return spot->rule->has_frame_record;
	return !spot->interrupted &&
	       (spot__is_generated(spot) || walk->arch->registers->link != ARCH_NO_REGISTER);
}
