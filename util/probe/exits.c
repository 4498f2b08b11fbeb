#include "util/probe/exits.h"

#include <gelf.h>
#include <inttypes.h>

#include "util/base/text.h"
#include "util/dwarf/location.h"

enum { MOST_PARTS = 16, LONGEST_STACK_CHECK = 6 };

struct decoded_step {
	uint64_t address, target;
	enum effect_flow flow;
};

struct function_code {
	struct image *image;
	uint64_t entry;
	VEC(struct symbol) parts; /* the first holds the entry */
	VEC(struct decoded_step) steps;
	struct u64_map targets; /* of its jumps */
};

static void function_code__deinit(struct function_code *code)
{
	vec__free(&code->parts);
	vec__free(&code->steps);
	u64_map__deinit(&code->targets);
}

static bool is_jump(enum effect_flow flow)
{
	return flow == EFFECT_JUMP || flow == EFFECT_BRANCH;
}

static bool holds(const struct function_code *code, uint64_t address)
{
	vec__for_each(part, &code->parts)
		if (address >= part->start && address < part->end)
			return true;
	return false;
}

/* Whether the stack is as it was at the entry. Without unwind tables, it may be. */
static bool is_frameless(const struct function_code *code, uint64_t address)
{
	struct code_point entry = { code->entry, .cfi = image__cfi_at(code->image, code->entry) };
	struct code_point here = { address, .cfi = image__cfi_at(code->image, address) };
	struct location first = location__frame_address(&entry),
			now = location__frame_address(&here);

	return !location__is_known(&first) || (now.kind == first.kind && now.base == first.base &&
					       now.addend == first.addend && !now.load_count);
}

/* The function around @address, whether or not it has a name. NULL for a stub of the PLT. */
static const struct symbol *code_at(struct image *image, uint64_t address)
{
	const struct symbol *symbol = dso__find_symbol(image->dso, address);

	if (!symbol)
		return dso__find_unnamed(image->dso, address);
	return text__ends_with(symbol->name, "@plt") || text__starts_with(symbol->name, ".plt") ?
		       NULL :
		       symbol;
}

/* Compilers move what seldom runs to another place, which has no name once the file is stripped. */
static void add_cold_part(struct function_code *code, const struct decoded_step *jump)
{
	const struct symbol *part = code_at(code->image, jump->target);

	if (part && code->parts.len < MOST_PARTS &&
	    (strstr(part->name, ".cold") || !is_frameless(code, jump->address)))
		vec__push(&code->parts, *part);
}

static struct error *read_part(struct function_code *code, struct symbol part)
{
	struct effect effect;

	for (uint64_t address = part.start; address < part.end; address += effect.length) {
		if (!image__decode(code->image, address, &effect))
			return error__new("its instruction at %#" PRIx64 " cannot be decoded",
					  address);
		vec__push(&code->steps,
			  (struct decoded_step){ address, effect.target, effect.flow });
		if (!is_jump(effect.flow))
			continue;
		u64_map__at(&code->targets, effect.target);
		if (!holds(code, effect.target))
			add_cold_part(code, vec__last(&code->steps));
	}
	return NULL;
}

/* The cases of a switch are code that no instruction leads to by name. */
static bool has_frameless_switch(const struct function_code *code)
{
	bool reached = true;

	vec__for_each(step, &code->steps) {
		reached |= u64_map__find(&code->targets, step->address) != NULL;
		if (step->flow == EFFECT_PADDING || step->flow == EFFECT_TRAP)
			continue;
		if (!reached && is_frameless(code, step->address))
			return true;
		reached = effect_flow__goes_onward(step->flow);
	}
	return false;
}

static void classify(const struct function_code *code, const struct decoded_step *step,
		     struct function_exits *exits)
{
	struct function_exit exit = { step->address, EXIT_TAIL_CALL, 0 };

	if (step->flow == EFFECT_RETURN) {
		exit.kind = EXIT_RETURN;
	} else if (is_jump(step->flow) && !holds(code, step->target)) {
		exit.kind = step->flow == EFFECT_JUMP ? EXIT_TAIL_CALL : EXIT_TAIL_BRANCH;
		exit.callee = code_at(code->image, step->target) ? step->target : 0;
	} else if (step->flow == EFFECT_COMPUTED_JUMP) {
		if (!is_frameless(code, step->address) || has_frameless_switch(code))
			return;
	} else if (step->flow != EFFECT_IMPORT) {
		return;
	}
	exits->makes_tail_calls |= exit.kind != EXIT_RETURN;
	vec__push(&exits->list, exit);
}

struct error *function_exits__find(struct function_exits *exits, struct image *image,
				   uint64_t entry)
{
	SCOPED(function_code) struct function_code code = { image, .entry = entry };
	const struct symbol *symbol = image->dso ? code_at(image, entry) : NULL;

	if (!symbol)
		return error__new("nothing says where its code ends");
	vec__push(&code.parts, *symbol);
	for (size_t i = 0; i < code.parts.len; i++)
		TRY(read_part(&code, code.parts.items[i]));
	vec__for_each(step, &code.steps) {
		exits->makes_calls |= step->flow == EFFECT_CALL;
		classify(&code, step, exits);
	}
	exits->loops_to_entry = u64_map__find(&code.targets, entry) && !image->is_go;
	return NULL;
}

void function_exits__deinit(struct function_exits *exits)
{
	vec__free(&exits->list);
}

/* Bytes that look like a call may be the middle of other instructions. */
static bool starts_instruction(struct image *image, uint64_t wanted)
{
	const struct symbol *symbol = code_at(image, wanted);
	uint64_t address = symbol ? symbol->start : UINT64_MAX;
	struct effect effect;

	while (address < wanted && image__decode(image, address, &effect))
		address += effect.length;
	return address == wanted;
}

void image__find_return_sites(struct image *image, uint64_t entry, struct u64_vec *sites)
{
	const struct arch_registers *registers = image->arch->registers;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
		size_t size = segment.p_filesz;
		const uint8_t *bytes = segment.p_type == PT_LOAD && segment.p_flags & PF_X ?
					       dso__code(image->dso, segment.p_vaddr, &size) :
					       NULL;

		for (size_t at = 0; bytes && at + registers->call_size < size; at++) {
			uint64_t address = segment.p_vaddr + at, target;

			if (registers->call_target(bytes + at, address, &target) &&
			    target == entry && starts_instruction(image, address))
				vec__push(sites, address + registers->call_size);
		}
	}
}

uint64_t image__skip_stack_check(struct image *image, uint64_t entry)
{
	const struct symbol *symbol = image->is_go ? code_at(image, entry) : NULL;
	uint64_t address = entry, after = entry, grow_stack = 0;
	bool restarts = false;
	struct effect effect;

	for (size_t count = 0;
	     symbol && address < symbol->end && image__decode(image, address, &effect); count++) {
		address += effect.length;
		restarts |= effect.flow == EFFECT_JUMP && effect.target == entry;
		if (count >= LONGEST_STACK_CHECK || effect.flow != EFFECT_BRANCH)
			continue;
		/* A large frame takes two tests, which lead to the same place. */
		grow_stack = grow_stack ?: effect.target;
		after = effect.target == grow_stack ? address : after;
	}
	return restarts ? after : entry;
}
