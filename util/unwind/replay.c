#include "util/unwind/replay.h"

#include "util/unwind/function-flow.h"
#include "util/unwind/walk.h"

enum { MOST_STEPS = 1 << 20 /* for one dso */, MOST_STORES = 256 };

struct replay_step {
	uint64_t lost; /* registers whose values are unknown before the transfer */
	struct transfer transfer;
};

struct replay {
	uint32_t first_step, step_count;
	uint8_t jumps_through; /* the register with the return address, unless that is popped */
	bool exists;
};

/* The registers, and what has been written over the stack copy. */
struct replay_state {
	const struct stack_copy *stack;
	struct register_set frame;
	size_t store_count;
	struct replayed_store {
		uint64_t address, value;
		bool is_known;
	} stores[MOST_STORES];
};

/* A return at a fixed distance from the stack pointer is inference's to judge. */
static bool is_way_out(const struct dataflow *flow, const struct flow_point *point)
{
	uint8_t sp = flow->code->arch->registers->sp, through = point->effect.jumps_through;
	struct term top = point->state.registers[sp];

	if (flow_point__is_exit(point))
		return top.kind != TERM_SUM || top.base != sp;
	return point->effect.flow == EFFECT_COMPUTED_JUMP && through != ARCH_NO_REGISTER &&
	       point->state.registers[through].kind != TERM_UNKNOWN;
}

/* A return is better than a jump, which may be that of a switch. */
static const struct flow_point *find_way_out(const struct dataflow *flow)
{
	const struct flow_point *jump = NULL;

	vec__for_each(point, &flow->points) {
		if (!is_way_out(flow, point))
			continue;
		if (flow_point__is_exit(point))
			return point;
		jump = jump ?: point;
	}
	return jump;
}

/* Calls change nothing here: code that relies on a register after one knows its callee. */
static void add_steps(struct replays *replays, const struct dataflow *flow,
		      const struct flow_point *way_out)
{
	uint8_t sp = flow->code->arch->registers->sp;
	AUTO_VEC struct u32_vec path = { 0 };
	uint64_t lost = 0;

	for (uint32_t index = way_out - flow->points.items + 1; index;
	     index = flow->points.items[index - 1].first_predecessor)
		vec__push(&path, index - 1);
	while (path.len) {
		const struct flow_point *point = &flow->points.items[path.items[--path.len]];

		lost |= point->is_sp_disputed ? register_bit(sp) : 0;
		for (size_t i = 0; i < point->effect.transfer_count; i++, lost = 0)
			vec__push(&replays->steps,
				  (struct replay_step){ lost, point->effect.transfers[i] });
		lost |= point->effect.clobbered;
	}
	vec__push(&replays->steps, (struct replay_step){ lost, { TRANSFER_SUM, sp, sp, 0 } });
}

static struct replay work_out(struct replays *replays, const struct code_view *code,
			      const struct spot *spot)
{
	SCOPED(dataflow) struct dataflow flow = { .code = code, .until_exit = true };
	uint64_t address = spot__address(spot);
	uint64_t origin = spot->interrupted ? address : code_view__call_before(code, address + 1);
	struct replay replay = { .first_step = replays->steps.len };
	const struct flow_point *way_out;

	dataflow__limit_to_symbol(&flow, address);
	if (!origin || replays->steps.len > MOST_STEPS || !dataflow__follow(&flow, origin) ||
	    !(way_out = find_way_out(&flow)))
		return replay;
	add_steps(replays, &flow, way_out);
	replay.step_count = replays->steps.len - replay.first_step;
	replay.jumps_through = way_out->effect.jumps_through;
	replay.exists = true;
	return replay;
}

static const struct replay *find_replay(const struct walk *walk, struct replays *replays)
{
	const struct spot *spot = &walk->spot;
	struct code_view code = rules__code(walk->rules, spot->map->dso);
	uint64_t key = spot__offset(spot) << 1 | spot->interrupted;
	const uint64_t *index = u64_map__find(&replays->by_place, key);

	if (index)
		return &replays->all.items[*index];
	if (!rules__may_learn(walk->rules))
		return NULL;
	*u64_map__at(&replays->by_place, key) = replays->all.len;
	vec__push(&replays->all, work_out(replays, &code, spot));
	return vec__last(&replays->all);
}

