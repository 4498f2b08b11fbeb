#include "util/unwind/function-flow.h"

enum { MOST_DEAD_ENDS = 16 };

uint64_t dataflow__limit_to_symbol(struct dataflow *flow, uint64_t address)
{
	struct dso *dso = flow->code->dso;
	const struct symbol *symbol = dso ? dso__find_symbol(dso, address) : NULL;

	if (!symbol || symbol__is_cold_part(symbol))
		return 0;
	flow->start = symbol->start;
	flow->end = symbol->end;
	return symbol->start;
}

bool dataflow__returns_level(const struct dataflow *flow)
{
	vec__for_each(point, &flow->points)
		if (point->effect.flow == EFFECT_RETURN &&
		    term__equal(dataflow__sp_at(flow, point),
				dataflow__sp_at(flow, flow->points.items)))
			return true;
	return false;
}

/* Whether the frame at @point is larger than at the origin, and so not empty. */
static bool has_grown(const struct dataflow *flow, const struct flow_point *point)
{
	int32_t growth;

	return term__subtract(dataflow__sp_at(flow, flow->points.items),
			      dataflow__sp_at(flow, point), &growth) &&
	       growth > 0;
}

/* The last call on the way to @exit that had the same stack pointer; or NULL. */
static const struct flow_point *level_call_before(const struct dataflow *flow,
						  const struct flow_point *exit)
{
	for (const struct flow_point *point = exit; point->first_predecessor;) {
		point = &flow->points.items[point->first_predecessor - 1];
		if (point->effect.flow == EFFECT_CALL &&
		    term__equal(dataflow__sp_at(flow, point), dataflow__sp_at(flow, exit)))
			return point;
	}
	return NULL;
}

/*
 * A call that never returns may be the last instruction of a function, and then the path runs on
 * into the next one. That one returns with the stack pointer of the call, which the caller itself
 * only does if it has no frame. Compilers allow that around a callee that they know to be simple.
 */
static uint64_t find_dead_end(const struct dataflow *flow)
{
	uint64_t cleared = 0;

	vec__for_each(point, &flow->points) {
		const struct flow_point *call = flow_point__is_exit(point) ?
							level_call_before(flow, point) :
							NULL;
		SCOPED(dataflow) struct dataflow callee = { .code = flow->code };

		if (!call || call->address == cleared)
			continue;
		if (call->effect.target && !has_grown(flow, call))
			dataflow__run(&callee, call->effect.target);
		if (!dataflow__returns_level(&callee))
			return call->address;
		cleared = call->address;
	}
	return 0;
}

bool dataflow__follow(struct dataflow *flow, uint64_t origin)
{
	while (flow->dead_ends.len < MOST_DEAD_ENDS) {
		dataflow__run(flow, origin);

		uint64_t dead_end = flow->end ? 0 : find_dead_end(flow);

		if (!dead_end)
			return flow->points.len;
		vec__push(&flow->dead_ends, dead_end);
	}
	return false;
}
