#include "util/calls/walk.h"

#include "util/calls/cursor.h"

enum { MARKS_KNOWN = 1 << 7 };

struct open_call {
	uint32_t function;
	call_scope scope; /* of its callees */
	bool shown, inherited;
	uint64_t start; /* on the thread's own clock */
	uint64_t callers_children; /* that clock's time in earlier calls from the same caller */
};

/* A thread that has begun. Its own clock stands still while it waits for the recorder. */
struct walked_thread {
	struct event_cursor cursor, lookahead;
	VEC(struct open_call) calls;
	uint32_t depth;
	uint64_t time, paused;
	uint64_t children; /* the time in finished callees of the innermost call that is shown */
};

struct turn {
	uint64_t time; /* of the thread's next event */
	const struct traced_thread *thread;
	struct walked_thread *state; /* NULL before its first turn */
};

struct call_walk {
	const struct trace *trace;
	struct call_filter *filter;
	uint64_t threshold;
	uint8_t *marks; /* by function */
	VEC(struct turn) heap; /* the earliest first */
	call_visitor *visit;
	void *context;
	bool stopped, met_damage;
};

static void walked_thread__free(struct walked_thread *state)
{
	if (!state)
		return;
	event_cursor__deinit(&state->cursor);
	event_cursor__deinit(&state->lookahead);
	vec__free(&state->calls);
	free(state);
}

static void call_walk__deinit(struct call_walk *walk)
{
	vec__for_each(turn, &walk->heap)
		walked_thread__free(turn->state);
	vec__free(&walk->heap);
	free(walk->marks);
}

static uint64_t minus(uint64_t a, uint64_t b)
{
	return a - MIN(a, b);
}

static unsigned int marks_of(struct call_walk *walk, uint32_t function)
{
	if (!walk->marks[function])
		walk->marks[function] =
			MARKS_KNOWN |
			call_filter__marks(walk->filter,
					   &walk->trace->functions.items[function].known_as);
	return walk->marks[function];
}

/* Looks ahead from the entry at the cursor, no further than it takes to tell. */
static struct error *is_too_short(struct call_walk *walk, struct walked_thread *state,
				  bool *too_short)
{
	const struct call_event *event;
	uint64_t paused = 0, depth = 0;

	event_cursor__join(&state->lookahead, &state->cursor);
	do {
		TRY(event_cursor__peek(&state->lookahead, &event));
		if (event && event->kind == CALL_PAUSE)
			paused += event->pause;
		*too_short = event &&
			     minus(minus(event->time, state->time), paused) < walk->threshold;
		if (!*too_short)
			return NULL;
		if (event->kind != CALL_PAUSE)
			depth += event->kind == CALL_ENTER || event->kind == CALL_INHERIT ? 1 : -1;
		event_cursor__skip(&state->lookahead);
	} while (depth);
	return NULL;
}

static void visit(struct call_walk *walk, const struct turn *turn, const struct open_call *call,
		  struct call_step *step)
{
	step->thread = turn->thread;
	step->function = &walk->trace->functions.items[call->function];
	step->depth = turn->state->depth;
	step->time = turn->state->time;
	step->inherited = call->inherited;
	walk->stopped = walk->stopped || !walk->visit(walk->context, step);
}

static struct error *enter(struct call_walk *walk, const struct turn *turn,
			   const struct call_event *event)
{
	struct walked_thread *state = turn->state;
	struct open_call call = {
		.function = event->function,
		.scope = state->calls.len ? vec__last(&state->calls)->scope :
					    walk->filter->outermost,
		.inherited = event->kind == CALL_INHERIT,
		.start = minus(state->time, state->paused),
		.callers_children = state->children,
	};
	bool too_short = false;

	call.shown = call_scope__enter(&call.scope, marks_of(walk, call.function),
				       walk->filter->depth);
	if (call.shown && walk->threshold)
		TRY(is_too_short(walk, state, &too_short));
	if (too_short) {
		call.shown = false;
		call.scope = SCOPE_EXCLUDED;
	}
	vec__push(&state->calls, call);
	if (!call.shown)
		return NULL;
	visit(walk, turn, &call,
	      &(struct call_step){ STEP_ENTER, .values = call.inherited ? NULL : event->values });
	state->depth++;
	state->children = 0;
	return NULL;
}

