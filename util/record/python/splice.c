#include "util/record/python/splice.h"

static size_t count_evaluators(const struct python_splice *splice, size_t first, size_t end)
{
	size_t count = 0;

	for (size_t i = first; i < end; i++)
		count += splice->natives.items[i].role == PYTHON_EVALUATOR;
	return count;
}

bool python_splice__expects_frames(const struct python_splice *splice)
{
	return count_evaluators(splice, 0, splice->natives.len);
}

/* The end of the run that starts at @first; or @first + 1 for a foreign frame. */
static size_t end_of_run(const struct python_splice *splice, size_t first)
{
	const struct native_frame *natives = splice->natives.items;
	size_t end = first + 1;

	while (natives[first].role && end < splice->natives.len && natives[end].role)
		end++;
	return end;
}

/* Fails if the frames end in the middle of a group, as they do while a generator is unlinked. */
static bool find_groups(struct python_splice *splice, const struct python_stack *stack)
{
	uint32_t first = 0;

	splice->groups.len = 0;
	for (uint32_t i = 0; i < stack->count; i++) {
		const struct python_frame *frame = &stack->frames[i];

		if (stack->head.minor < 11)
			vec__push(&splice->groups, (struct python_group){ i, .end = i + 1 });
		else if (!frame->ends_group)
			continue;
		else if (i > first)
			vec__push(&splice->groups,
				  (struct python_group){ first, i, .anchor = frame->code });
		first = i + 1;
	}
	if (first == stack->count)
		return true;
	vec__push(&splice->groups, (struct python_group){ first, .end = stack->count });
	return stack->outcome == PYTHON_TOO_DEEP;
}

/*
 * Whether the native frame at @index can be running @group. Beyond the copy of the stack, frames
 * have no addresses, and each evaluator is taken to run the next group.
 */
static bool can_run(const struct python_splice *splice, size_t index,
		    const struct python_group *group)
{
	const struct native_frame *native = &splice->natives.items[index];

	if (group->anchor && index + 1 < splice->natives.len && native[1].sp)
		return group->anchor < native[1].sp;
	return native->role == PYTHON_EVALUATOR;
}

static bool place_by_anchors(struct python_splice *splice)
{
	size_t at = 0;

	vec__for_each(group, &splice->groups) {
		while (at < splice->natives.len && !can_run(splice, at, group))
			at++;
		group->native = at;
		if (at == splice->natives.len) {
			if (!splice->is_truncated)
				return false;
			continue;
		}

		struct native_frame *native = &splice->natives.items[at++];

		if (!native->in_interpreter || (group->anchor && group->anchor < native->sp))
			return false;
		/* A stripped binary has no symbol for the cold part of the evaluator. */
		native->role = PYTHON_EVALUATOR;
	}
	return true;
}

/* Whether just one run can be running Python. The entry point is a run of one frame. */
static bool has_one_run(const struct python_splice *splice)
{
	size_t runs = 0;

	for (size_t first = 0, end; first < splice->natives.len; first = end) {
		end = end_of_run(splice, first);
		runs += end > first + 1 || count_evaluators(splice, first, end);
	}
	return runs == 1;
}

/*
 * Each frame has an evaluator of its own, though one that is starting has no frame yet. There are
 * more evaluators where greenlets share a stack. There seem to be fewer where their cold parts have
 * no symbols, which does not matter so long as all are in one run.
 */
static bool place_by_counting(struct python_splice *splice)
{
	size_t evaluators = count_evaluators(splice, 0, splice->natives.len);
	size_t groups = splice->groups.len, last = 0;
	size_t at = splice->evaluator_starts && evaluators > groups;

	if (!splice->is_truncated && evaluators < groups && !(evaluators && has_one_run(splice)))
		return false;
	vec__for_each(group, &splice->groups) {
		while (at < splice->natives.len &&
		       splice->natives.items[at].role != PYTHON_EVALUATOR)
			at++;
		if (at < splice->natives.len)
			last = at++;
		else if (splice->is_truncated)
			last = at;
		group->native = last;
	}
	return true;
}

static bool add_frames(struct python_splice *splice, const struct python_stack *stack,
		       const struct python_inbox *inbox, const struct python_group *group)
{
	for (uint32_t i = group->first; i < group->end; i++) {
		const struct python_frame *frame = &stack->frames[i];
		const struct python_known_code *code = python_inbox__code(inbox, frame->code);

		if (!code)
			return false;
		if (code->function != NO_HANDLE)
			language_edits__add(&splice->edits, code->function,
					    python_known_code__line(code, frame->offset));
	}
	return true;
}

/* A run stays native unless some group replaces it. */
static void keep_other_runs(struct python_splice *splice)
{
	const struct python_group *group = splice->groups.items, *last = vec__last(&splice->groups);

	for (size_t first = 0, end; first < splice->natives.len; first = end) {
		end = end_of_run(splice, first);
		while (group < last && group->native < first)
			group++;

		/* The evaluator of a run that was cut short lies beyond the cut. */
		size_t place = MIN(group->native, splice->natives.len - 1);

		if (place >= first && place < end)
			continue;
		for (size_t i = first; i < end; i++)
			splice->natives.items[i].role = PYTHON_FOREIGN;
	}
}

static bool is_replaced(const struct native_frame *native)
{
	return native->role == PYTHON_MACHINERY || native->role == PYTHON_EVALUATOR;
}

static void leave_out_until(struct python_splice *splice, size_t end)
{
	for (size_t at = splice->edits.position; at < end; at++) {
		size_t first = at;

		while (at < end && is_replaced(&splice->natives.items[at]))
			at++;
		if (at > first)
			language_edits__replace(&splice->edits, first, at - first);
	}
	if (splice->edits.position < end)
		language_edits__replace(&splice->edits, end, 0);
}

bool python_splice__merge(struct python_splice *splice, const struct python_stack *stack,
			  const struct python_inbox *inbox)
{
	size_t count = splice->natives.len;

	language_edits__clear(&splice->edits);
	if (!find_groups(splice, stack) || !splice->groups.len ||
	    !(stack->head.minor < 11 ? place_by_counting(splice) : place_by_anchors(splice)))
		return false;
	keep_other_runs(splice);
	vec__for_each(group, &splice->groups) {
		leave_out_until(splice, MIN(group->native + 1, count));
		if (!add_frames(splice, stack, inbox, group))
			return false;
	}
	/* With frames missing, the evaluators that ran them stay. */
	if (stack->outcome == PYTHON_WHOLE)
		leave_out_until(splice, count);
	return true;
}

bool python_splice__name_leaf(struct python_splice *splice, const struct python_stack *stack,
			      const struct python_inbox *inbox)
{
	language_edits__clear(&splice->edits);
	if (!is_replaced(splice->natives.items) || !find_groups(splice, stack) ||
	    !splice->groups.len)
		return false;
	language_edits__replace(&splice->edits, 0, 1);
	splice->groups.items->end = splice->groups.items->first + 1;
	return add_frames(splice, stack, inbox, splice->groups.items);
}

void python_splice__mark(struct python_splice *splice, uint32_t gap)
{
	size_t end = splice->natives.len;

	while (end && splice->natives.items[end - 1].role != PYTHON_EVALUATOR)
		end--;
	language_edits__clear(&splice->edits);
	language_edits__replace(&splice->edits, end, 0);
	language_edits__add(&splice->edits, gap, 0);
}

void python_splice__deinit(struct python_splice *splice)
{
	vec__free(&splice->natives);
	vec__free(&splice->groups);
	vec__free(&splice->edits.words);
}
