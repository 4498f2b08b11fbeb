#include "util/unwind/stack-search.h"

#include <gelf.h>

enum { MOST_TRIALS = 64, LONGEST_TRIAL = 512 };

static const struct symbol *function_at(const struct spot *spot)
{
	return dso__find_symbol(spot->map->dso, spot__address(spot));
}

/* Whether @stub is the PLT's for the function at @callee. */
static bool imports(const struct symbol *stub, const struct spot *callee)
{
	const struct symbol *function = function_at(callee);
	size_t length = function && function->name ? strcspn(function->name, "@") : 0;

	return length && stub && stub->name && !strncmp(stub->name, function->name, length) &&
	       !strcmp(stub->name + length, "@plt");
}

enum reach stack_search__reach(const struct walk *walk, const struct spot *caller,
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

static bool calls_by_pointer(const struct walk *walk, const struct spot *caller)
{
	uint64_t target;

	return !caller->interrupted && !caller->rule->signal_frame &&
	       !walk__direct_call(walk, caller, &target);
}

/* As a number in data or code, or as the distance that x86-64's lea or jmp holds. */
static bool mentions(const Elf_Data *section, uint64_t section_address, uint32_t address)
{
	enum { LEA = 0x8d, JUMP = 0xe9, SHORT_JUMP = 0xeb };
	const uint8_t *bytes = section->d_buf;
	uint32_t number;

	for (size_t at = 0; bytes && at + sizeof(number) <= section->d_size; at++) {
		uint32_t distance = address - (uint32_t)(section_address + at);
		bool is_relative = (at >= 2 && bytes[at - 2] == LEA) ||
				   (at && bytes[at - 1] == JUMP);

		memcpy(&number, bytes + at, sizeof(number));
		if (number == address ||
		    (is_relative && number == distance - (uint32_t)sizeof(number)) ||
		    (bytes[at] == SHORT_JUMP && (uint32_t)((int8_t)bytes[at + 1] + 2) == distance))
			return true;
	}
	return false;
}

static bool seek_mention(Elf *elf, uint64_t address)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const Elf_Data *data;

		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_ALLOC &&
		    header.sh_type != SHT_DYNSYM && (data = cfi__raw_section(section)) &&
		    mentions(data, header.sh_addr, address))
			return true;
	}
	return false;
}

/* Whether the function at @spot can be entered by anything but a call that names it. */
static bool has_pointer(const struct walk *walk, const struct spot *spot)
{
	const struct symbol *function = function_at(spot);
	struct dso_rules *own = rules__of(walk->rules, spot->map->dso);

	if (!function || walk->arch->elf_machine != EM_X86_64)
		return true;
	if (!u64_map__find(&own->has_pointer, function->start))
		*u64_map__at(&own->has_pointer, function->start) = seek_mention(own->cfi.elf,
										function->start);
	return *u64_map__find(&own->has_pointer, function->start);
}

/* What the callers would be, if some return address were that of the stuck frame. */
struct trial {
	struct walk caller;
	bool is_whole; /* and each call fits the frame below it */
	bool is_proven; /* the first call is of the stuck function */
	bool is_by_pointer; /* if it is neither, it is of a function that may jump there */
	bool recurses; /* the stuck function is among the callers */
	bool has_rival; /* a later call through a pointer could be of the stuck function too */
};

static bool trial__is_likely(const struct trial *trial)
{
	return trial->is_proven || trial->is_by_pointer;
}

static struct trial follow_callers(struct walk walk, const struct spot *stuck)
{
	struct trial trial = { walk,
			       .is_proven = stack_search__reach(&walk, &walk.spot, stuck) ==
					    REACH_SURELY,
			       .is_by_pointer = calls_by_pointer(&walk, &walk.spot) };
	struct spot callee = *stuck;
	int by_pointer = 0;

