#include "util/profile/gaps.h"

#include <inttypes.h>

#include "util/event/made-up.h"
#include "util/profile/table.h"
#include "util/record/sampling.h"
#include "util/symbol/kinds.h"
#include "util/symbol/runtimes.h"

/* Smaller gaps that no one could have avoided, such as a stripped helper, would be noise. */
#define NOTABLE_PERCENT 1.0

/* Every thread starts in this many frames of the C library, whose names nobody misses. */
enum { START_UP_FRAMES = 3 };

/* All sums are of periods. */
struct dso_sums {
	uint64_t self, unnamed, without_line;
	uint64_t unnamed_callers; /* of stacks whose innermost frame is not counted as unnamed */
	uint64_t cut; /* of truncated stacks whose last frame is here */
	const struct tally *last_counted;
};

struct census {
	struct profile *profile;
	const struct naming *naming;
	const struct profile_event *event;
	const char *event_name; /* for its gaps */
	struct dso_sums *dsos;
	uint64_t all, unmapped, broken, cut_nowhere, cut_at_cgo, cut_when_deep, without_callers;
	struct gaps *gaps;
};

static const struct function *holder_of(const struct census *census, uint32_t handle)
{
	struct frame_sites frame = census->naming->frames.items[handle];
	const struct site *outer = profile__site(census->profile, frame.sites[frame.count - 1]);

	return profile__function(census->profile, outer->function);
}

static void count_leaf(struct census *census, const struct tally *tally, uint32_t handle)
{
	const struct function *function = holder_of(census, handle);
	uint32_t site = census->naming->frames.items[handle].sites[0];
	uint64_t weight = tally->weight.period;

	if (function->dso == NO_HANDLE) {
		census->unmapped += weight;
		return;
	}

	struct dso_sums *sums = &census->dsos[function->dso];

	sums->self += weight;
	if (!function->mangled) {
		sums->unnamed += weight;
		sums->last_counted = tally;
	} else if (census->naming->detail & PROFILE_LINES &&
		   !profile__site(census->profile, site)->file) {
		sums->without_line += weight;
	}
}

static bool is_unusable(struct dso *dso)
{
	const char *why;
	enum dso_trouble trouble = dso__trouble(dso, &why);

	return trouble == DSO_MISSING || trouble == DSO_MISMATCHED;
}

/* Whether its one function marks the stacks whose frames in some language could not be read. */
static bool is_stand_in(struct dso *dso)
{
	return dso__traits(dso)->is_source && is_unusable(dso);
}

/* What is true of a frame as a caller, worked out once: stacks have millions of them. */
enum caller_state { CALLER_FINE, CALLER_UNMAPPED, CALLER_UNNAMED, CALLER_WITHOUT_FILE };

static uint8_t *judge_callers(const struct census *census)
{
	const struct profile *profile = census->profile;
	uint8_t *states = NEW_ARRAY(uint8_t, profile->frames.len);

	for (uint32_t i = 0; profile->detail & PROFILE_STACKS && i < profile->frames.len; i++) {
		struct dso *dso = profile__dso(profile, profile->frames.items[i].dso);

		if (!dso)
			states[i] = i == FRAME_TRUNCATED ? CALLER_FINE : CALLER_UNMAPPED;
		else if (!holder_of(census, i)->mangled || is_stand_in(dso))
			states[i] = is_unusable(dso) ? CALLER_WITHOUT_FILE : CALLER_UNNAMED;
	}
	return states;
}

static bool is_cut_under_cgo(const struct census *census, struct stack stack)
{
	struct dso *last = profile__dso(
		census->profile, holder_of(census, stack__frame(stack, stack.depth - 2))->dso);

	for (uint32_t i = 0; last && dso__go_table(last) && i < stack.depth; i++)
		if (!strcmp(holder_of(census, stack__frame(stack, i))->bare_name,
			    "runtime.asmcgocall"))
			return true;
	return false;
}

