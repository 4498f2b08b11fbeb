#include "util/unwind/walk.h"

#include "util/unwind/expression.h"

/* Without a symbol, how far into a function we trust that we are still in it. */
enum { NAMELESS_FUNCTION_SIZE = 64 };

bool walk__locate(struct walk *walk)
{
	walk->place = walk__pc(walk) - !walk->interrupted;
	walk->map = maps__find(walk->maps, walk->place);
	if (unlikely(!walk->map))
		return false;
	walk->rule = rules__find(walk->rules, walk->map->dso, walk->place - walk->map->bias);
	return walk->rule->kind != RULE_NOT_CODE;
}

/* What the dso of @map calls the process's @address. */
static uint64_t dso_address(const struct map *map, uint64_t address)
{
	return dso__address(map->dso, address - map->bias);
}

static bool find_return_address(const struct walk *walk, const struct rule *rule, uint64_t cfa,
				uint64_t *address)
{
	if (likely(rule->return_register == ARCH_NO_REGISTER))
		return stack_copy__read(&walk->stack, cfa + rule->return_at, address);
	return register_set__get(&walk->frame, rule->return_register, address);
}

static bool step_by_offsets(struct walk *walk, const struct rule *rule)
{
	const struct arch_registers *registers = walk->arch->registers;
	struct register_set *frame = &walk->frame;
	uint64_t sp = frame->registers[registers->sp];
	uint64_t cfa, pc, known = frame->known & registers->callee_saved;

	/* Stacks grow down, and only a function that has made no call can have an empty frame. */
	if (!rule__cfa(rule, walk->arch, frame, &cfa) || cfa < sp + !walk->interrupted ||
	    !find_return_address(walk, rule, cfa, &pc))
		return false;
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
	return true;
}

/* Whether the instruction before @return_address calls the function that the walk is in. */
static bool is_call_to_here(struct walk *walk, uint64_t return_address)
{
	const struct arch_registers *registers = walk->arch->registers;
	uint64_t call = (return_address & registers->code_address_mask) - registers->call_size;
	uint64_t here = dso_address(walk->map, walk->place), callee;
	size_t size = registers->call_size;
	const struct symbol *symbol;
	const uint8_t *code;

	if (call < walk->map->start || call >= walk->map->end)
		return false;
	call = dso_address(walk->map, call);
	code = dso__code(walk->map->dso, call, &size);
	if (!code || size < registers->call_size || !registers->call_target(code, call, &callee) ||
	    callee > here)
		return false;
	symbol = dso__find_symbol(walk->map->dso, here);
	return symbol ? symbol->start == callee : here - callee < NAMELESS_FUNCTION_SIZE;
}

/*
 * A function that is a leaf, or in its prologue or epilogue, has no frame record, and the frame
 * pointer would skip its caller. The sign is a return address that is still where the call left it.
 */
static bool step_without_record(struct walk *walk)
{
	const struct arch_registers *registers = walk->arch->registers;
	struct rule rule = rule__on_entry(walk->arch);
	uint64_t fp = walk->frame.registers[registers->fp];
	uint64_t cfa, word, return_address;

	if (dso__kind(walk->map->dso) == DSO_JIT ||
	    !rule__cfa(&rule, walk->arch, &walk->frame, &cfa))
		return false;
	/* The frame pointer has been pushed, but not yet set. */
	if (registers->link == ARCH_NO_REGISTER && find_return_address(walk, &rule, cfa, &word) &&
	    word == fp) {
		rule.cfa_offset += walk->arch->word_size;
		cfa += walk->arch->word_size;
	}
	if (!find_return_address(walk, &rule, cfa, &return_address))
		return false;
	/* A link register keeps its value after it has been stored in the record. */
	if (registers->link != ARCH_NO_REGISTER &&
	    stack_copy__read(&walk->stack, fp + walk->arch->word_size, &word) &&
	    word == return_address)
		return false;
	return is_call_to_here(walk, return_address) && step_by_offsets(walk, &rule);
}

bool walk__could_return_to(struct walk *walk, uint64_t address)
{
	const struct arch_registers *registers = walk->arch->registers;
	uint64_t pc = address & registers->code_address_mask;
	const struct map *map = maps__find(walk->maps, pc - 1);
	size_t size = ARCH_LONGEST_CALL;
	const uint8_t *code;

	if (!map || dso__kind(map->dso) != DSO_FILE)
		return true;
	code = dso__code(map->dso, dso_address(map, pc) - ARCH_LONGEST_CALL, &size);
	return !code || size < ARCH_LONGEST_CALL || registers->ends_in_call(code) ||
	       rules__find(walk->rules, map->dso, pc - 1 - map->bias)->signal_frame;
}

static bool step_by_frame_pointer(struct walk *walk)
{
	const struct arch_registers *registers = walk->arch->registers;
	uint64_t fp = walk->frame.registers[registers->fp], return_address;

	if (walk->interrupted && step_without_record(walk))
		return true;
	if (fp % walk->arch->word_size || fp < walk->frame.registers[registers->sp] ||
	    !stack_copy__read(&walk->stack, fp + walk->arch->word_size, &return_address) ||
	    !walk__could_return_to(walk, return_address) || !step_by_offsets(walk, walk->rule))
		return false;
	/*
	 * Nothing says where other registers were saved. Nor, unless calls push, where in the frame
	 * the record is: the stack pointer is then only a lower bound.
	 */
	walk->frame.known &= ~registers->callee_saved | register_bit(registers->fp);
	if (registers->link != ARCH_NO_REGISTER)
		walk->frame.known &= ~register_bit(registers->sp);
	return true;
}

static bool step_by_expression(struct walk *walk)
{
	const struct arch_registers *registers = walk->arch->registers;
	struct cfi *cfi = &rules__of(walk->rules, walk->map->dso)->cfi;
	uint64_t address = dso_address(walk->map, walk->place);
	AUTO_FREE Dwarf_Frame *row = NULL;

	if (!walk->remote ||
	    !remote__step(walk->remote, cfi, walk->place, address, &walk->stack, &walk->frame)) {
		row = cfi__row(cfi, address);
		if (!row || !expression__step(row, walk->arch, &walk->stack, &walk->frame))
			return false;
	}
	if (!walk->rule->signal_frame)
		walk->frame.known &= registers->callee_saved | register_bit(registers->sp) |
				     register_bit(registers->pc);
	return true;
}

static bool step_out_of_signal(struct walk *walk)
{
	const struct arch_registers *registers = walk->arch->registers;
	struct register_set interrupted = { 0 };
	uint64_t slot, value;

	if (!register_set__get(&walk->frame, registers->sp, &slot))
		return false;
	slot += registers->sigreturn->registers_at;
	for (int number = 0; number < registers->count; number++, slot += walk->arch->word_size) {
		if (!stack_copy__read(&walk->stack, slot, &value))
			return false;
		register_set__put(&interrupted, number, value);
	}
	walk->frame = interrupted;
	return true;
}

static bool follow_rule(struct walk *walk)
{
	if (likely(walk->rule->kind == RULE_OFFSETS))
		return step_by_offsets(walk, walk->rule);
	switch (walk->rule->kind) {
	case RULE_FRAME_POINTER:
		return step_by_frame_pointer(walk);
	case RULE_EXPRESSION:
		return step_by_expression(walk);
	case RULE_SIGRETURN:
		return step_out_of_signal(walk);
	default:
		return false;
	}
}

bool walk__step(struct walk *walk)
{
	if (!follow_rule(walk))
		return false;
	walk->interrupted = walk->rule->signal_frame;
	return true;
}
