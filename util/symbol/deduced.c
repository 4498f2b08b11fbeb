#include "util/symbol/deduced.h"

#include "arch/registers.h"

/* Most binaries have a few bytes of unknown start-up code, which are not worth a search of all. */
enum { MOST_SEARCHED_PER_BYTE = 256 };

/* A shorter stretch between known functions is their padding. */
enum { FUNCTION_ALIGNMENT = 16 };

/* From a place to another: a stretch of code, or a branch. */
struct leap {
	uint64_t from, to;
};

struct leaps VEC_MEMBERS(struct leap);

/* A place where a function may begin. */
struct code_break {
	uint64_t address;
	uint64_t padding; /* where that before it begins */
	uint64_t previous_end; /* of the unknown code before that */
	uint64_t entry; /* the last address from @padding to here that is referred to; or 0 */
	uint32_t certain_so_far; /* how many up to here, this included, are certain */
	uint32_t crossed_until; /* a branch crosses those from this to before that index */
	bool is_certain; /* it is called, or follows known code */
	bool is_crossed;
	bool follows_call, follows_switch;
};

struct deduction {
	const struct binary *binary;
	const struct arch *arch;
	VEC(struct code_break) breaks;
	uint64_t end, size; /* of the unknown code so far */
	bool knows_references;
	struct u64_vec called;
	struct leaps branches, jumps;
};

static void deduction__deinit(struct deduction *deduction)
{
	vec__free(&deduction->breaks);
	vec__free(&deduction->called);
	vec__free(&deduction->branches);
	vec__free(&deduction->jumps);
}

static int by_origin(const void *a, const void *b)
{
	return COMPARE(((const struct leap *)a)->from, ((const struct leap *)b)->from);
}

/* Constants may share a segment with code, so sections are better where there are any. */
static void list_code(const struct binary *binary, struct leaps *code)
{
	binary__for_each_section(section, binary)
		if (section.header.sh_flags & SHF_EXECINSTR)
			vec__push(code,
				  (struct leap){ section.header.sh_addr,
						 section.header.sh_addr + section.header.sh_size });
	if (code->len)
		return;
	vec__for_each(segment, &binary->segments)
		if (segment->executable)
			vec__push(code, (struct leap){ segment->address,
						       segment->address + segment->file_size });
}

static void list_known(const struct symtab *symtab, struct leaps *known)
{
	for (size_t i = 0; i < symtab->symbols.len; i++) {
		const struct symbol *symbol = &symtab->symbols.items[i];

		vec__push(known,
			  (struct leap){ symbol->start,
					 symtab->sizeless.items[i] ? symbol->start : symbol->end });
	}
}

static void list_unknown(const struct binary *binary, struct leaps *known, struct leaps *unknown)
{
	AUTO_VEC struct leaps code = { 0 };
	uint64_t at = 0;
	size_t next = 0;

	list_code(binary, &code);
	vec__sort(&code, by_origin);
	vec__sort(known, by_origin);
	vec__for_each(section, &code) {
		for (at = MAX(at, section->from); at < section->to;) {
			struct leap skipped = { section->to, section->to };

			if (next < known->len && known->items[next].from < section->to)
				skipped = known->items[next++];
			if (at < skipped.from && skipped.from - at >= FUNCTION_ALIGNMENT)
				vec__push(unknown, (struct leap){ at, skipped.from });
			at = MAX(at, skipped.to);
		}
	}
}

/* Older assemblers fill with moves of a register to itself. */
static bool is_filler(const struct effect *effect)
{
	const struct transfer *move = effect->transfers;

	return effect->flow == EFFECT_PADDING ||
	       (effect->transfer_count == 1 && move->kind == TRANSFER_SUM &&
		move->number == move->base && !move->offset);
}

static void note_target(struct deduction *deduction, const struct leap *stretch, uint64_t address,
			const struct effect *effect)
{
	if (effect->flow == EFFECT_CALL)
		vec__push(&deduction->called, effect->target);
	else if (stretch->from <= effect->target && effect->target < stretch->to)
		vec__push(effect->flow == EFFECT_JUMP ? &deduction->jumps : &deduction->branches,
			  (struct leap){ address, effect->target });
}

static void add_break(struct deduction *deduction, const struct leap *stretch, uint64_t address,
		      enum effect_flow before)
{
	vec__push(&deduction->breaks,
		  (struct code_break){ address, MAX(deduction->end, stretch->from), deduction->end,
				       .is_certain = deduction->end <= stretch->from,
				       .follows_call = before == EFFECT_CALL,
				       .follows_switch = before == EFFECT_COMPUTED_JUMP });
}

static void decode(struct deduction *deduction, const struct leap *stretch)
{
	size_t size = stretch->to - stretch->from;
	const uint8_t *code = binary__contents(deduction->binary, stretch->from, &size);
	enum effect_flow before = EFFECT_RETURN;
	struct effect effect;

	for (size_t at = 0; code && at < size; at += effect.length) {
		uint64_t address = stretch->from + at;
		bool is_reached = effect_flow__goes_onward(before);

		/* Some linkers fill with zeros, of which an odd number would swallow a byte. */
		if ((!is_reached && !code[at]) ||
		    !deduction->arch->registers->effect(code + at, size - at, address, &effect))
			effect = (struct effect){ .flow = EFFECT_TRAP, .length = 1 };
		if (is_filler(&effect) || (effect.flow == EFFECT_TRAP && !is_reached))
			continue;
		if (!is_reached || before == EFFECT_CALL)
			add_break(deduction, stretch, address, before);
		if (effect.target)
			note_target(deduction, stretch, address, &effect);
		deduction->end = address + effect.length;
		deduction->size += effect.length;
		before = effect.flow;
	}
}

