#include "util/unwind/inference.h"

#include "util/unwind/function-flow.h"

enum {
	CALL_ALIGNMENT = 16, /* of the stack pointer */
	/* How far back, and at how many places, an entry without a symbol is sought. */
	ENTRY_DISTANCE = 4096,
	ENTRY_CANDIDATES = 32,
	MOST_ENTRY_POINTS = 1 << 20, /* followed from such places in one dso: about a second */
};

/* What the caller gets back, in terms of the origin's registers. */
struct caller_state {
	struct term cfa, return_address;
	struct term registers[DATAFLOW_REGISTERS];
};

/* @point is the function's entry, or one of its returns. */
static struct caller_state caller_state_at(const struct dataflow *flow,
					   const struct flow_point *point)
{
	struct caller_state caller_state = {
		.cfa = term__plus(dataflow__sp_at(flow, point), flow->code->arch->word_size),
		.return_address = flow_state__load(&point->state, dataflow__sp_at(flow, point)),
	};

	memcpy(caller_state.registers, point->state.registers, sizeof(caller_state.registers));
	return caller_state;
}

static bool covers(const struct flow_point *point, uint64_t place)
{
	return place - point->address < point->effect.length;
}

static const struct flow_point *point_covering(const struct dataflow *flow, uint64_t place)
{
	vec__for_each(point, &flow->points)
		if (covers(point, place))
			return point;
	return NULL;
}

/* Where in the frame @value lies, from the CFA. */
static bool find_slot(const struct flow_state *state, struct term value, struct term cfa,
		      int32_t *at)
{
	struct term first_home = { TERM_SUM, value.base, value.offset };

	if (value.kind == TERM_WORD_AT_SUM &&
	    term__equal(flow_state__load(state, first_home), value) &&
	    term__subtract(first_home, cfa, at))
		return true;
	for (size_t i = 0; i < state->store_count; i++)
		if (term__equal(state->stores[i].value, value) &&
		    term__subtract(state->stores[i].address, cfa, at))
			return true;
	return false;
}

static bool place_return_address(struct rule *rule, const struct flow_state *state,
				 const struct caller_state *caller_state)
{
	rule->return_register = ARCH_NO_REGISTER;
	for (size_t number = 0; number < DATAFLOW_REGISTERS; number++)
		if (term__equal(state->registers[number], caller_state->return_address))
			rule->return_register = number;
	return rule->return_register != ARCH_NO_REGISTER ||
	       find_slot(state, caller_state->return_address, caller_state->cfa, &rule->return_at);
}

static void place_saved_registers(struct rule *rule, const struct arch *arch,
				  const struct flow_state *state,
				  const struct caller_state *caller_state)
{
	for (uint64_t rest = arch->registers->callee_saved; rest; rest &= rest - 1) {
		struct saved_register saved = { .number = __builtin_ctzll(rest) };
		struct term wanted = caller_state->registers[saved.number];
		struct term held = state->registers[saved.number];

		if (term__equal(held, wanted))
			continue;
		if (!find_slot(state, wanted, caller_state->cfa, &saved.at))
			saved.at = RULE_LOST;
		rule->saved[rule->saved_count++] = saved;
		rule->has_frame_record |=
			saved.number == arch->registers->fp && saved.at == -2 * arch->word_size &&
			term__equal(held, term__plus(caller_state->cfa, saved.at));
	}
}

static bool rest_cfa_on(struct rule *rule, size_t number, const struct flow_state *state,
			struct term cfa)
{
	rule->cfa_register = number;
	return term__subtract(cfa, state->registers[number], &rule->cfa_offset);
}

/*
 * A function that keeps a frame pointer is free to move the stack pointer in ways that we miss: on
 * a path that was not followed, or by callees that pop their arguments.
 */
static bool place_cfa(struct rule *rule, const struct dataflow *flow,
		      const struct flow_state *state, struct term cfa)
{
	const struct arch_registers *registers = flow->code->arch->registers;

	if (rule->has_frame_record) {
		if (!flow->leaves)
			term__subtract(cfa, state->registers[registers->sp], &rule->frame_size);
		return rest_cfa_on(rule, registers->fp, state, cfa);
	}
	if (rest_cfa_on(rule, registers->sp, state, cfa))
		return true;
	for (size_t number = 0; number < DATAFLOW_REGISTERS; number++)
		if (registers->callee_saved >> number & 1 && rest_cfa_on(rule, number, state, cfa))
			return true;
	for (size_t number = 0; number < DATAFLOW_REGISTERS; number++)
		if (rest_cfa_on(rule, number, state, cfa))
			return true;
	return false;
}