/* Whether the largest copy had more native frames than the kernel follows frame pointers for. */
static bool is_beyond_pointers(const struct census *census, struct stack stack)
{
	const struct profile_event *event = census->event;
	const struct frame *frames = census->profile->frames.items;
	struct dso *last = profile__dso(census->profile,
					frames[stack__frame(stack, stack.depth - 2)].dso);

	return stack.depth > PERF_MAX_STACK_DEPTH && last && !dso__traits(last)->is_source &&
	       (event->stack_method == STACKS_UNWOUND ||
		event->attr.sample_stack_user >= LARGEST_STACK_COPY);
}

static void count_tally(struct census *census, const struct tally *tally, const uint8_t *callers)
{
	const struct frame *frames = census->profile->frames.items;
	struct stack stack = profile__stack_at(census->profile, tally->key.stack);
	bool is_cut = stack.depth > 1 && stack__frame(stack, stack.depth - 1) == FRAME_TRUNCATED;
	uint64_t weight = tally->weight.period;
	bool broken = false;

	census->all += weight;
	census->without_callers += stack.depth == 1 ? weight : 0;
	count_leaf(census, tally, stack__frame(stack, 0));
	for (uint32_t i = 1; i < stack.depth; i++) {
		enum caller_state state = callers[stack__frame(stack, i)];
		bool is_start_up = !is_cut && i + START_UP_FRAMES >= stack.depth;

		broken |= state == CALLER_UNMAPPED;
		if (state != CALLER_WITHOUT_FILE && (state != CALLER_UNNAMED || is_start_up))
			continue;

		struct dso_sums *sums = &census->dsos[frames[stack__frame(stack, i)].dso];

		sums->unnamed_callers += sums->last_counted == tally ? 0 : weight;
		sums->last_counted = tally;
	}
	if (broken) {
		census->broken += weight;
	} else if (is_cut && is_cut_under_cgo(census, stack)) {
		census->cut_at_cgo += weight;
	} else if (is_cut && is_beyond_pointers(census, stack)) {
		census->cut_when_deep += weight;
	} else if (is_cut) {
		uint32_t last = frames[stack__frame(stack, stack.depth - 2)].dso;

		*(last == NO_HANDLE ? &census->cut_nowhere : &census->dsos[last].cut) += weight;
	}
}

static struct gap *gap_with_text(struct gaps *gaps, const char *text)
{
	vec__for_each(gap, gaps)
		if (!strcmp(gap->text, text))
			return gap;
	return NULL;
}

PRINTF_LIKE(4, 5)
static void add_gap(struct census *census, uint64_t weight, bool grave, const char *format, ...)
{
	double percent = percent_of(weight, MAX(census->all, weight));
	va_list args;

	if (!weight)
		return;
	va_start(args, format);

	struct gap gap = { percent, mem__vprintf(format, args), census->event_name,
			   grave || percent >= NOTABLE_PERCENT };
	struct gap *same = census->event_name ? gap_with_text(census->gaps, gap.text) : NULL;

	va_end(args);
	if (!same) {
		vec__push(census->gaps, gap);
	} else if (same->percent < percent) {
		free(same->text);
		*same = gap;
	} else {
		free(gap.text);
	}
}

static void explain_names(struct census *census, struct dso *dso, const struct dso_sums *sums)
{
	const char *why = NULL, *name = dso__name(dso);
	enum dso_trouble trouble = dso__trouble(dso, &why);

	if (is_stand_in(dso)) {
		add_gap(census, sums->self + sums->unnamed_callers, false, "are marked %s: %s",
			dso__find_symbol(dso, 0)->name, why);
		return;
	}
	if (dso__doubt(dso))
		add_gap(census, sums->self - sums->unnamed, false,
			"have unverified names in %s: %s", name, dso__doubt(dso));
	if (trouble == DSO_FINE)
		why = "no symbol covers their addresses";

	/* The cause is the same, so one line does for both unless the callers weigh more. */
	if (sums->unnamed)
		add_gap(census, sums->unnamed, trouble == DSO_MISMATCHED, "have no name in %s: %s",
			name, why);
	if (sums->unnamed_callers > sums->unnamed)
		add_gap(census, sums->unnamed_callers, trouble == DSO_MISMATCHED && !sums->unnamed,
			"have callers with no name in %s: %s", name, why);
	add_gap(census, sums->without_line, false, "have no source line in %s: %s", name,
		dso__traits(dso)->without_lines);
}