static void leave_innermost(struct call_walk *walk, const struct turn *turn, enum step_kind kind,
			    const uint8_t *result)
{
	struct walked_thread *state = turn->state;
	const struct open_call *call = &state->calls.items[--state->calls.len];

	if (!call->shown)
		return;

	uint64_t duration = minus(minus(state->time, state->paused), call->start);
	struct call_step step = {
		.kind = kind,
		.values = result,
		.duration = duration,
		.self = minus(duration, state->children),
	};

	state->depth--;
	state->children = call->callers_children + duration;
	visit(walk, turn, call, &step);
}

/* Events can be lost, so an exit need not be that of the innermost call, nor of any. */
static void leave(struct call_walk *walk, const struct turn *turn, const struct call_event *event)
{
	struct walked_thread *state = turn->state;
	bool returned = event->kind == CALL_RETURN;
	size_t depth = state->calls.len;

	while (depth && state->calls.items[depth - 1].function != event->function)
		depth--;
	if (!depth)
		return;
	while (state->calls.len > depth)
		leave_innermost(walk, turn, STEP_UNWIND, NULL);
	leave_innermost(walk, turn, returned ? STEP_RETURN : STEP_UNWIND,
			returned && walk->trace->functions.items[event->function].result ?
				event->values :
				NULL);
}

static struct error *apply(struct call_walk *walk, const struct turn *turn,
			   const struct call_event *event)
{
	turn->state->time = MAX(turn->state->time, event->time);
	if (event->kind == CALL_ENTER || event->kind == CALL_INHERIT)
		return enter(walk, turn, event);
	if (event->kind == CALL_PAUSE)
		turn->state->paused += event->pause;
	else
		leave(walk, turn, event);
	return NULL;
}

static int compare_turns(const void *left, const void *right)
{
	const struct turn *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->thread, b->thread);
}

/* Restores the heap after its first turn has changed. */
static void sift_down(struct turn *heap, size_t count)
{
	for (size_t at = 0, child; (child = 2 * at + 1) < count; at = child) {
		if (child + 1 < count && compare_turns(&heap[child + 1], &heap[child]) < 0)
			child++;
		if (compare_turns(&heap[at], &heap[child]) < 0)
			return;

		struct turn later = heap[at];

		heap[at] = heap[child];
		heap[child] = later;
	}
}

static void end_first_thread(struct call_walk *walk)
{
	struct turn *turn = walk->heap.items;

	while (turn->state->calls.len)
		leave_innermost(walk, turn, STEP_UNFINISHED, NULL);
	walk->met_damage |= turn->state->cursor.met_damage;
	walked_thread__free(turn->state);
	*turn = walk->heap.items[--walk->heap.len];
}

/* Takes the events of the first thread that are due, and finds out when its next one is. */
static struct error *take_turn(struct call_walk *walk)
{
	struct turn *turn = walk->heap.items;
	const struct call_event *event;

	if (!turn->state) {
		turn->state = NEW(struct walked_thread);
		event_cursor__init(&turn->state->cursor, walk->trace, turn->thread);
	}
	TRY(event_cursor__peek(&turn->state->cursor, &event));
	while (event && event->time <= turn->time) {
		TRY(apply(walk, turn, event));
		event_cursor__skip(&turn->state->cursor);
		TRY(event_cursor__peek(&turn->state->cursor, &event));
	}
	if (event)
		turn->time = event->time;
	else
		end_first_thread(walk);
	sift_down(walk->heap.items, walk->heap.len);
	return NULL;
}

struct error *trace__walk(const struct trace *trace, struct call_filter *filter,
			  call_visitor *visitor, void *context)
{
	SCOPED(call_walk)
	struct call_walk walk = {
		.trace = trace,
		.filter = filter,
		.threshold = MAX(trace->threshold, filter->threshold),
		.marks = NEW_ARRAY(uint8_t, trace->functions.len + 1),
		.visit = visitor,
		.context = context,
	};

	vec__for_each(thread, &trace->threads)
		vec__push(&walk.heap, (struct turn){ thread->start, thread, NULL });
	vec__sort(&walk.heap, compare_turns);
	while (walk.heap.len && !walk.stopped)
		TRY(take_turn(&walk));
	if (walk.met_damage && !trace->cut_short)
		feedback__warn(trace->feedback, "%s is damaged; some calls are missing",
			       trace->name);
	if (!walk.stopped)
		call_filter__warn_of_unmatched(filter, trace->feedback);
	return NULL;
}
