/*
 * A system call costs more than copying a page, and the thread waits meanwhile. So memory is read
 * by the page, and all the pages that the thread's last walk used are read in one call.
 */
#include "util/record/python/reader.h"

#include <sys/uio.h>

#define BOUNDED(size, limit) MIN((uint64_t)(size), limit)
#include "util/record/python/walk.h"

enum { PAGE = SMALLEST_PAGE_SIZE, MOST_PAGES = 512 };

struct copied_page {
	uint64_t address;
	bool is_used;
};

struct python_reader {
	struct python_walk walk; /* first, so that its hooks can find the rest */
	struct u64_map sent;
	struct python_messages *out;
	pid_t tid;

	struct copied_page pages[MOST_PAGES];
	size_t page_count;
	uint8_t copies[MOST_PAGES][PAGE];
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

/* Copies the pages at @addresses, up to the first that is not there. Returns how many it did. */
static size_t copy_pages(struct python_reader *reader, const uint64_t *addresses, size_t count)
{
	struct iovec ours = { reader->copies[reader->page_count], count * PAGE };
	struct iovec theirs[MOST_PAGES];

	for (size_t i = 0; i < count; i++)
		theirs[i] = (struct iovec){ (void *)addresses[i], PAGE };

	ssize_t copied = count ? process_vm_readv(reader->tid, &ours, 1, theirs, count, 0) : 0;

	count = MAX(copied, 0) / PAGE;
	for (size_t i = 0; i < count; i++)
		reader->pages[reader->page_count++] = (struct copied_page){ addresses[i], false };
	return count;
}

static const uint8_t *page_at(struct python_reader *reader, uint64_t address)
{
	size_t index = 0;

	while (index < reader->page_count && reader->pages[index].address != address)
		index++;
	if (index == MOST_PAGES)
		index = --reader->page_count;
	if (index == reader->page_count && !copy_pages(reader, &address, 1))
		return NULL;
	reader->pages[index].is_used = true;
	return reader->copies[index];
}

static bool read_memory(struct python_walk *walk, void *to, uint64_t size, uint64_t address)
{
	for (uint64_t done = 0, part; done < size; done += part) {
		uint64_t within = (address + done) % PAGE;
		const uint8_t *page = page_at((struct python_reader *)walk,
					      address + done - within);

		if (!page) {
			memset(to, 0, size);
			return false;
		}
		part = MIN(size - done, PAGE - within);
		memcpy((uint8_t *)to + done, page + within, part);
	}
	return true;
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

static void repeat(struct python_walk *walk, uint32_t most, python_step *step)
{
	for (uint32_t index = 0; index < most && !step(index, &walk);)
		index++;
}

static void begin(struct python_reader *reader, const struct python_process *process,
		  const struct python_thread *thread)
{
	reader->walk.process = *process;
	reader->tid = (pid_t)thread->tid;
	reader->page_count = 0;
	copy_pages(reader, thread->pages.items, thread->pages.len);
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
	thread->pages.len = 0;
	for (size_t i = 0; i < reader->page_count; i++)
		if (reader->pages[i].is_used)
			vec__push(&thread->pages, reader->pages[i].address);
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
