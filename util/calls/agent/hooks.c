#include "util/calls/agent/hooks.h"

#include "util/calls/agent/events.h"
#include "util/calls/agent/exec.h"
#include "util/calls/agent/fiber.h"
#include "util/calls/agent/thunk.h"

/* Notes a call, unless the filters make nothing of it. Returns its frame, or NULL. */
static const struct call_frame *enter(struct event_lane *lane,
				      const struct hooked_function *function, uintptr_t slot,
				      bool divert, const struct registers *registers)
{
	call_scope around = lane__scope(lane), scope = around;
	bool shown = call_scope__enter(&scope, function->plan->marks, settings.depth);

	/* A function that reports its own return needs a frame to match that with, shown or not. */
	if (!shown && scope == around && divert && !function->quirk)
		return NULL;

	uintptr_t thunk = divert ? thunk__for_return(*(uintptr_t *)slot) : 0;

	if (unlikely((divert && !thunk) || (lane->depth == lane->capacity && !lane__grow(lane)))) {
		link__count_loss();
		return NULL;
	}

	struct call_frame *frame = &lane->frames[lane->depth];

	frame->slot = slot;
	frame->thunk = thunk;
	frame->function = function;
	frame->scope = scope;
	frame->shown = false;
	if (divert)
		*(uintptr_t *)slot = thunk;
	system__signal_fence();
	lane->depth++;
	if (likely(shown))
		lane__write_entry(lane, frame, registers);
	return frame;
}

static RARE void note_quirky_return(struct event_lane *lane, enum quirk quirk)
{
	if (quirk == QUIRK_VFORK)
		thread__reclaim();
	if (quirk == QUIRK_RENAME)
		lane__note_name(lane);
}

/* @frame is the top one. */
static void leave(struct event_lane *lane, const struct call_frame *frame,
		  const struct registers *registers)
{
	if (likely(frame->shown))
		lane__write_exit(lane, frame, registers);
	if (unlikely(frame->function->quirk))
		note_quirky_return(lane, frame->function->quirk);
	lane->depth--;
}

static bool is_traceable(const struct event_lane *lane, const struct hooked_function *function)
{
	if (likely(lane) && likely(function))
		return true;
	if (!link__is_down)
		link__count_loss();
	return false;
}

/*
 * The libunwind of nongnu.org stores a handler's address where it found the return address, so that
 * must be on the stack. Thunks are taken out when it starts to throw, and put back at the catch.
 */
static RARE void set_diversions(struct event_lane *lane, bool diverted)
{
	for (const struct call_frame *frame = lane->frames; frame < lane->frames + lane->depth;
	     frame++) {
		if (!frame->thunk)
			continue;

		uintptr_t *slot = (uintptr_t *)frame->slot, target = thunk__target(frame->thunk);

		if (*slot == (diverted ? target : frame->thunk))
			*slot = diverted ? frame->thunk : target;
	}
	lane->is_undiverted = !diverted;
}

static RARE uintptr_t enter_quirky(struct event_lane *lane, const struct hooked_function *function,
				   uintptr_t slot, const struct registers *registers)
{
	if (function->quirk == QUIRK_THROW) {
		set_diversions(lane, false);
		return 0;
	}
	if (function->quirk == QUIRK_LANDING && lane->is_undiverted)
		set_diversions(lane, true);

	const struct call_frame *frame = enter(lane, function, slot, true, registers);

	if (frame && function->quirk == QUIRK_VFORK)
		thread__lend();
	return frame ? frame->thunk : 0;
}

/* A call whose return address is at @slot. Gives the thunk that it was replaced with, or 0. */
static uintptr_t enter_diverting(const struct hooked_function *function, uintptr_t *slot,
				 const struct registers *registers)
{
	AUTO_LANE struct event_lane *lane = lane__acquire(registers__stack(registers));

	if (!is_traceable(lane, function))
		return 0;

	const struct call_frame *top = lane__top(lane);

	/* A frame with this very slot made a tail call if its thunk is still there. */
	if (top && unlikely(top->slot <= (uintptr_t)slot) &&
	    !(top->slot == (uintptr_t)slot && top->thunk == *slot))
		lane__unwind_below(lane, (uintptr_t)slot + !thunk__is_return(*slot));
	if (unlikely(function->quirk))
		return enter_quirky(lane, function, (uintptr_t)slot, registers);
	top = enter(lane, function, (uintptr_t)slot, true, registers);
	return top ? top->thunk : 0;
}

HOT uintptr_t agent__function_entry(const struct registers *registers)
{
	return enter_diverting(hooked_function__at(registers->site, HOOK_ENTRY),
			       machine__entry_slot(registers), registers);
}

