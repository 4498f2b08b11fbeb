#include "util/unwind/generated.h"

#include <errno.h>
#include <sys/uio.h>

#include "util/unwind/frame-record.h"

enum {
	CODE_READ_SIZE = 16384,
	MOST_READS = 500, /* in a second: following that much code can take a millisecond */
	MOST_FACTS = 1 << 18,
	ENTRY_ALIGNMENT = 16,
	SEARCHED_WORDS = 256, /* of a frame, for its return address */
};

static struct dso_rules *own_rules(const struct walk *walk)
{
	return rules__of(walk->rules, walk->spot.map->dso);
}

static bool is_running(const struct walk *walk)
{
	return walk->live_pid && own_rules(walk)->ended_pid != walk->live_pid;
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
	code->start = spot->place - MIN(spot->place - spot->map->start, CODE_READ_SIZE / 2);
	code->size = MIN(CODE_READ_SIZE, spot->map->end - code->start);
	if (!may_read_code(walk))
		return false;

	ssize_t size = process_vm_readv((pid_t)walk->live_pid, &(struct iovec){ bytes, code->size },
					1, &(struct iovec){ (void *)code->start, code->size }, 1,
					0);

	if (size < 0 && errno == ESRCH)
		own_rules(walk)->ended_pid = walk->live_pid;
	return size == (ssize_t)code->size;
}

/*
 * The walk's function, with how far into it the walk is; or NULL. Until a JIT ends, its map grows.
 * Symbols are read on first use, so only a walk that may learn asks for them.
 */
static const struct symbol *find_function(const struct walk *walk, uint64_t *offset)
{
	const struct spot *spot = &walk->spot;
	struct dso *dso = spot->map->dso;

	if (is_running(walk) || !rules__may_learn(walk->rules))
		return NULL;

	uint64_t address = dso__address(dso, map__offset(spot->map, spot->place, walk->time));
	const struct symbol *function = dso__find_symbol(dso, address);

	if (function)
		*offset = address - function->start;
	return function;
}

static bool read_from_jitdump(const struct walk *walk, struct code_view *code)
{
	uint64_t offset;
	const struct symbol *function = find_function(walk, &offset);

	if (!function)
		return false;
	code->start = walk->spot.place - offset;
	code->size = function->end - function->start;
	code->bytes = dso__code(walk->spot.map->dso, function->start, &code->size);
	return code->bytes;
}

/* A JIT may reuse an address, so what was worked out lasts a second, or until the process ends. */
static struct rule rule_from_memory(const struct walk *walk)
{
	const struct spot *spot = &walk->spot;
	struct dso_rules *own = own_rules(walk);
	const struct rule *known = inference__recall(&own->inference, spot->place);
	bool stale = walk->time - own->inferred_since > NSEC_PER_SEC;
	uint8_t bytes[CODE_READ_SIZE];
	struct code_view code = { .arch = walk->arch };

