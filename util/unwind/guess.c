#include "util/unwind/guess.h"

#include <sys/uio.h>

#include "util/symbol/kinds.h"

enum {
	/* Without a symbol, how far into a function we trust that we are still in it. */
	NAMELESS_FUNCTION_SIZE = 64,
	SEARCHED_WORDS = 64, /* of a generated frame, for a return address */
	CODE_READ_SIZE = 2048,
	MOST_READS = 500, /* in a second: following that much code can take a millisecond */
};

static bool is_generated(const struct spot *spot)
{
	return dso__traits(spot->map->dso)->frames == DSO_FRAMES_POINTER;
}

/* Fails unless the word at @slot could be a return address. */
static bool find_caller_at(const struct walk *walk, uint64_t slot, struct spot *caller)
{
	uint64_t word;

	return stack_copy__read(&walk->stack, slot, &word) &&
	       walk__find_spot(walk, word, false, caller) && !caller->rule->uncalled;
}

static bool step_by_record(struct walk *walk)
{
	const struct arch_registers *registers = walk->arch->registers;
	struct rule rule = rule__by_frame_pointer(walk->arch);
	bool record_is_at_top = registers->link == ARCH_NO_REGISTER && is_generated(&walk->spot);

	if (walk__fp(walk) % walk->arch->word_size || walk__fp(walk) < walk__sp(walk) ||
	    !walk__try_rule(walk, &rule))
		return false;
	/*
	 * Nothing says where other registers were saved. Nor where in the frame the record is,
	 * unless calls push and the stack was not realigned: the stack pointer is then only a lower
	 * bound.
	 */
	walk->frame.known &= ~registers->callee_saved | register_bit(registers->fp);
	if (!record_is_at_top)
		walk->frame.known &= ~register_bit(registers->sp);
	return true;
}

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
		return step_by_record(walk);
	if (caller.map->dso != dso)
		return walk__try_rule(walk, &on_entry);
	if (is_generated(&caller))
		return step_by_record(walk);
	if (calls_here(walk, &caller))
		return walk__try_rule(walk, &on_entry);
	own = dso__find_symbol(dso, spot__address(&walk->spot));
	if (!own)
		return false;
	return own == dso__find_symbol(dso, spot__address(&caller)) ?
		       step_by_record(walk) :
		       walk__try_rule(walk, &on_entry);
}

/* If the frame pointer would skip a caller, that caller's return address lies below it. */
static bool record_is_in_doubt(const struct walk *walk, size_t most_words)
{
	uint64_t slot = walk__sp(walk), fp = walk__fp(walk);
	struct spot caller;

	if (fp < slot || !find_caller_at(walk, fp + walk->arch->word_size, &caller))
		return true;
	for (size_t i = 0; i < most_words && slot < fp; i++, slot += walk->arch->word_size)
		if (find_caller_at(walk, slot, &caller))
			return true;
	return false;
}

/* Code that switches stacks pops its return address, and later jumps there. */
static bool holds_return_address(const struct walk *walk)
{
	const struct arch_registers *registers = walk->arch->registers;
	struct spot caller;
	uint64_t value;

	for (unsigned number = 0; walk->spot.interrupted && number < registers->count; number++)
		if (number != registers->pc && register_set__get(&walk->frame, number, &value) &&
		    walk__find_spot(walk, value, false, &caller) && !is_generated(&caller) &&
		    !caller.rule->uncalled)
			return true;
	return false;
}

/* The code is in a file, yet could not be worked out. */
static bool step_to_proven_caller(struct walk *walk)
{
	struct rule on_entry = rule__on_entry(walk->arch);
	struct spot caller;

	if (!record_is_in_doubt(walk, SIZE_MAX) && !holds_return_address(walk))
		return step_by_record(walk);
	if (walk->spot.interrupted && find_caller_at(walk, walk__sp(walk), &caller) &&
	    calls_here(walk, &caller))
		return walk__try_rule(walk, &on_entry);
	return find_caller_at(walk, walk__fp(walk) + walk->arch->word_size, &caller) &&
	       calls_here(walk, &caller) && step_by_record(walk);
}

static bool may_read_code(const struct walk *walk)
{
	struct rules *rules = walk->rules;

	if (rules->read_second != walk->time / NSEC_PER_SEC) {
		rules->read_second = walk->time / NSEC_PER_SEC;
		rules->reads = 0;
	}
	return rules->reads++ < MOST_READS;
}