/* Why a stack ends early in code that could have been unwound, by how the stacks were taken. */
static const char *const why_cut[] = {
	[STACKS_BY_POINTERS] = "it followed frame pointers until they ran out, or up to "
			       "kernel.perf_event_max_stack; record with 'profiler record -g'",
	[STACKS_BY_BRANCHES] = "the CPU keeps only the last few calls; "
			       "record with 'profiler record -g'",
	[STACKS_COPIED] = "it goes on beyond the part that was copied; record with "
			  "'profiler record -g', or raise SIZE in --call-graph dwarf,SIZE",
	[STACKS_UNWOUND] =
		"it goes on beyond the 64 KB that the kernel can copy, or below a large "
		"buffer; frame pointers (-fno-omit-frame-pointer) would carry it further",
};

static const char *const why_broken[] = {
	[STACKS_BY_POINTERS] = "it followed frame pointers through code built without them; "
			       "record with 'profiler record -g'",
	[STACKS_BY_BRANCHES] = "the CPU's record of calls holds some that had returned; "
			       "record with 'profiler record -g'",
	[STACKS_COPIED] = "a caller lies where the recording has nothing mapped",
	[STACKS_UNWOUND] = "a caller lies where the recording has nothing mapped",
};

/* Returns false if @dso itself is not to blame. */
static bool explain_cut(struct census *census, struct dso *dso, uint64_t weight)
{
	enum stack_method method = census->event->stack_method;
	const char *why = NULL;

	if (method == STACKS_BY_POINTERS || method == STACKS_BY_BRANCHES)
		return false;
	if (dso__traits(dso)->generated)
		why = "its runtime made that code with no unwind tables and no frame pointer";
	else if (method == STACKS_COPIED && is_unusable(dso))
		dso__trouble(dso, &why);
	if (why)
		add_gap(census, weight, false, "have a truncated stack in %s: %s", dso__name(dso),
			why);
	return why;
}

/* Where a runtime has generated code, its interpreter is only part of the story. */
static void explain_interpreters(struct census *census)
{
	struct dsos *dsos = census->profile->dsos;

	for (uint32_t id = 0; id < dsos__count(dsos); id++)
		if (census->dsos[id].self && dso__traits(dsos__at(dsos, id))->generated)
			return;
	for (uint32_t id = 0; id < dsos__count(dsos); id++) {
		const struct runtime *runtime = runtime__of_binary(dso__path(dsos__at(dsos, id)));

		if (runtime && runtime->interpreter)
			add_gap(census, census->dsos[id].self, false, "are in %s",
				runtime->interpreter);
	}
}

static void explain_late_wakings(struct census *census)
{
	enum made_up_event shown = event_attr__made_up(&census->event->attr, census->event->name);

	vec__for_each(event, &census->profile->events)
		if ((shown == MADE_UP_WALL || event == census->event) &&
		    event->attr.config == made_up_event__config(MADE_UP_OFF_CPU) &&
		    event->attr.config1 & OFF_CPU_LACKS_WAKINGS)
			add_gap(census, event->total.period, false,
				"are waits whose wakings were not seen, so the wait for a CPU that "
				"follows counts as blocked; record as root");
}