	if ((known && !stale) || !(is_running(walk) ? read_from_process(walk, &code, bytes) :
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

	return walk__find_caller_at(walk, slot, caller) && !spot__is_generated(caller) &&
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

/* Stands for the walk's function, or if that has no name, for its place. */
static uint64_t function_key(const struct walk *walk)
{
	uint64_t offset;
	const struct symbol *function = find_function(walk, &offset);

	return function ? function->start : walk->spot.place;
}

/* A fact about a function is one of these, or an address that it returns to. */
enum { KEEPS_RECORD, HAS_KNOWN_CALLER };

static bool is_known(const struct walk *walk, uint64_t function, uint64_t fact)
{
	return u64_map__find(&own_rules(walk)->facts, hash__pair(function, fact));
}

static void note(const struct walk *walk, uint64_t function, uint64_t fact)
{
	struct u64_map *facts = &own_rules(walk)->facts;

	if (is_known(walk, function, fact) || !rules__may_learn(walk->rules))
		return;
	if (facts->entries.len == MOST_FACTS)
		u64_map__deinit(facts);
	u64_map__at(facts, hash__pair(function, fact));
}

/* For a frame whose return address is at @slot, and which has not changed the frame pointer. */
static bool step_to_slot(struct walk *walk, uint64_t slot)
{
	const struct arch_registers *registers = walk->arch->registers;
	struct rule rule = rule__on_entry(walk->arch);

	rule.cfa_offset += (int32_t)(slot - walk__sp(walk));
	if (!walk__try_rule(walk, &rule))
		return false;
	if (rule.cfa_offset > walk->arch->word_size)
		walk->frame.known &= ~registers->callee_saved | register_bit(registers->fp);
	return true;
}

/* Whether the frames from the return address at @slot could lead up to the frame record. */
static bool leads_to_record(struct walk walk, uint64_t slot)
{
	uint64_t cfa = walk__fp(&walk) + 2 * walk.arch->word_size;

	if (!step_to_slot(&walk, slot))
		return false;
	while (walk__sp(&walk) < cfa) {
		uint64_t sp = walk__sp(&walk);

		if (spot__is_generated(&walk.spot))
			return true;
		if (walk__step(&walk) != STEP_CALLER || walk__sp(&walk) <= sp)
			return false;
	}
	return walk__sp(&walk) == cfa;
}

/*
 * If the return address at @slot is the walk's, the frame record is that of a caller. Whether known
 * calls lead from the one to the other, or there is no record.
 */
static bool explains_record(const struct walk *walk, uint64_t slot)
{
	uint64_t in_record = walk__fp(walk) + walk->arch->word_size;
	struct walk owner = *walk;
	struct spot recorded, next;

	if (in_record <= slot || !walk__find_caller_at(walk, in_record, &recorded))
		return true;
	for (uint64_t first = slot; slot < in_record; slot += walk->arch->word_size) {
		if (!walk__find_caller_at(walk, slot, &next) ||
		    (slot > first && !is_known(&owner, function_key(&owner), next.place)))
			continue;
		owner.spot = next;
		if (!spot__is_generated(&next))
			return leads_to_record(*walk, slot);
		if (is_known(&owner, function_key(&owner), recorded.place))
			return true;
	}
	return false;
}

/*
 * At a function's first instruction, or where all that it has pushed is the frame pointer. The
 * record of a call that is over can look like the latter.
 */
static bool step_out_of_prologue(struct walk *walk)
{
	uint64_t sp = walk__sp(walk), offset, top;

	if (!walk->spot.interrupted)
		return false;
	if (find_function(walk, &offset) && !offset)
		return step_to_slot(walk, sp);
	return stack_copy__read(&walk->stack, sp, &top) && top == walk__fp(walk) && top > sp &&
	       explains_record(walk, sp + walk->arch->word_size) &&
	       step_to_slot(walk, sp + walk->arch->word_size);
}

/*
 * A frame may hold the return addresses of calls that are over. So one is believed only if it is
 * known to be of a call of this function, no other up to the frame record is, and it explains that.
 */
static bool step_to_known_caller(struct walk *walk, uint64_t function)
{
	size_t word = walk->arch->word_size, count = 0;
	uint64_t sp = walk__sp(walk), found = 0;
	uint64_t in_record = walk__fp(walk) + word;
	struct spot caller;

	if (!is_known(walk, function, HAS_KNOWN_CALLER))
		return false;
	for (uint64_t slot = sp; slot - sp < SEARCHED_WORDS * word; slot += word) {
		if (walk__find_caller_at(walk, slot, &caller) &&
		    is_known(walk, function, caller.place)) {
			if (slot == sp && walk->spot.interrupted && explains_record(walk, slot))
				return step_to_slot(walk, slot);
			found = slot;
			count++;
		}
		if (slot == in_record)
			break;
	}
	if (count != 1)
		return false;
	if (found == in_record)
		return frame_record__step(walk);
	return explains_record(walk, found) && step_to_slot(walk, found);
}

/*
 * A stub through which native code enters generated code may keep the address that it was told to
 * call, as a JVM's does. @pointer is a word of the walk's frame.
 */
static bool is_target_of_stub(const struct walk *walk, const struct walk *pointer)
{
	struct spot caller;

	return (pointer->spot.place + 1) % ENTRY_ALIGNMENT == 0 &&
	       is_known(pointer, function_key(pointer), walk->spot.place) &&
	       find_native_caller_at(walk, walk__fp(walk) + walk->arch->word_size, &caller);
}

/* Whether the record could as well be that of a caller, whose return address lies below it. */
static bool may_hide_caller(const struct walk *walk)
{
	struct walk hidden = *walk;

	for (uint64_t slot = walk__sp(walk); slot < walk__fp(walk); slot += walk->arch->word_size) {
		if (!walk__find_caller_at(walk, slot, &hidden.spot))
			continue;
		if (spot__is_generated(&hidden.spot) ?
			    function_key(&hidden) != function_key(walk) &&
				    !is_target_of_stub(walk, &hidden) :
			    find_native_caller_at(walk, slot, &hidden.spot) &&
				    leads_to_record(*walk, slot))
			return true;
	}
	return false;
}

/* A function that runs for long is never seen to start. But few make calls without a record. */
static bool step_by_likely_record(struct walk *walk)
{
	struct walk caller = *walk;

	if (walk->spot.interrupted || !frame_record__step(&caller) || may_hide_caller(walk))
		return false;
	*walk = caller;
	return true;
}

static bool step_with_certainty(struct walk *walk, uint64_t function)
{
	struct rule rule;

	if (!walk->spot.interrupted && is_known(walk, function, KEEPS_RECORD))
		return frame_record__step(walk);
	if (!frame_record__is_in_doubt(walk)) {
		note(walk, function, KEEPS_RECORD);
		return frame_record__step(walk);
	}
	if (!rules__may_learn(walk->rules))
		return false;
	rule = rule_from_memory(walk);
	return (rule.kind == RULE_OFFSETS && walk__try_rule(walk, &rule)) ||
	       step_out_of_prologue(walk) || step_out_of_trampoline(walk);
}

bool generated__step(struct walk *walk)
{
	uint64_t function = function_key(walk);
	struct walk callee = *walk;

	if (step_with_certainty(walk, function)) {
		note(&callee, function, walk->spot.place);
		note(&callee, function, HAS_KNOWN_CALLER);
		return true;
	}
	return !walk->rules->fell_short &&
	       (step_to_known_caller(walk, function) || step_by_likely_record(walk));
}