static struct rule rule_at(const struct dataflow *flow, const struct flow_point *point,
			   const struct caller_state *caller_state)
{
	struct rule rule = { .kind = RULE_OFFSETS, .inferred = true };

	place_saved_registers(&rule, flow->code->arch, &point->state, caller_state);
	if (!place_return_address(&rule, &point->state, caller_state) ||
	    !place_cfa(&rule, flow, &point->state, caller_state->cfa))
		return (struct rule){ .kind = RULE_UNKNOWN };
	return rule;
}

static void remember(struct inference *inference, uint64_t address, struct rule rule)
{
	u64_map__get_or_add(&inference->by_address, address,
			    intern_table__add(&inference->rules, &rule, sizeof(rule)));
}

const struct rule *inference__recall(const struct inference *inference, uint64_t place)
{
	const uint64_t *handle = u64_map__find(&inference->by_address, place);

	return handle ? inference->rules.items.items[*handle].bytes : NULL;
}

/* Whether a function could be called, and make the call at @point with this rule. */
static bool suits_a_call(const struct rule *rule, const struct arch *arch)
{
	return rule->kind == RULE_OFFSETS && !rule__loses(rule, arch->registers->fp) &&
	       (rule->cfa_register != arch->registers->sp || rule->cfa_offset > arch->word_size);
}

/*
 * The code that starts a program, a thread or a fiber was never called. The signs are a call after
 * which it does not return, made with no frame, or without having kept the frame pointer.
 */
static void remember_all(struct inference *inference, const struct dataflow *flow,
			 const struct caller_state *caller_state, uint64_t wanted)
{
	vec__for_each(point, &flow->points) {
		struct rule rule = rule_at(flow, point, caller_state);
		bool is_call = point->effect.flow == EFFECT_CALL;

		/* Such a path may have run on into another function. */
		if (!flow->end && !point->leads_to_exit &&
		    (flow->until_exit || point->address > wanted))
			continue;
		if (is_call && !suits_a_call(&rule, flow->code->arch)) {
			if (!covers(point, wanted))
				continue;
			if (inference__never_returns(flow->code, point->address))
				rule = (struct rule){ .kind = RULE_OUTERMOST };
		}
		if (rule.kind == RULE_UNKNOWN)
			continue;
		remember(inference, point->address, rule);
		if (is_call)
			remember(inference, point->address + point->effect.length - 1, rule);
	}
}

static bool exits_agree(const struct dataflow *flow, struct term cfa)
{
	int32_t depth;

	vec__for_each(point, &flow->points)
		if (flow_point__is_exit(point) &&
		    term__subtract(cfa, dataflow__sp_at(flow, point), &depth) &&
		    depth != flow->code->arch->word_size)
			return false;
	return true;
}

/* Whether the origin could be a function's entry: no path pops what it did not push. */
static bool starts_function(const struct dataflow *flow)
{
	struct term cfa = caller_state_at(flow, flow->points.items).cfa;
	int32_t depth;

	vec__for_each(point, &flow->points)
		if (term__subtract(cfa, dataflow__sp_at(flow, point), &depth) && depth < 0)
			return false;
	return exits_agree(flow, cfa);
}

static void infer_from_symbol(struct inference *inference, const struct code_view *code,
			      uint64_t address)
{
	SCOPED(dataflow) struct dataflow flow = { .code = code };
	uint64_t entry = dataflow__limit_to_symbol(&flow, address);

	if (entry && dataflow__follow(&flow, entry) && starts_function(&flow)) {
		struct caller_state caller_state = caller_state_at(&flow, flow.points.items);

		remember_all(inference, &flow, &caller_state, address);
	}
}

static const struct flow_point *find_exit(const struct dataflow *flow)
{
	vec__for_each(point, &flow->points)
		if (flow_point__is_exit(point) && dataflow__sp_at(flow, point).kind == TERM_SUM)
			return point;
	return NULL;
}

/* The symbol's limits keep a path out of the next function, but also from a tail call. */
static void infer_from_exit(struct inference *inference, const struct code_view *code,
			    uint64_t address)
{
	SCOPED(dataflow) struct dataflow flow = { .code = code, .until_exit = true };
	const struct flow_point *exit = NULL;
	bool limited = dataflow__limit_to_symbol(&flow, address);

	if (limited && dataflow__follow(&flow, address))
		exit = find_exit(&flow);
	if (!exit && (!limited || flow.leaves)) {
		flow.start = flow.end = 0;
		exit = dataflow__follow(&flow, address) ? find_exit(&flow) : NULL;
	}
	if (!exit)
		return;

	struct caller_state caller_state = caller_state_at(&flow, exit);

	if (exits_agree(&flow, caller_state.cfa))
		remember_all(inference, &flow, &caller_state, address);
}

/* The instructions before @address that nothing runs on into. Decoding soon falls into step. */
static void list_block_starts(const struct code_view *code, uint64_t address,
			      struct u64_vec *starts)
{
	uint64_t at = address - MIN(address, ENTRY_DISTANCE);
	bool cut_off = true;

