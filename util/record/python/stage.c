/*
 * The stage that adds Python's frames to samples.
 *
 * Those frames are on the heap, and change within microseconds, so they are read while the thread
 * stands at the sampled instruction: watch.c arranges that, and walk.h does it. What was read waits
 * in the inbox for its sample, and splice.c then puts the two stacks together.
 */
#include "util/data/extras.h"
#include "util/record/python/splice.h"
#include "util/record/python/watch.h"
#include "util/symbol/kinds.h"

#define RACED "the interpreter was changing its frames, or their memory could not be read"

struct python_stage {
	struct python_watch *watch;
	struct python_inbox inbox;
	VEC(const struct python_interpreter *) by_dso;
	uint64_t latest_time; /* of a sample */
	bool has_warned;

	struct python_splice splice;
	struct u64_vec extras;
};

static bool wanted(const struct sampling *sampling)
{
	return !sampling->no_language_frames;
}

static struct error *prepare(struct stage *stage)
{
	struct python_stage *python = stage->state;

	python->watch = python_watch__new(stage->context);
	stage->context->python = &python->inbox;
	python_watch__prepare(python->watch);
	return NULL;
}

static struct error *start(struct stage *stage)
{
	struct python_stage *python = stage->state;

	python->inbox.functions = &stage->context->header->functions;
	if (sampling__has_language_frames(stage->context->sampling))
		python_watch__start(python->watch);
	return NULL;
}

static void preview(struct stage *stage, const struct record *mapping)
{
	struct python_stage *python = stage->state;

	python_watch__follow(python->watch, mapping);
}

static void enable(struct stage *stage)
{
	struct python_stage *python = stage->state;

	if (stage->context->sampling->off_cpu)
		python_watch__read_blocked(python->watch, &python->inbox);
}

static void collect(struct stage *stage)
{
	struct python_stage *python = stage->state;

	python_inbox__expire(&python->inbox, python->latest_time);
	python_watch__collect(python->watch, stage, &python->inbox);
}

static void note_mapping(struct stage *stage, const struct record *record)
{
	struct python_stage *python = stage->state;
	struct machine *machine = stage->context->machine;
	const struct python_interpreter *interpreter = python_watch__interpreter(python->watch,
										 record);

	if (!interpreter)
		return;

	const struct map *map =
		machine__find_map(machine, machine__thread(machine, record->pid, record->tid),
				  record->cpumode, record->mapping.start);
	uint32_t id = map ? dso__id(map->dso) : 0;

	if (id >= python->by_dso.len)
		vec__extend(&python->by_dso, id + 1 - python->by_dso.len);
	if (map)
		python->by_dso.items[id] = interpreter;
}

static struct callchain user_part(const struct record *record)
{
	const struct sample *sample = &record->sample;

	for (uint32_t i = 0; i < sample->callchain_length; i++)
		if (sample->callchain[i] == PERF_CONTEXT_USER)
			return (struct callchain){ sample->callchain + i + 1,
						   .length = sample->callchain_length - i - 1 };
	return (struct callchain){ &sample->ip,
				   .length = record->cpumode == PERF_RECORD_MISC_USER };
}

/* Gives the splice the sample's native frames. Returns the interpreter among them, or NULL. */
static const struct python_interpreter *list_natives(struct stage *stage,
						     const struct record *record)
{
	struct python_stage *python = stage->state;
	struct python_splice *splice = &python->splice;
	struct machine *machine = stage->context->machine;
	const struct thread *thread = machine__thread(machine, record->pid, record->tid);
	const uint64_t *stack_pointers = stage->context->stack_pointers;
	const struct python_interpreter *found = NULL;
	struct callchain chain = user_part(record);

	splice->natives.len = 0;
	splice->evaluator_starts = false;
	splice->is_truncated = chain.length &&
			       chain.entries[chain.length - 1] == CALLCHAIN_TRUNCATED;
	for (uint32_t i = 0; i < chain.length - splice->is_truncated; i++) {
		uint64_t address = chain.entries[i] - (i > 0);
		const struct map *map = machine__find_map(machine, thread, PERF_RECORD_MISC_USER,
							  address);
		uint32_t id = map ? dso__id(map->dso) : NO_HANDLE;
		struct native_frame native = { .sp = stack_pointers ? stack_pointers[i] : 0 };

		if (map && id < python->by_dso.len && python->by_dso.items[id]) {
			found = python->by_dso.items[id];
			native.in_interpreter = true;
			native.role = python_interpreter__role(found, address - map->bias);
			if (!i)
				splice->evaluator_starts = python_interpreter__starts_evaluator(
					found, address - map->bias);
		} else if (map && i && dso__traits(map->dso)->generated &&
			   vec__last(&splice->natives)->role == PYTHON_EVALUATOR) {
			native.role = PYTHON_MACHINERY; /* a trampoline of -X perf */
		}
		vec__push(&splice->natives, native);
	}
	return found;
}

