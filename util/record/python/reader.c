#include "util/record/python/reader.h"

#include "util/python/pages.h"
#include "util/python/walk.h"

struct python_reader {
	struct python_walk walk; /* first, so that its hooks can find the rest */
	struct u64_map sent;
	struct python_messages *out;
	struct page_copies copies;
};

void python_messages__add(struct python_messages *messages, const void *message, size_t size)
{
	vec__push(messages, size);
	memcpy(vec__extend(messages, howmany(size, sizeof(uint64_t))), message, size);
}

const struct python_message *python_messages__next(const struct python_messages *messages,
						   size_t *next, size_t *size)
{
	if (*next == messages->len)
		return NULL;

	const uint64_t *words = messages->items + *next;

	*size = words[0];
	*next += 1 + howmany(*size, sizeof(uint64_t));
	return (const struct python_message *)(words + 1);
}

struct python_reader *python_reader__new(void)
{
	return NEW(struct python_reader);
}

void python_reader__free(struct python_reader *reader)
{
	if (reader)
		u64_map__deinit(&reader->sent);
	free(reader);
}

void python_reader__set_salt(struct python_reader *reader, uint64_t salt)
{
	if (reader->walk.salt != salt)
		u64_map__deinit(&reader->sent);
	reader->walk.salt = salt;
}

static bool read_memory(struct python_walk *walk, void *to, uint64_t size, uint64_t address)
{
	return page_copies__read(&((struct python_reader *)walk)->copies, to, size, address);
}

static bool is_sent(struct python_walk *walk, uint64_t key)
{
	return u64_map__find(&((struct python_reader *)walk)->sent, key);
}

static bool send_definition(struct python_walk *walk, uint64_t size)
{
	struct python_reader *reader = (struct python_reader *)walk;

	python_messages__add(reader->out, &walk->definition, size);
	u64_map__at(&reader->sent, walk->definition.key);
	return true;
}

static void begin(struct python_reader *reader, const struct python_process *process,
		  const struct python_thread *thread)
{
	reader->walk.process = *process;
	page_copies__begin(&reader->copies, thread->tid, thread->pages.items, thread->pages.len);
}

void python_reader__read(struct python_reader *reader, const struct python_process *process,
			 struct python_thread *thread, uint64_t time, struct python_messages *out)
{
	struct python_walk *walk = &reader->walk;

	begin(reader, process, thread);
	reader->out = out;
	walk->thread_pointer = thread->pointer;
	walk->thread = thread->state;
	python_walk__run(walk, thread->tid);
	walk->stack.begin = walk->stack.end = time;
	python_messages__add(out, &walk->stack, python_walk__stack_size(walk));

	thread->state = walk->thread;
	vec__reserve(&thread->pages, reader->copies.count);
	thread->pages.len = page_copies__list_used(&reader->copies, thread->pages.items);
}

void python_reader__guess_pointer(struct python_reader *reader,
				  const struct python_process *process,
				  struct python_thread *thread, bool is_first, uint64_t sp)
{
	const struct python_layout *layout = &process->layout;
	struct python_walk *walk = &reader->walk;
	uint64_t interpreter = 0, state = 0;

	begin(reader, process, thread);
	read_word(walk, &interpreter, process->runtime + layout->first_interpreter);
	for (int steps = 0; steps < MOST_THREAD_STATES && (state || interpreter); steps++) {
		if (!state) {
			read_word(walk, &state, interpreter + layout->first_thread);
			read_word(walk, &interpreter, interpreter + layout->next_interpreter);
			continue;
		}
		read_window(walk, state, layout->thread_id);
		state = word_at(walk, layout->next_thread);

		uint64_t id = word_at(walk, layout->thread_id);

		if (is_first || !thread->pointer || id - sp < thread->pointer - sp)
			thread->pointer = id;
	}
}