static void explain_event(struct census *census)
{
	struct dsos *dsos = census->profile->dsos;
	enum stack_method method = census->event->stack_method;
	uint64_t cut = census->cut_nowhere, cut_in_language = 0;

	for (uint32_t id = 0; id < dsos__count(dsos); id++) {
		const struct dso_sums *sums = &census->dsos[id];

		if (sums->self || sums->unnamed_callers)
			explain_names(census, dsos__at(dsos, id), sums);
		/* The mark of missing frames has a cause of its own. */
		if (dso__traits(dsos__at(dsos, id))->is_source)
			cut_in_language += is_unusable(dsos__at(dsos, id)) ? 0 : sums->cut;
		else if (sums->cut && !explain_cut(census, dsos__at(dsos, id), sums->cut))
			cut += sums->cut;
	}
	explain_interpreters(census);
	explain_late_wakings(census);
	add_gap(census, census->unmapped, false,
		"are at addresses where the recording has nothing mapped: its mapping records "
		"were lost or left out, or the kernel's addresses were hidden");
	add_gap(census, cut, false, "have a truncated stack: %s", why_cut[method]);
	add_gap(census, census->cut_at_cgo, false, "are in C without all their callers in Go: %s",
		method == STACKS_UNWOUND ?
			"only frame pointers lead there; build with "
			"CGO_CFLAGS='-O2 -g -fno-omit-frame-pointer', and the C libraries likewise" :
			"record with 'profiler record -g'");
	add_gap(census, cut_in_language, false,
		"have a truncated stack: it goes on beyond the 64 KB that the kernel can copy");
	add_gap(census, census->cut_when_deep, false,
		"have a truncated stack: it goes on beyond the 64 KB that the kernel can copy, and "
		"is too deep for frame pointers to help unless kernel.perf_event_max_stack is raised");
	if (census->event->has_stacks && census->event->lacks_stacks)
		add_gap(census, census->without_callers, false,
			"have no callers, as their recording was made without -g; merge only those that have stacks");
	add_gap(census, census->broken, false, "have a broken stack: %s", why_broken[method]);
}

static void examine_event(struct census census, uint32_t event, const uint8_t *callers)
{
	AUTO_FREE struct dso_sums *dsos = NEW_ARRAY(struct dso_sums,
						    dsos__count(census.profile->dsos));

	census.dsos = dsos;
	census.event = &census.profile->events.items[event];
	vec__for_each(tally, &census.profile->tallies)
		if (tally->key.event == event)
			count_tally(&census, tally, callers);
	explain_event(&census);
}

/* What was never recorded has no event and no weight, so these are shares of the samples. */
static void explain_losses(struct profile *profile, struct gaps *gaps)
{
	struct census census = { profile, .gaps = gaps };

	vec__for_each(event, &profile->events)
		census.all += event->total.samples;
	add_gap(&census, profile->lost_tracking ? census.all : 0, true,
		"have uncertain names, as %" PRIu64 " records of maps and threads were lost: raise "
		"'ulimit -l', or record on a quieter machine",
		profile->lost_tracking);
	census.all += profile->lost_samples;
	add_gap(&census, profile->lost_samples, true,
		"(%" PRIu64
		") were lost while recording: lower -F, or if record advised it, raise -m",
		profile->lost_samples);
}

static int largest_first(const void *a, const void *b)
{
	const struct gap *left = a, *right = b;

	return COMPARE(right->percent, left->percent) ?: strcmp(left->text, right->text);
}

struct gaps profile__event_gaps(struct profile *profile, uint32_t event, int detail)
{
	struct gaps gaps = { 0 };
	struct census census = { profile, profile__naming(profile, detail), .gaps = &gaps };
	AUTO_FREE uint8_t *callers = judge_callers(&census);
	AUTO_VEC struct u32_vec events = { 0 };

	for (uint32_t i = 0; i < profile->events.len; i++)
		if ((i == event || event == NO_HANDLE) && profile->events.items[i].total.samples)
			vec__push(&events, i);
	vec__for_each(each, &events) {
		census.event_name = events.len > 1 ? profile->events.items[*each].name : NULL;
		examine_event(census, *each, callers);
	}
	explain_losses(profile, &gaps);
	vec__sort(&gaps, largest_first);
	return gaps;
}

void gaps__deinit(struct gaps *gaps)
{
	vec__for_each(gap, gaps)
		free(gap->text);
	vec__free(gaps);
}
