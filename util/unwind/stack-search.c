#include "util/unwind/stack-search.h"

enum { MOST_TRIALS = 64, LONGEST_TRIAL = 512 };

/* Whether @stub is the PLT's for the function at @callee. */
static bool imports(const struct symbol *stub, const struct spot *callee)
{
	const struct symbol *function = dso__find_symbol(callee->map->dso, spot__address(callee));
	size_t length = function && function->name ? strcspn(function->name, "@") : 0;

	return length && stub && stub->name && !strncmp(stub->name, function->name, length) &&
	       !strcmp(stub->name + length, "@plt");
}

/* Whether the call at @caller is how the function at @callee came to run. */
static enum reach reach(const struct walk *walk, const struct spot *caller,
			const struct spot *callee)
{
	struct dso *dso = caller->map->dso;
	struct code_view code = rules__code(walk->rules, dso);
	uint64_t target;

	if (caller->interrupted || caller->rule->uncalled || caller->rule->signal_frame ||
	    !walk__direct_call(walk, caller, &target))
		return REACH_PERHAPS;
	if (imports(dso__find_symbol(dso, target), callee))
		return REACH_SURELY;
	return inference__reach(&rules__of(walk->rules, dso)->inference, &code, target,
				callee->map->dso == dso ? spot__address(callee) : 0);
}

/*
 * The space that alloca() takes still holds the frames of earlier calls, and they lead up to the
 * true return address just as they once did. But the call there is of the @stuck function.
 */
static bool leads_to_outermost(struct walk trial, const struct spot *stuck)
{
	bool is_proven = reach(&trial, &trial.spot, stuck) == REACH_SURELY;
	struct spot callee = *stuck;

	for (int depth = 0; depth < LONGEST_TRIAL; depth++) {
		enum reach fit = reach(&trial, &trial.spot, &callee);

		if (fit == REACH_NEVER ||
		    (fit == REACH_PERHAPS && reach(&trial, &trial.spot, stuck) == REACH_SURELY))
			return false;
		callee = trial.spot;

		enum step step = walk__step(&trial);

		/* Old frames easily lead to a null or a function pointer, as a fiber ends. */
		if (step != STEP_CALLER)
			return step == STEP_END &&
			       (is_proven ||
				(callee.rule->kind == RULE_OUTERMOST && !callee.rule->uncalled));
	}
	return false;
}

/* The frame's size is known only to the run, so each slot is tried as its frame record. */
static bool search(struct walk *walk)
{
	uint64_t end = walk->stack.start + walk->stack.size;
	int trials = 0;

	for (uint64_t slot = walk__sp(walk); slot < end && trials < MOST_TRIALS;
	     slot += walk->arch->word_size) {
		struct walk trial = *walk;

		register_set__put(&trial.frame, walk->arch->registers->fp, slot);
		if (!walk__try_rule(&trial, walk->spot.rule) || trial.spot.rule->uncalled ||
		    reach(walk, &trial.spot, &walk->spot) == REACH_NEVER)
			continue;
		trials++;
		if (leads_to_outermost(trial, &walk->spot)) {
			*walk = trial;
			return true;
		}
	}
	return false;
}

bool stack_search__step(struct walk *walk)
{
	const struct arch_registers *registers = walk->arch->registers;
	const struct spot *spot = &walk->spot;
	struct rule inferred;

	if (spot->rule->cfa_register != registers->fp || !spot->rule->has_frame_record ||
	    !(walk->frame.known & register_bit(registers->sp)))
		return false;
	/* Most frames have a fixed size, which the instructions give. */
	inferred = rules__infer(walk->rules, spot->map->dso, spot__offset(spot), spot->interrupted);
	if (inferred.frame_size) {
		inferred.cfa_register = registers->sp;
		inferred.cfa_offset = inferred.frame_size;
	}
	if (inferred.kind == RULE_OFFSETS && inferred.cfa_register == registers->sp)
		return walk__try_rule(walk, &inferred);
	return search(walk);
}