	for (struct effect effect; at <= address; at += effect.length) {
		if (!code_view__decode(code, at, &effect))
			effect = (struct effect){ .flow = EFFECT_TRAP, .length = 1 };
		if (cut_off && effect.flow != EFFECT_PADDING && effect.flow != EFFECT_TRAP)
			vec__push(starts, at);
		cut_off = effect.flow != EFFECT_ONWARD && effect.flow != EFFECT_BRANCH;
	}
}

/*
 * A block in the middle of a function looks like an entry with an empty frame, or with the
 * arguments of a call for a frame. Neither leaves the stack aligned as a real entry does.
 */
static bool is_likely_entry(const struct dataflow *flow, uint64_t address)
{
	const struct flow_point *point = point_covering(flow, address);

	if (!point || !starts_function(flow))
		return false;

	struct caller_state caller_state = caller_state_at(flow, flow->points.items);
	struct rule rule = rule_at(flow, point, &caller_state);
	int32_t depth;

	return rule.has_frame_record || dataflow__returns_level(flow) ||
	       (term__subtract(caller_state.cfa, dataflow__sp_at(flow, point), &depth) && depth &&
		depth % CALL_ALIGNMENT == 0);
}

/* For a function with neither a symbol nor a return in sight, such as a program's main loop. */
static void infer_from_likely_entry(struct inference *inference, const struct code_view *code,
				    uint64_t address)
{
	AUTO_VEC struct u64_vec starts = { 0 };

	list_block_starts(code, address, &starts);
	for (size_t tried = 0; tried < MIN(starts.len, ENTRY_CANDIDATES); tried++) {
		SCOPED(dataflow) struct dataflow flow = { .code = code };

		if (inference->entry_points > MOST_ENTRY_POINTS)
			return;
		flow.start = starts.items[starts.len - 1 - tried];

		bool followed = dataflow__follow(&flow, flow.start);

		inference->entry_points += flow.points.len * (1 + flow.dead_ends.len);
		if (followed && is_likely_entry(&flow, address)) {
			struct caller_state caller_state = caller_state_at(&flow,
									   flow.points.items);

			remember_all(inference, &flow, &caller_state, address);
			return;
		}
	}
}

struct rule inference__rule(struct inference *inference, const struct code_view *code,
			    uint64_t place, bool interrupted)
{
	uint64_t instruction = interrupted ? place : code_view__call_before(code, place + 1);

	if (!code->arch->registers->effect || !instruction)
		return (struct rule){ .kind = RULE_UNKNOWN };
	if (!inference__recall(inference, place))
		infer_from_symbol(inference, code, place);
	if (!inference__recall(inference, place))
		infer_from_exit(inference, code, instruction);
	if (!inference__recall(inference, place) && code->dso)
		infer_from_likely_entry(inference, code, place);
	remember(inference, place, (struct rule){ .kind = RULE_UNKNOWN });
	return *inference__recall(inference, place);
}

bool inference__never_returns(const struct code_view *code, uint64_t address)
{
	SCOPED(dataflow) struct dataflow flow = { .code = code };

	dataflow__limit_to_symbol(&flow, address);
	return dataflow__follow(&flow, address) && !flow.leaves &&
	       !flow.points.items->leads_to_exit;
}

static enum reach find_reach(const struct code_view *code, uint64_t callee, uint64_t address)
{
	SCOPED(dataflow) struct dataflow flow = { .code = code };
	uint64_t entry = dataflow__limit_to_symbol(&flow, address);

	if (entry == callee)
		return REACH_SURELY;
	flow.start = flow.end = 0;
	if (!dataflow__follow(&flow, callee))
		return REACH_PERHAPS;
	if (point_covering(&flow, entry ?: address))
		return REACH_SURELY;
	/* With a frame in place, a computed jump is a switch, and stays in its function. */
	vec__for_each(point, &flow.points)
		if (point->effect.flow == EFFECT_IMPORT ||
		    (point->effect.flow == EFFECT_COMPUTED_JUMP &&
		     (!entry || term__equal(dataflow__sp_at(&flow, point),
					    dataflow__sp_at(&flow, flow.points.items)))))
			return REACH_PERHAPS;
	return REACH_NEVER;
}

enum reach inference__reach(struct inference *inference, const struct code_view *code,
			    uint64_t callee, uint64_t address)
{
	uint64_t *known = u64_map__at(&inference->callees, hash__pair(callee, address));

	if (!*known)
		*known = find_reach(code, callee, address);
	return *known;
}

void inference__deinit(struct inference *inference)
{
	u64_map__deinit(&inference->by_address);
	intern_table__deinit(&inference->rules);
	u64_map__deinit(&inference->callees);
}