static size_t find_store(const struct replay_state *state, uint64_t address)
{
	size_t i = 0;

	while (i < state->store_count && state->stores[i].address != address)
		i++;
	return i;
}

static bool load(const struct replay_state *state, uint64_t address, uint64_t *value)
{
	size_t i = find_store(state, address);

	if (i == state->store_count)
		return stack_copy__read(state->stack, address, value);
	*value = state->stores[i].value;
	return state->stores[i].is_known;
}

/* Fails if there is no room to remember it. */
static bool store(struct replay_state *state, uint64_t address, uint8_t number)
{
	struct replayed_store stored = { .address = address };
	size_t i = find_store(state, address);

	if (i == MOST_STORES)
		return false;
	stored.is_known = register_set__get(&state->frame, number, &stored.value);
	state->stores[i] = stored;
	state->store_count = MAX(state->store_count, i + 1);
	return true;
}

static bool take_step(struct replay_state *state, const struct replay_step *step)
{
	const struct transfer *transfer = &step->transfer;
	uint64_t value = 0;

	state->frame.known &= ~step->lost;

	bool is_known = register_set__get(&state->frame, transfer->base, &value);

	value += transfer->offset;
	if (transfer->kind == TRANSFER_STORE)
		return !is_known || store(state, value, transfer->number);
	if (is_known && (transfer->kind == TRANSFER_SUM || load(state, value, &value)))
		register_set__put(&state->frame, transfer->number, value);
	else
		state->frame.known &= ~register_bit(transfer->number);
	return true;
}

/* The case of a switch can follow a call, and so can the start of a function. */
static bool jump_is_return(const struct spot *from, const struct spot *to)
{
	const struct symbol *function = dso__find_symbol(to->map->dso, spot__address(to) + 1);

	if (function && function->start == spot__address(to) + 1)
		return false;
	return from->map->dso != to->map->dso ||
	       (function && function != dso__find_symbol(from->map->dso, spot__address(from)) &&
		!symbol__is_cold_part(function));
}

static bool leave(struct walk *walk, const struct replay *replay, struct replay_state *state)
{
	const struct arch_registers *registers = walk->arch->registers;
	bool pops = replay->jumps_through == ARCH_NO_REGISTER;
	struct spot caller;
	uint64_t sp = 0, pc;

	if (!register_set__get(&state->frame, registers->sp, &sp) ||
	    !(pops ? load(state, sp, &pc) :
		     register_set__get(&state->frame, replay->jumps_through, &pc)) ||
	    sp < walk__sp(walk) + (!pops && !walk->spot.interrupted) ||
	    !walk__find_spot(walk, pc, false, &caller) || caller.rule->uncalled ||
	    (!pops && !(rules__may_learn(walk->rules) && jump_is_return(&walk->spot, &caller))))
		return false;
	walk->frame = state->frame;
	walk->frame.known &= registers->callee_saved;
	register_set__put(&walk->frame, registers->sp, sp + (pops ? walk->arch->word_size : 0));
	register_set__put(&walk->frame, registers->pc, pc);
	walk->callee = walk->spot.map;
	walk->spot = caller;
	return true;
}

bool replay__step(struct walk *walk)
{
	struct replays *replays = &rules__of(walk->rules, walk->spot.map->dso)->replays;
	const struct replay *replay = find_replay(walk, replays);
	struct replay_state state;

	if (!replay || !replay->exists)
		return false;
	state.stack = &walk->stack;
	state.frame = walk__frame_with_scratch(walk);
	state.store_count = 0;
	for (size_t i = 0; i < replay->step_count; i++)
		if (!take_step(&state, &replays->steps.items[replay->first_step + i]))
			return false;
	return leave(walk, replay, &state);
}

void replays__deinit(struct replays *replays)
{
	u64_map__deinit(&replays->by_place);
	vec__free(&replays->all);
	vec__free(&replays->steps);
}
