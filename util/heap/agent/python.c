/*
 * Reads the Python frames of the thread that is allocating, if the program is Python.
 *
 * The walk may meet another thread's state as that is being freed, so even here memory is read
 * through the kernel.
 */
#include <string.h>

#include "util/heap/agent/agent.h"
#include "util/python/layout.h"
#include "util/python/pages.h"
#include "util/python/walk.h"

/* Its address is NULL in a program that lacks it. */
#define PYTHON_SYMBOL(name, symbol) \
	extern const char name[] __asm__(symbol) __attribute__((weak, visibility("default")))

PYTHON_SYMBOL(python_runtime, "_PyRuntime");
PYTHON_SYMBOL(python_code_type, "PyCode_Type");
PYTHON_SYMBOL(python_version, "Py_Version");
PYTHON_SYMBOL(new_in_3_9, "PyCMethod_New");
PYTHON_SYMBOL(new_in_3_10, "PyIter_Send");

enum { REMEMBERED_KEYS = 8192 };

/* The ring's lock guards all these. */
static struct python_walk shared_walk;
static uint64_t sent_keys[REMEMBERED_KEYS];
static struct page_copies copies;
static struct page_part last_pages[MOST_COPIED_PAGES];

static THREAD_LOCAL uint64_t thread_state;

static bool read_memory(UNUSED struct python_walk *walk, void *to, uint64_t size, uint64_t address)
{
	return page_copies__read(&copies, to, size, address);
}

static bool send(const void *bytes, size_t size)
{
	size_t padded = roundup(size, sizeof(uint64_t));
	struct heap_message *message = ring__begin(HEAP_PYTHON, padded);

	if (!message)
		return false;
	memcpy(message + 1, bytes, padded);
	message->stack_size = padded;
	ring__end(message);
	return true;
}

static bool is_sent(UNUSED struct python_walk *walk, uint64_t key)
{
	return sent_keys[key % REMEMBERED_KEYS] == key;
}

static bool send_definition(struct python_walk *walk, uint64_t size)
{
	if (!send(&walk->definition, size))
		return false;
	sent_keys[walk->definition.key % REMEMBERED_KEYS] = walk->definition.key;
	return true;
}

static bool find_interpreter(struct python_process *process)
{
	enum { LARGEST_TABLE_OF_OFFSETS = 2048 };
	struct python_exports exports = { python_version, new_in_3_10, new_in_3_9, python_runtime,
					  LARGEST_TABLE_OF_OFFSETS };

	if (!process->runtime && !python_process__find_layout(process, &exports)) {
		process->runtime = (uintptr_t)python_runtime;
		process->code_type = (uintptr_t)python_code_type;
	}
	return process->runtime;
}

void python__tell_frames(void)
{
	struct heap_control *control = ring;
	struct python_walk *walk = &shared_walk;

	if (!python_runtime || !control || !control->python_salt ||
	    !find_interpreter(&walk->process))
		return;
	page_copies__begin(&copies, ring__tid(), last_pages,
			   page_copies__list_used(&copies, last_pages));
	walk->salt = control->python_salt;
	walk->thread_pointer = (uintptr_t)pthread_self();
	walk->thread = thread_state;
	python_walk__run(walk, 0);
	thread_state = walk->thread;
	send(&walk->stack, python_walk__stack_size(walk));
}