/* @bytes has room for CODE_READ_SIZE. */
static bool read_from_process(const struct walk *walk, struct code_view *code, uint8_t *bytes)
{
	const struct spot *spot = &walk->spot;

	code->bytes = bytes;
	code->start = spot->place - MIN(spot->place - spot->map->start, CODE_READ_SIZE / 4);
	code->size = MIN(CODE_READ_SIZE, spot->map->end - code->start);
	return may_read_code(walk) &&
	       process_vm_readv((pid_t)walk->live_pid, &(struct iovec){ bytes, code->size }, 1,
				&(struct iovec){ (void *)code->start, code->size }, 1,
				0) == (ssize_t)code->size;
}

static bool read_from_jitdump(const struct walk *walk, struct code_view *code)
{
	const struct spot *spot = &walk->spot;
	struct dso *dso = spot->map->dso;
	uint64_t address = dso__address(dso, map__offset(spot->map, spot->place, walk->time));
	const struct symbol *function = dso__find_symbol(dso, address);

	if (!function)
		return false;
	code->start = spot->place - (address - function->start);
	code->size = function->end - function->start;
	code->bytes = dso__code(dso, function->start, &code->size);
	return code->bytes;
}

/* A JIT may reuse an address, so what was worked out lasts a second, or until the process ends. */
static struct rule rule_from_memory(const struct walk *walk)
{
	const struct spot *spot = &walk->spot;
	struct dso_rules *own = rules__of(walk->rules, spot->map->dso);
	const struct rule *known = inference__recall(&own->inference, spot->place);
	bool stale = walk->time - own->inferred_since > NSEC_PER_SEC;
	uint8_t bytes[CODE_READ_SIZE];
	struct code_view code = { .arch = walk->arch };

	if ((known && !stale) || !(walk->live_pid ? read_from_process(walk, &code, bytes) :
						    read_from_jitdump(walk, &code)))
		return known ? *known : (struct rule){ .kind = RULE_UNKNOWN };
	if (stale) {
		inference__deinit(&own->inference);
		own->inference = (struct inference){ 0 };
		own->inferred_since = walk->time;
	}
	return inference__rule(&own->inference, &code, spot->place, spot->interrupted);
}

/* Generated code can only be called through a pointer. */
static bool find_native_caller_at(const struct walk *walk, uint64_t slot, struct spot *caller)
{
	uint64_t callee;

	return find_caller_at(walk, slot, caller) && !is_generated(caller) &&
	       !walk__direct_call(walk, caller, &callee);
}

/*
 * A runtime can give each of its functions a name by calling itself through a copy of a few
 * instructions, as Python does. The copy's frame is only the word that keeps the stack aligned.
 */
static bool step_out_of_trampoline(struct walk *walk)
{
	struct rule rule = rule__on_entry(walk->arch);
	struct spot caller;

	rule.cfa_offset += walk->arch->word_size;
	return !walk->spot.interrupted && walk->callee && walk__fp(walk) != walk__sp(walk) &&
	       find_native_caller_at(walk, walk__sp(walk) + walk->arch->word_size, &caller) &&
	       caller.map->dso == walk->callee->dso && walk__try_rule(walk, &rule);
}

static bool may_hide_native_caller(const struct walk *walk)
{
	uint64_t slot = walk__sp(walk);
	struct spot caller;

	for (int i = 0; i < SEARCHED_WORDS && slot < walk__fp(walk); i++) {
		if (find_native_caller_at(walk, slot, &caller))
			return true;
		slot += walk->arch->word_size;
	}
	return false;
}

static bool step_out_of_generated(struct walk *walk)
{
	struct rule rule;

	if (!record_is_in_doubt(walk, SEARCHED_WORDS))
		return step_by_record(walk);
	if (!rules__may_learn(walk->rules))
		return false;
	rule = rule_from_memory(walk);
	if ((rule.kind == RULE_OFFSETS && walk__try_rule(walk, &rule)) ||
	    step_out_of_trampoline(walk))
		return true;
	return !may_hide_native_caller(walk) && step_by_record(walk);
}

bool guess__step(struct walk *walk)
{
	if (walk->arch->registers->link != ARCH_NO_REGISTER)
		return step_by_link_register(walk);
	return is_generated(&walk->spot) ? step_out_of_generated(walk) :
					   step_to_proven_caller(walk);
}

/* With a link register, a function that makes a call must save it, and does so in a record. */
bool guess__keeps_record(const struct walk *walk)
{
	const struct spot *spot = &walk->spot;

	if (spot->rule->kind != RULE_FRAME_POINTER)
		return spot->rule->has_frame_record;
	return !spot->interrupted &&
	       (is_generated(spot) || walk->arch->registers->link != ARCH_NO_REGISTER);
}