static uint32_t gap_for(struct python_stage *python, const char *reason)
{
	return language_table__add_gap(python->inbox.functions, "Python", reason);
}

static bool is_readable(const struct python_stage *python, const struct python_stack *stack)
{
	return (stack->outcome == PYTHON_WHOLE || stack->outcome == PYTHON_TOO_DEEP) &&
	       (!stack->lacks_innermost || python->splice.evaluator_starts);
}

/* Returns why the edits could not be made; or NULL. */
static const char *merge(struct python_stage *python, const struct python_stack *stack)
{
	if (!stack || stack->outcome == PYTHON_NO_ROOM)
		return "the recorder had not found the interpreter yet, or had fallen behind";
	if (!is_readable(python, stack) ||
	    !python_splice__merge(&python->splice, stack, &python->inbox))
		return RACED;
	if (stack->outcome == PYTHON_TOO_DEEP)
		language_edits__add(&python->splice.edits,
				    gap_for(python, "the stack was too deep to read whole"), 0);
	return NULL;
}

static bool is_from_agent(const struct record *record)
{
	return sample__extra(&record->sample, EXTRA_HEAP_BLOCK).words;
}

/* Its sample is the only other one that is made up, and so has no id. */
static bool is_of_blocked_thread(const struct record *record)
{
	return !record->id && !is_from_agent(record);
}

/* If there is none, this may give a @reason that will hold for other samples too. */
static const struct python_stack *stack_of(struct python_stage *python, const struct record *record,
					   const char **reason)
{
	const struct python_stack *given = python->inbox.given;

	if (is_of_blocked_thread(record))
		return python_inbox__stack_before(&python->inbox, record->tid, record->time);
	if (!is_from_agent(record))
		return python_watch__stack(python->watch, &python->inbox, record, reason);
	if (given && given->head.tid == record->tid)
		return given;
	*reason = "--heap cannot read an interpreter that was loaded with dlopen()";
	return NULL;
}

/* Returns whether the splice has edits for the sample. */
static bool make_edits(struct stage *stage, const struct record *record)
{
	struct python_stage *python = stage->state;
	const struct python_interpreter *interpreter = list_natives(stage, record);

	/* Native frames may end before the interpreter; a blocked thread's state is a guess. */
	if (!interpreter && (!python->splice.is_truncated || is_of_blocked_thread(record)))
		return false;

	const char *lasting = interpreter ? interpreter->unsupported : NULL, *passing;
	const struct python_stack *stack = lasting ? NULL : stack_of(python, record, &lasting);
	bool is_expected = python_splice__expects_frames(&python->splice);

	if (lasting && is_expected && !python->has_warned) {
		feedback__warn(stage->context->feedback, "Python frames are missing: %s", lasting);
		python->has_warned = true;
	}
	if (!record->sample.callchain_length)
		return stack && is_readable(python, stack) &&
		       python_splice__name_leaf(&python->splice, stack, &python->inbox);
	passing = merge(python, stack);
	if (passing && is_expected)
		python_splice__mark(&python->splice, gap_for(python, lasting ?: passing));
	return !passing || is_expected;
}

static void take(struct stage *stage, struct record *record)
{
	struct python_stage *python = stage->state;
	const struct u64_vec *edits = &python->splice.edits.words;

	if (record->kind == RECORD_MAPPING)
		note_mapping(stage, record);
	if (record->kind == RECORD_SAMPLE && python->by_dso.len) {
		python->latest_time = record->time;
		if (!python_watch__keeps(python->watch, record))
			return;
		if (make_edits(stage, record))
			sample__add_extra(&record->sample, &python->extras, EXTRA_LANGUAGE,
					  edits->items, edits->len * sizeof(*edits->items));
		if (is_from_agent(record))
			free(TAKE(python->inbox.given));
	}
	stage__pass(stage, record);
}

static void renew(struct stage *stage)
{
	struct python_stage *python = stage->state;

	python->inbox.functions = &stage->context->header->functions;
	python->by_dso.len = 0;
}

static void deinit(struct stage *stage)
{
	struct python_stage *python = stage->state;

	python_watch__free(python->watch);
	python_inbox__deinit(&python->inbox);
	vec__free(&python->by_dso);
	python_splice__deinit(&python->splice);
	vec__free(&python->extras);
}

const struct stage_type python_stage = {
	.wanted = wanted,
	.state_size = sizeof(struct python_stage),
	.prepare = prepare,
	.start = start,
	.preview = preview,
	.enable = enable,
	.collect = collect,
	.take = take,
	.renew = renew,
	.deinit = deinit,
};
