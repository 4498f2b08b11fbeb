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

static bool calls_by_pointer(const struct walk *walk, const struct spot *caller)
{
	uint64_t target;

	return !caller->interrupted && !caller->rule->signal_frame &&
	       !walk__direct_call(walk, caller, &target);
}

/* As a number in data or code, or as what x86-64's lea adds to the address after it. */
static bool mentions(const Elf_Data *section, uint64_t section_address, uint32_t address)
{
	enum { LEA = 0x8d };
	const uint8_t *bytes = section->d_buf;
	uint32_t number;

	for (size_t at = 0; bytes && at + sizeof(number) <= section->d_size; at++) {
		memcpy(&number, bytes + at, sizeof(number));
		if (number == address ||
		    (at >= 2 && bytes[at - 2] == LEA &&
		     (uint32_t)(section_address + at + sizeof(number) + number) == address))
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
		    header.sh_type != SHT_DYNSYM && (data = elf_rawdata(section, NULL)) &&
		    mentions(data, header.sh_addr, address))
			return true;
	}
	return false;
}

/* Whether the binary takes the address of the function at @spot. */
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
	bool is_whole; /* and each call fits the frame below it */
	bool is_proven; /* the first call is of the stuck function */
	bool recurses; /* the stuck function is among the callers */
	bool has_rival; /* a later call through a pointer could be of the stuck function too */
};

static struct trial follow_callers(struct walk walk, const struct spot *stuck)
{
	struct trial trial = { .is_proven = reach(&walk, &walk.spot, stuck) == REACH_SURELY };
	struct spot callee = *stuck;
	int by_pointer = 0;

	for (int depth = 0; depth < LONGEST_TRIAL; depth++) {
		enum reach fit = reach(&walk, &walk.spot, &callee);

		if (fit == REACH_NEVER ||
		    (fit == REACH_PERHAPS && reach(&walk, &walk.spot, stuck) == REACH_SURELY))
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
		trial.has_rival = by_pointer > 1;
		break;
	}
	return trial;
}

/*
 * The frame's size is known only to the run, so each slot is tried as its frame record. But the
 * room that alloca() takes still holds the frames of earlier calls, and they lead up to the true
 * return address just as they once did. If the call there names the stuck function, that shows
 * them for what they are. If it is through a pointer it does not, and we give up rather than guess.
 */
static bool search(struct walk *walk)
{
	uint64_t end = walk->stack.start + walk->stack.size;
	int trials = 0;

	for (uint64_t slot = walk__sp(walk); slot < end && trials < MOST_TRIALS;
	     slot += walk->arch->word_size) {
		struct walk caller = *walk;
		struct trial trial;

		register_set__put(&caller.frame, walk->arch->registers->fp, slot);
		if (!walk__try_rule(&caller, walk->spot.rule) || caller.spot.rule->uncalled ||
		    reach(walk, &caller.spot, &walk->spot) == REACH_NEVER)
			continue;
		trials++;
		trial = follow_callers(caller, &walk->spot);
		/* The second is a call of some other function, made before the room was taken. */
		if (!trial.is_whole ||
		    (!trial.is_proven && trial.recurses && !calls_by_pointer(walk, &caller.spot)))
			continue;
		if (trial.is_proven ? trial.has_rival && has_pointer(walk, &walk->spot) :
				      trial.has_rival || trial.recurses)
			return false;
		*walk = caller;
		return true;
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