/* In a frame that gcc realigned, what lies beside the frame pointer is only a copy. */
static uintptr_t *slot_after_prologue(const struct hooked_function *function,
				      const struct registers *registers)
{
	if (unlikely(!function) || likely(!function->plan->frame.applies))
		return (uintptr_t *)registers__frame_pointer(registers) + 1;

	const struct frame_rule *rule = &function->plan->frame;
	uintptr_t address = registers->general[rule->reg] + rule->offset;

	return (unlikely(rule->indirect) ? *(uintptr_t **)address : (uintptr_t *)address) - 1;
}

HOT uintptr_t agent__mcount(const struct registers *registers)
{
	const struct hooked_function *function = hooked_function__at(registers->site, HOOK_MCOUNT);

	return enter_diverting(function, slot_after_prologue(function, registers), registers);
}

static uintptr_t springboard_near(uintptr_t address)
{
	struct module *module = module__at(address);

	if (module && !module->springboard)
		module->springboard =
			machine__find_springboard(module->bias + module->facts.code.start,
						  module->bias + module->facts.code.end);
	return module && module->springboard ? module->springboard :
					       (uintptr_t)machine__springboard;
}

/*
 * dlopen() takes the search path, and dlsym() the meaning of RTLD_NEXT, from the module that it
 * returns to. So it returns to a springboard in the caller's module, and only then to the thunk.
 */
void agent__loader_entry(const struct registers *registers)
{
	uintptr_t *first_stop = (uintptr_t *)registers__stack(registers), *slot = first_stop + 2;

	*first_stop = springboard_near(thunk__is_return(*slot) ? thunk__target(*slot) : *slot);
	enter_diverting(hooked_function__at(registers->site, HOOK_IMPORT), slot, registers);
}

/* The environment must be put right even when the recorder has gone, and tells of no plan. */
void agent__exec_entry(struct registers *registers)
{
	const struct hooked_function *import = address_table__find(&hooked_function__by_site,
								   registers->site);

	agent__function_entry(registers);
	if (import)
		exec__prepare(import->import, registers);
}

static bool returns_through(const struct call_frame *frame, uintptr_t slot, uintptr_t thunk)
{
	return frame && frame->slot == slot && frame->thunk == thunk;
}

/* The return is not that of the latest call: there was a jump, or a change of stacks. */
static RARE void catch_up_with_return(struct event_lane *lane, uintptr_t slot, uintptr_t thunk)
{
	uint32_t depth = lane->depth;

	while (depth && !returns_through(&lane->frames[depth - 1], slot, thunk))
		depth--;
	if (depth) {
		lane__suspend_fibers(lane, depth);
		lane__unwind(lane, depth);
	} else if (!lane__resume_fiber(lane, slot, thunk)) {
		lane__unwind_below(lane, slot + 1);
	}
}

HOT uintptr_t agent__function_return(const struct registers *registers)
{
	uintptr_t stack = registers__stack(registers), slot = stack - sizeof(uintptr_t);
	uintptr_t thunk = registers->site - MACHINE_THUNK_CALL_SIZE;
	AUTO_LANE struct event_lane *lane = lane__acquire(stack);

	if (unlikely(!lane))
		return 0;

	const struct call_frame *top = lane__top(lane);

	if (unlikely(!returns_through(top, slot, thunk))) {
		catch_up_with_return(lane, slot, thunk);
		top = lane__top(lane);
		if (!returns_through(top, slot, thunk))
			return 0;
	}
	/* One return ends a whole chain of tail calls. */
	do {
		leave(lane, top, registers);
		if (unlikely(!lane->depth))
			return 0;
	} while (unlikely(returns_through(--top, slot, thunk)));
	return top->thunk;
}

/*
 * The return address of such a function is out of sight, and an inlined one has none. Its stack
 * pointer serves as its slot, since that lies just above the return addresses of its callees.
 */
HOT void agent__profile_enter(const struct registers *registers)
{
	uintptr_t stack = registers__stack(registers);
	const struct hooked_function *function =
		hooked_function__at(registers__first_argument(registers), HOOK_ENTER);
	AUTO_LANE struct event_lane *lane = lane__acquire(stack);

	if (!is_traceable(lane, function))
		return;
	if (lane->depth && unlikely(lane__top(lane)->slot < stack))
		lane__unwind_below(lane, stack);
	enter(lane, function, stack, false, registers);
}

HOT void agent__profile_exit(const struct registers *registers)
{
	uintptr_t address = registers__first_argument(registers);
	AUTO_LANE struct event_lane *lane = lane__acquire(registers__stack(registers));
	uint32_t depth = lane ? lane->depth : 0;

	while (depth && lane->frames[depth - 1].function->entry.address != address)
		depth--;
	if (unlikely(!depth))
		return;
	if (unlikely(depth < lane->depth))
		lane__unwind(lane, depth);
	leave(lane, lane__top(lane), registers);
}
