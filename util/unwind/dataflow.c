#include "util/unwind/dataflow.h"

#include "arch/disassembly.h"

enum { MOST_POINTS = 8192, LONGEST_PADDING = 64 };

const uint8_t *code_view__at(const struct code_view *code, uint64_t address, size_t *size)
{
	uint64_t offset = address - code->start;

	if (code->dso)
		return dso__code(code->dso, address, size);
	if (offset >= code->size)
		return NULL;
	*size = MIN(*size, code->size - offset);
	return code->bytes + offset;
}

bool code_view__decode(const struct code_view *code, uint64_t address, struct effect *effect)
{
	const struct arch_registers *registers = code->arch->registers;
	size_t size = LONGEST_INSTRUCTION;
	const uint8_t *bytes = code_view__at(code, address, &size);

	return bytes && registers->effect && registers->effect(bytes, size, address, effect);
}

uint64_t code_view__call_before(const struct code_view *code, uint64_t address)
{
	/* There are fewer bytes only at the very start of the code. */
	for (size_t room = ARCH_LONGEST_CALL; room; room--) {
		size_t size = room;
		const uint8_t *bytes = code_view__at(code, address - room, &size);

		if (!bytes || size < room)
			continue;
		for (size_t length = 1; length <= room; length++)
			if (code->arch->registers->is_call(bytes + room - length, length))
				return address - length;
		break;
	}
	return 0;
}

static uint32_t find_store(const struct flow_state *state, struct term address)
{
	uint32_t i = 0;

	while (i < state->store_count && !term__equal(state->stores[i].address, address))
		i++;
	return i;
}

struct term flow_state__load(const struct flow_state *state, struct term address)
{
	uint32_t i = find_store(state, address);

	if (i < state->store_count)
		return state->stores[i].value;
	if (address.kind != TERM_SUM)
		return (struct term){ 0 };
	return (struct term){ TERM_WORD_AT_SUM, address.base, address.offset };
}

static void store(struct flow_state *state, struct term address, struct term value)
{
	uint32_t i = find_store(state, address);

	if (i == state->store_count) {
		if (i == DATAFLOW_STORES || address.kind != TERM_SUM || value.kind == TERM_UNKNOWN)
			return;
		state->store_count++;
	}
	state->stores[i] = (struct stored_term){ address, value };
}

static void apply(struct flow_state *state, const struct transfer *transfer)
{
	struct term sum = term__plus(state->registers[transfer->base], transfer->offset);

	if (transfer->kind == TRANSFER_SUM)
		state->registers[transfer->number] = sum;
	else if (transfer->kind == TRANSFER_LOAD)
		state->registers[transfer->number] = flow_state__load(state, sum);
	else if (transfer->number == ARCH_NO_REGISTER)
		store(state, sum, (struct term){ 0 });
	else
		store(state, sum, state->registers[transfer->number]);
}

static struct flow_state state_after(const struct dataflow *flow, uint32_t index)
{
	const struct arch_registers *registers = flow->code->arch->registers;
	const struct flow_point *point = &flow->points.items[index];
	struct flow_state state = point->state;
	uint64_t clobbered = point->effect.clobbered;

	if (point->effect.flow == EFFECT_CALL)
		clobbered = ~(registers->callee_saved | UINT64_C(1) << registers->sp);
	for (size_t i = 0; i < point->effect.transfer_count; i++)
		apply(&state, &point->effect.transfers[i]);
	for (size_t number = 0; number < DATAFLOW_REGISTERS; number++)
		if (clobbered >> number & 1)
			state.registers[number] = (struct term){ 0 };
	return state;
}

static bool forget_unless_equal(struct term *term, struct term other)
{
	if (term->kind == TERM_UNKNOWN || term__equal(*term, other))
		return false;
	*term = (struct term){ 0 };
	return true;
}

/* Keeps in @state what @other agrees with. Returns whether that changed it. */
static bool meet(struct flow_state *state, const struct flow_state *other)
{
	bool changed = false;

	for (size_t number = 0; number < DATAFLOW_REGISTERS; number++)
		changed |= forget_unless_equal(&state->registers[number], other->registers[number]);
	for (size_t i = 0; i < state->store_count; i++)
		changed |= forget_unless_equal(&state->stores[i].value,
					       flow_state__load(other, state->stores[i].address));
	return changed;
}

/* The points whose successors are out of date. */
struct worklist {
	struct u32_vec plain;
	struct u32_vec calls; /* these wait, as a call may never return to what follows it */
	uint32_t current; /* plus 1 */
	bool found_exit;
};

