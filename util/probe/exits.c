#include "util/probe/exits.h"

#include <gelf.h>
#include <inttypes.h>

#include "util/dwarf/die.h"
#include "util/dwarf/location.h"
#include "util/probe/function.h"

enum { MOST_PARTS = 16, LONGEST_STACK_CHECK = 6, DEEPEST_CALL = 16, MOST_CALLEES = 256 };

struct decoded_step {
	uint64_t address, target;
	enum effect_flow flow;
	uint8_t length;
};

struct function_code {
	struct image *image;
	uint64_t entry;
	VEC(struct symbol) parts; /* the first holds the entry */
	VEC(struct decoded_step) steps;
	struct u64_map targets; /* of its jumps */
	bool reads_return_address;
	uint64_t changed;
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

static struct location frame_address_at(struct image *image, uint64_t address)
{
	return location__frame_address(
		&(struct code_point){ address, .cfi = image__cfi_at(image, address) });
}

/* Whether the stack is as it was at the entry. Without unwind tables, it may be. */
static bool is_frameless(const struct function_code *code, uint64_t address)
{
	struct location first = frame_address_at(code->image, code->entry);
	struct location now = frame_address_at(code->image, address);

	return !location__is_known(&first) || (now.kind == first.kind && now.base == first.base &&
					       now.addend == first.addend && !now.load_count);
}

static bool reads_return_address(const struct function_code *code, uint64_t address,
				 const struct effect *effect)
{
	const struct transfer *load = effect->transfers;

	if (effect->flow != EFFECT_ONWARD || !effect->transfer_count || load->kind != TRANSFER_LOAD)
		return false;

	struct location frame = frame_address_at(code->image, address);

	return frame.kind == LOCATION_REGISTER && frame.base == load->base &&
	       frame.addend - code->image->arch->word_size == load->offset;
}

static uint64_t changed_by(const struct effect *effect)
{
	uint64_t changed = effect->clobbered;

	for (int i = 0; i < effect->transfer_count; i++)
		if (effect->transfers[i].kind != TRANSFER_STORE)
			changed |= UINT64_C(1) << effect->transfers[i].number;
	return changed;
}

/* Compilers move what seldom runs to another place, which has no name once the file is stripped. */
static void add_cold_part(struct function_code *code, const struct decoded_step *jump)
{
	const struct symbol *part = image__code_at(code->image, jump->target);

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
		vec__push(&code->steps, (struct decoded_step){ address, effect.target, effect.flow,
							       effect.length });
		code->reads_return_address |= reads_return_address(code, address, &effect);
		code->changed |= changed_by(&effect);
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

static bool has_tail_call_site(Dwarf_Die *scope, const struct decoded_step *jump, int depth)
{
	die__for_each_child(child, scope) {
		Dwarf_Attribute attribute;
		Dwarf_Addr at;

		if (depth < DEEPEST_SCOPE && has_tail_call_site(child, jump, depth + 1))
			return true;
		if (!dwarf_hasattr(child, DW_AT_call_tail_call) &&
		    !dwarf_hasattr(child, DW_AT_GNU_tail_call))
			continue;
		/* clang gives the jump's address, and gcc the one after it. */
		if (!dwarf_formaddr(dwarf_attr(child, DW_AT_call_pc, &attribute), &at))
			at += jump->length;
		else if (dwarf_formaddr(dwarf_attr(child, DW_AT_call_return_pc, &attribute), &at) &&
			 dwarf_lowpc(child, &at))
			continue;
		if (at == jump->address + jump->length)
			return true;
	}
	return false;
}

static bool may_leave_by_pointer(const struct function_code *code, const struct decoded_step *step)
{
	return step->flow == EFFECT_COMPUTED_JUMP && is_frameless(code, step->address);
}

/* A jump through a register may serve a switch. If there are several, only DWARF tells which do. */
static void add_computed_exits(const struct function_code *code, struct function_exits *exits)
{
	AUTO_VEC struct die_vec scopes = { 0 };
	size_t count = 0;

	vec__for_each(step, &code->steps)
		count += may_leave_by_pointer(code, step);

	bool has_switch = count && has_frameless_switch(code);

	if (has_switch && count == 1)
		return;
	if (has_switch && code->image->debuginfo)
		debuginfo__scopes_at(code->image->debuginfo, code->entry, &scopes);
	exits->may_lack_some = has_switch && !(scopes.len && die__lists_calls(scopes.items));
	vec__for_each(step, &code->steps)
		if (may_leave_by_pointer(code, step) &&
		    (!has_switch || (scopes.len && has_tail_call_site(scopes.items, step, 0))))
			vec__push(&exits->list,
				  (struct function_exit){ step->address, EXIT_TAIL_CALL, 0 });
}

static void classify(const struct function_code *code, const struct decoded_step *step,
		     struct function_exits *exits)
{
	struct function_exit exit = { step->address, EXIT_TAIL_CALL, 0 };

	if (step->flow == EFFECT_CALL)
		vec__push(&exits->calls, step->target);
	if (step->flow == EFFECT_RETURN) {
		exit.kind = EXIT_RETURN;
	} else if (is_jump(step->flow) && !holds(code, step->target)) {
		exit.kind = step->flow == EFFECT_JUMP ? EXIT_TAIL_CALL : EXIT_TAIL_BRANCH;
		exit.callee = image__code_at(code->image, step->target) ? step->target : 0;
	} else if (step->flow != EFFECT_IMPORT) {
		return;
	}
	vec__push(&exits->list, exit);
}

struct error *function_exits__find(struct function_exits *exits, struct image *image,
				   uint64_t entry)
{
	SCOPED(function_code) struct function_code code = { image, .entry = entry };
	const struct symbol *symbol = image__code_at(image, entry);

	if (!symbol)
		return error__new("nothing says where its code ends");
	vec__push(&code.parts, *symbol);
	for (size_t i = 0; i < code.parts.len; i++)
		TRY(read_part(&code, code.parts.items[i]));
	vec__for_each(step, &code.steps)
		classify(&code, step, exits);
	add_computed_exits(&code, exits);
	vec__for_each(exit, &exits->list)
		exits->makes_tail_calls |= exit->kind != EXIT_RETURN;
	exits->reads_return_address = code.reads_return_address;
	exits->changed = code.changed;
	exits->loops_to_entry = u64_map__find(&code.targets, entry) && !image->is_go;
	return NULL;
}

void function_exits__deinit(struct function_exits *exits)
{
	vec__free(&exits->list);
	vec__free(&exits->calls);
}

/* A walk through all that a function calls, as far as the first that is not self-contained. */
struct call_walk {
	struct image *image;
	struct u64_map proven; /* the functions that have passed */
	uint64_t changed; /* as in struct function_exits; code out of sight may change any */
};

static void call_walk__deinit(struct call_walk *walk)
{
	u64_map__deinit(&walk->proven);
}

/* A function that recurses runs out of @depth. */
static bool is_self_contained(struct call_walk *walk, uint64_t entry, int depth)
{
	SCOPED(function_exits) struct function_exits exits = { 0 };

	if (u64_map__find(&walk->proven, entry))
		return true;
	if (!entry || !image__code_at(walk->image, entry)) {
		walk->changed = UINT64_MAX;
		return false;
	}
	if (!depth || walk->proven.entries.len > MOST_CALLEES ||
	    !succeeded(function_exits__find(&exits, walk->image, entry)))
		return false;
	walk->changed |= exits.changed;
	if (exits.may_lack_some || exits.reads_return_address)
		return false;
	vec__for_each(exit, &exits.list)
		if (exit->kind != EXIT_RETURN)
			vec__push(&exits.calls, exit->callee);
	vec__for_each(callee, &exits.calls)
		if (!is_self_contained(walk, *callee, depth - 1))
			return false;
	u64_map__at(&walk->proven, entry);
	return true;
}

bool image__is_self_contained(struct image *image, uint64_t entry)
{
	SCOPED(call_walk) struct call_walk walk = { .image = image };

	return is_self_contained(&walk, entry, DEEPEST_CALL);
}

bool image__changes_register(struct image *image, uint64_t entry, unsigned int number)
{
	SCOPED(call_walk) struct call_walk walk = { .image = image };

	is_self_contained(&walk, entry, DEEPEST_CALL);
	return walk.changed >> number & 1;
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

			/* Bytes that look like a call may be the middle of other instructions. */
			if (registers->call_target(bytes + at, address, &target) &&
			    target == entry && image__instruction_start(image, address) == address)
				vec__push(sites, address + registers->call_size);
		}
	}
}

uint64_t image__skip_stack_check(struct image *image, uint64_t entry)
{
	const struct symbol *symbol = image->is_go ? image__code_at(image, entry) : NULL;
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