/* The one at @address, or whose padding holds that. */
static struct code_break *break_at(const struct deduction *deduction, uint64_t address)
{
	size_t after = vec__upper_bound(&deduction->breaks, padding, address);
	struct code_break *found = after ? &deduction->breaks.items[after - 1] : NULL;

	return found && address <= found->address ? found : NULL;
}

/* A function may begin with nops, as room for a patch, and those look like padding. */
static struct code_break *refer_to(const struct deduction *deduction, uint64_t address)
{
	struct code_break *found = address < deduction->end ? break_at(deduction, address) : NULL;

	if (found)
		found->entry = MAX(found->entry, address);
	return found;
}

static void follow_calls(struct deduction *deduction)
{
	uint32_t count = 0;

	vec__for_each(target, &deduction->called) {
		struct code_break *callee = refer_to(deduction, *target);

		if (callee)
			callee->is_certain = true;
	}
	vec__for_each(each, &deduction->breaks)
		each->certain_so_far = count += each->is_certain;
}

/* Calls mostly return, so what follows one needs at least to have been aligned. */
static bool may_be_entry(const struct code_break *place)
{
	return !place->is_crossed && (!place->follows_call || place->padding < place->address);
}

/*
 * A leap over the certain start of a function has left its own. One that always jumps, and to where
 * nothing else leads, may have too.
 */
static void follow_leaps(struct deduction *deduction, const struct leaps *leaps, bool always_jump)
{
	struct code_break *all = deduction->breaks.items;
	uint32_t until = 0;

	vec__for_each(leap, leaps) {
		const struct code_break *target = break_at(deduction, leap->to);
		uint64_t to = target ? target->address : leap->to;
		size_t first = vec__upper_bound(&deduction->breaks, address, MIN(leap->from, to));
		size_t end = vec__upper_bound(&deduction->breaks, address, MAX(leap->from, to));
		bool may_enter = target && may_be_entry(target);

		if (!first || first == end)
			continue;
		if (all[first - 1].certain_so_far != all[end - 1].certain_so_far) {
			if (may_enter)
				refer_to(deduction, leap->to);
		} else if (!always_jump || !may_enter) {
			all[first].crossed_until = MAX(all[first].crossed_until, end);
		}
	}
	for (size_t i = 0; i < deduction->breaks.len; i++) {
		until = MAX(until, all[i].crossed_until);
		all[i].is_crossed = i < until;
	}
}

/* Relocations, init arrays and tables of methods all hold addresses as aligned words. */
static void find_references(const struct deduction *deduction, const struct segment *segment)
{
	size_t size = segment->file_size, word_size = deduction->arch->word_size;
	const uint8_t *bytes = binary__contents(deduction->binary, segment->address, &size);

	for (size_t at = 0; bytes && at + word_size <= size; at += word_size) {
		uint64_t word = 0;

		memcpy(&word, bytes + at, word_size);
		refer_to(deduction, le64toh(word));
	}
	for (size_t at = 0; bytes && segment->executable && at < size; at++) {
		uint64_t target;

		if (deduction->arch->registers->reference(bytes + at, size - at,
							  segment->address + at, &target))
			refer_to(deduction, target);
	}
}

static void add_functions(const struct deduction *deduction, struct symtab *symtab)
{
	struct symbol *function = NULL;
	bool has_switch = false;

	vec__for_each(each, &deduction->breaks) {
		has_switch |= each->follows_switch && deduction->knows_references;
		if (!each->is_certain &&
		    (each->is_crossed || (!each->entry && (has_switch || each->follows_call))))
			continue;
		if (function)
			function->end = each->previous_end;
		symtab__add(symtab, (struct candidate){ .symbol = { each->entry ?: each->address,
								    deduction->end, "" } });
		function = &vec__last(&symtab->candidates)->symbol;
		has_switch = false;
	}
}

void deduced__read(const struct binary *shared, const struct symtab *named,
		   const struct symtab *unnamed, struct symtab *deduced)
{
	AUTO(binary) struct binary *binary = binary__share(shared);
	SCOPED(deduction) struct deduction deduction = { .binary = binary };
	AUTO_VEC struct leaps known = { 0 }, unknown = { 0 };
	GElf_Ehdr header;

	if (gelf_getehdr(binary->file.elf, &header))
		deduction.arch = arch__by_elf_machine(header.e_machine);
	if (!deduction.arch || !deduction.arch->registers->reference || binary->is_module)
		return;
	list_known(named, &known);
	list_known(unnamed, &known);
	list_unknown(binary, &known, &unknown);
	vec__for_each(stretch, &unknown)
		decode(&deduction, stretch);
	vec__push(&deduction.called, header.e_entry);
	follow_calls(&deduction);
	follow_leaps(&deduction, &deduction.branches, false);
	follow_leaps(&deduction, &deduction.jumps, true);
	deduction.knows_references = binary->size / MOST_SEARCHED_PER_BYTE <= deduction.size;
	vec__for_each(segment, &binary->segments)
		if (deduction.knows_references)
			find_references(&deduction, segment);
	add_functions(&deduction, deduced);
}