/* Returns the point's index plus 1, or 0 if the path is not followed there. */
static uint32_t arrive(struct dataflow *flow, struct worklist *worklist, uint64_t address,
		       const struct flow_state *state)
{
	const uint64_t *known = u64_map__find(&flow->by_address, address);
	uint32_t index = known ? *known : flow->points.len;
	struct flow_point point = { .address = address, .first_predecessor = worklist->current };

	if (known) {
		struct flow_point *met = &flow->points.items[index];
		uint8_t sp = flow->code->arch->registers->sp;

		met->is_sp_disputed |= memcmp(&met->state.registers[sp], &state->registers[sp],
					      sizeof(struct term)) != 0;
		if (!meet(&met->state, state))
			return index + 1;
	} else if (index == MOST_POINTS || address < flow->start ||
		   (flow->end && address >= flow->end) ||
		   !code_view__decode(flow->code, address, &point.effect)) {
		flow->leaves = true;
		return 0;
	} else {
		point.state = *state;
		*u64_map__at(&flow->by_address, address) = index;
		vec__push(&flow->points, point);
	}
	if (flow->points.items[index].effect.flow == EFFECT_CALL)
		vec__push(&worklist->calls, index);
	else
		vec__push(&worklist->plain, index);
	return index + 1;
}

static bool is_symbol_start(const struct code_view *code, uint64_t address)
{
	const struct symbol *symbol = code->dso ? dso__find_symbol(code->dso, address) : NULL;

	return symbol && symbol->start == address;
}

/* A call never returns if the function ends there, or if the code after it has another frame. */
static bool may_return(const struct dataflow *flow, const struct flow_point *call)
{
	uint8_t sp = flow->code->arch->registers->sp;
	uint64_t next = call->address + call->effect.length;
	const struct flow_point *after_call;
	struct effect effect;

	vec__for_each(dead_end, &flow->dead_ends)
		if (*dead_end == call->address)
			return false;
	while (next - call->address < LONGEST_PADDING &&
	       code_view__decode(flow->code, next, &effect) && effect.flow == EFFECT_PADDING)
		next += effect.length;
	if (flow->end ? next >= flow->end : is_symbol_start(flow->code, next))
		return false;
	after_call = dataflow__at(flow, next);
	return !after_call || after_call->state.registers[sp].kind == TERM_UNKNOWN ||
	       call->state.registers[sp].kind == TERM_UNKNOWN ||
	       term__equal(after_call->state.registers[sp], call->state.registers[sp]);
}

static void go_on_from(struct dataflow *flow, struct worklist *worklist, uint32_t index)
{
	const struct flow_point *point = &flow->points.items[index];
	uint64_t next = point->address + point->effect.length, target = point->effect.target;
	struct flow_state state = state_after(flow, index);
	uint32_t onward = point->successors[0], aside = point->successors[1];

	worklist->current = index + 1;
	switch (point->effect.flow) {
	case EFFECT_CALL:
		if (flow->until_exit && worklist->found_exit)
			flow->leaves = true;
		else if (may_return(flow, point))
			onward = arrive(flow, worklist, next, &state);
		break;
	case EFFECT_BRANCH:
		aside = arrive(flow, worklist, target, &state);
		/* fall through */
	case EFFECT_ONWARD:
	case EFFECT_PADDING:
		onward = arrive(flow, worklist, next, &state);
		break;
	case EFFECT_JUMP:
		aside = arrive(flow, worklist, target, &state);
		break;
	case EFFECT_COMPUTED_JUMP:
		flow->leaves = true;
		break;
	default:
		worklist->found_exit |= flow_point__is_exit(point);
	}
	flow->points.items[index].successors[0] = onward;
	flow->points.items[index].successors[1] = aside;
}

static void mark_ways_out(struct dataflow *flow)
{
	struct flow_point *points = flow->points.items;

	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = flow->points.len; i--;) {
			bool leads = flow_point__is_exit(&points[i]);

			array__for_each(next, points[i].successors)
				leads |= *next && points[*next - 1].leads_to_exit;
			changed |= leads != points[i].leads_to_exit;
			points[i].leads_to_exit = leads;
		}
	}
}

/* It ends because a point is only taken again when one of its few terms has become unknown. */
void dataflow__run(struct dataflow *flow, uint64_t origin)
{
	struct flow_state state = { 0 };
	struct worklist worklist = { 0 };
	size_t calls_taken = 0;

	flow->points.len = 0;
	flow->leaves = false;
	u64_map__deinit(&flow->by_address);
	for (size_t number = 0; number < DATAFLOW_REGISTERS; number++)
		state.registers[number] = (struct term){ TERM_SUM, number, 0 };
	arrive(flow, &worklist, origin, &state);
	while (worklist.plain.len || calls_taken < worklist.calls.len)
		go_on_from(flow, &worklist,
			   worklist.plain.len ? worklist.plain.items[--worklist.plain.len] :
						worklist.calls.items[calls_taken++]);
	mark_ways_out(flow);
	vec__free(&worklist.plain);
	vec__free(&worklist.calls);
}

const struct flow_point *dataflow__at(const struct dataflow *flow, uint64_t address)
{
	const uint64_t *index = u64_map__find(&flow->by_address, address);

	return index ? &flow->points.items[*index] : NULL;
}

void dataflow__deinit(struct dataflow *flow)
{
	vec__free(&flow->dead_ends);
	vec__free(&flow->points);
	u64_map__deinit(&flow->by_address);
}