	for (int depth = 0; depth < LONGEST_TRIAL; depth++) {
		enum reach fit = stack_search__reach(&walk, &walk.spot, &callee);

		if (fit == REACH_NEVER ||
		    (fit == REACH_PERHAPS &&
		     stack_search__reach(&walk, &walk.spot, stuck) == REACH_SURELY))
			break;
		callee = walk.spot;
		trial.recurses |= function_at(&callee) &&
				  function_at(&callee) == function_at(stuck);
		by_pointer += depth && callee.rule->kind != RULE_OUTERMOST &&
			      calls_by_pointer(&walk, &callee);

		enum step step = walk__step(&walk);

		if (step == STEP_CALLER)
			continue;
		/* Old frames easily lead to a null or a function pointer, as a fiber ends. */
		trial.is_whole = step == STEP_END &&
				 (trial.is_proven ||
				  (callee.rule->kind == RULE_OUTERMOST && !callee.rule->uncalled));
		/* The last is the C library's call of main(), or of a thread's function. */
		trial.has_rival = by_pointer > 1 || (by_pointer && !trial__is_likely(&trial) &&
						     has_pointer(&walk, stuck));
		break;
	}
	return trial;
}

/* Tries each slot above the @stuck frame's stack pointer as its frame record. */
struct slot_search {
	const struct walk *stuck;
	uint64_t slot;
	int trials;
};

/* Finds the next slot whose callers are whole. */
static bool slot_search__next(struct slot_search *search, struct trial *trial)
{
	const struct walk *stuck = search->stuck;

	while (search->slot < stuck->stack.start + stuck->stack.size &&
	       search->trials < MOST_TRIALS) {
		struct walk caller = *stuck;

		register_set__put(&caller.frame, stuck->arch->registers->fp, search->slot);
		search->slot += stuck->arch->word_size;
		if (!walk__try_rule(&caller, stuck->spot.rule) || caller.spot.rule->uncalled ||
		    stack_search__reach(stuck, &caller.spot, &stuck->spot) == REACH_NEVER)
			continue;
		search->trials++;
		*trial = follow_callers(caller, &stuck->spot);
		/* Or else it is a call of some other function, made before the room was taken. */
		if (trial->is_whole && (trial__is_likely(trial) || !trial->recurses))
			return true;
	}
	return false;
}

/* Finds a likely return address that lies within one of the frames of @callers. */
static bool slot_search__find_overlap(struct slot_search *search, struct walk callers,
				      struct trial *other)
{
	while (slot_search__next(search, other)) {
		while (walk__sp(&callers) < walk__sp(&other->caller) &&
		       walk__step(&callers) == STEP_CALLER)
			;
		if (trial__is_likely(other) && walk__sp(&callers) != walk__sp(&other->caller))
			return true;
	}
	return false;
}

/*
 * The frame's size is known only to the run, so it is sought. But the room that alloca() takes
 * still holds the frames of earlier calls, and they lead up to a live return address just as they
 * once did. If the call there names the stuck function, that shows them for what they are. If it is
 * through a pointer it does not, and the true return address may lie anywhere among them. Unless
 * only one answer is possible then, we give up rather than guess.
 */
static bool step_by_search(struct walk *walk)
{
	struct slot_search search = { walk, .slot = walk__sp(walk) };
	struct trial trial, other;

	if (!slot_search__next(&search, &trial))
		return false;
	if (!trial.is_proven && slot_search__find_overlap(&search, trial.caller, &other)) {
		if (!other.is_proven || has_pointer(walk, &walk->spot))
			return false;
		trial = other;
	}
	if (trial.is_proven ? trial.has_rival && has_pointer(walk, &walk->spot) :
			      trial.has_rival || trial.recurses)
		return false;
	*walk = trial.caller;
	return true;
}

bool stack_search__step(struct walk *walk)
{
	const struct arch_registers *registers = walk->arch->registers;
	const struct spot *spot = &walk->spot;
	struct rule inferred;

	if (spot->rule->cfa_register != registers->fp || !spot->rule->has_frame_record ||
	    !(walk->frame.known & register_bit(registers->sp)) || !rules__may_learn(walk->rules))
		return false;
	/* Most frames have a fixed size, which the instructions give. */
	inferred = rules__infer(walk->rules, spot->map->dso, spot__offset(spot), spot->interrupted);
	if (inferred.frame_size) {
		inferred.cfa_register = registers->sp;
		inferred.cfa_offset = inferred.frame_size;
	}
	if (inferred.kind == RULE_OFFSETS && inferred.cfa_register == registers->sp)
		return walk__try_rule(walk, &inferred);
	return step_by_search(walk);
}
