#include "util/record/python/inbox.h"

enum { LARGEST_CODES = 64 << 20, MOST_STACK_BYTES = 256 << 20 };

/* The kernel takes a sample's time just before the walk or just after it. */
#define SLACK (200 * NSEC_PER_USEC)
#define LONGEST_WALK (20 * NSEC_PER_MSEC)
#define KEPT_FOR NSEC_PER_SEC

static size_t size_of(const struct python_stack *stack)
{
	return offsetof(struct python_stack, frames) + stack->count * sizeof(*stack->frames);
}

static void python_codes__deinit(struct python_codes *codes)
{
	u64_map__deinit(&codes->by_key);
	arena__deinit(&codes->arena);
}

static void receive_code(struct python_inbox *inbox, const struct python_code *code, size_t size)
{
	struct python_codes *codes = &inbox->codes;

	if (codes->size > LARGEST_CODES) {
		python_codes__deinit(&inbox->older_codes);
		inbox->older_codes = *codes;
		*codes = (struct python_codes){ 0 };
		inbox->salt++;
	}

	uint64_t *known = u64_map__at(&codes->by_key, code->key);

	if (*known)
		return;
	*known = (uintptr_t)python_code__learn(code, inbox->functions, &codes->arena);
	codes->size += size - sizeof(code->file);
}

/* They come nearly in order. */
static void receive_stack(struct python_inbox *inbox, struct python_stack *stack)
{
	struct python_stack **place = vec__add(&inbox->stacks);

	for (; place > inbox->stacks.items && place[-1]->begin > stack->begin; place--)
		*place = place[-1];
	*place = stack;
	inbox->stack_bytes += size_of(stack);
}

void python_inbox__receive(struct python_inbox *inbox, const void *message, size_t size)
{
	const struct python_message *head = message;

	if (head->type == PYTHON_CODE)
		receive_code(inbox, message, size);
	else if (head->type == PYTHON_STACK)
		receive_stack(inbox, mem__dup(message, size));
}

static bool is_sound_code(const struct python_code *code, size_t size)
{
	size_t fixed = offsetof(struct python_code, line_table);

	return size >= fixed && code->head.type == PYTHON_CODE &&
	       code->name_text.size <= sizeof(code->name) &&
	       code->file_text.size <= sizeof(code->file) && code->line_table_size <= size - fixed;
}

static bool is_sound_stack(const struct python_stack *stack, size_t size)
{
	return size >= offsetof(struct python_stack, frames) && stack->head.type == PYTHON_STACK &&
	       stack->count <= PYTHON_MOST_FRAMES && size_of(stack) <= size;
}

void python_inbox__give(struct python_inbox *inbox, uint32_t tid, const void *message, size_t size)
{
	if (size < sizeof(struct python_message))
		return;

	AUTO_FREE struct python_message *copy = mem__dup(message, size);

	copy->tid = tid;
	if (is_sound_code((const void *)copy, size)) {
		receive_code(inbox, (const void *)copy, size);
	} else if (is_sound_stack((const void *)copy, size)) {
		free(inbox->given);
		inbox->given = (void *)TAKE(copy);
	}
}

/* How many stacks were begun by @time. */
static size_t count_until(const struct python_inbox *inbox, uint64_t time)
{
	size_t low = 0, high = inbox->stacks.len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (inbox->stacks.items[middle]->begin <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static uint64_t distance(const struct python_stack *stack, uint64_t time)
{
	return time < stack->begin ? stack->begin - time : time - MIN(time, stack->end);
}

const struct python_stack *python_inbox__stack_at(const struct python_inbox *inbox, uint32_t tid,
						  uint64_t time)
{
	const struct python_stack *nearest = NULL;

	for (size_t i = count_until(inbox, time + SLACK); i--;) {
		const struct python_stack *stack = inbox->stacks.items[i];

		if (stack->begin + LONGEST_WALK < time)
			break;
		if (stack->head.tid != tid)
			continue;
		if (distance(stack, time) < (nearest ? distance(nearest, time) : SLACK))
			nearest = stack;
		if (stack->begin <= time)
			break;
	}
	return nearest;
}

const struct python_stack *python_inbox__stack_before(const struct python_inbox *inbox,
						      uint32_t tid, uint64_t time)
{
	for (size_t i = count_until(inbox, time); i--;)
		if (inbox->stacks.items[i]->head.tid == tid)
			return inbox->stacks.items[i];
	return NULL;
}

const struct python_known_code *python_inbox__code(const struct python_inbox *inbox, uint64_t key)
{
	const uint64_t *known = u64_map__find(&inbox->codes.by_key, key) ?:
					u64_map__find(&inbox->older_codes.by_key, key);

	return known ? (const void *)(uintptr_t)*known : NULL;
}

void python_inbox__expire(struct python_inbox *inbox, uint64_t time)
{
	size_t expired = count_until(inbox, time - MIN(time, KEPT_FOR)), gone = 0;

	for (; gone < expired || inbox->stack_bytes > MOST_STACK_BYTES; gone++) {
		inbox->stack_bytes -= size_of(inbox->stacks.items[gone]);
		free(inbox->stacks.items[gone]);
	}
	inbox->stacks.len -= gone;
	if (gone)
		memmove(inbox->stacks.items, inbox->stacks.items + gone,
			inbox->stacks.len * sizeof(struct python_stack *));
}

void python_inbox__deinit(struct python_inbox *inbox)
{
	vec__for_each(stack, &inbox->stacks)
		free(*stack);
	vec__free(&inbox->stacks);
	free(inbox->given);
	python_codes__deinit(&inbox->codes);
	python_codes__deinit(&inbox->older_codes);
}
