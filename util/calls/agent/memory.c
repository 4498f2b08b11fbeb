/*
 * The kernel can copy from any address safely, but that costs as much as ten traced calls. So we
 * read for ourselves what cannot go away meanwhile: a running module, the executable, the live part
 * of the thread's stack, and any readable page while there is no other thread to take it away.
 * The program break does not bound the heap: under an auditor, glibc's malloc maps all its memory.
 */
#include "util/calls/agent/memory.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "util/calls/agent/thread.h"

enum { DEEPEST_STACK = 8 << 20 };

static const struct module *executable;
static uintptr_t first_stack_end;

/* A variable of the program's libc. */
static const volatile bool *is_single_threaded;

/* The program is able to take away the right to read its own variables. */
static _Atomic bool may_protect;

static PER_THREAD struct code_range known_stack;

void memory__init(uintptr_t stack_end)
{
	first_stack_end = stack_end;
}

/* As for the loader, a variable's first definition is the one in use. */
void memory__note_module(const struct module *module)
{
	static bool is_first = true;

	if (is_first)
		executable = module;
	is_first = false;
	if (!module || module->facts.may_protect)
		may_protect = true;
	if (module && !is_single_threaded && module->facts.is_single_threaded)
		is_single_threaded = (void *)(module->bias + module->facts.is_single_threaded);
}

/* How many bytes there are from @address to @end, or 0 if it lies outside. */
static size_t extent(uintptr_t address, uintptr_t start, uintptr_t end)
{
	return address >= start && address < end ? end - address : 0;
}

static size_t extent_in_module(uintptr_t address, const struct module *module)
{
	if (!module)
		return 0;

	const struct image_facts *facts = &module->facts;

	address -= module->bias;
	return extent(address, facts->constants.start, facts->constants.end) ?:
		       may_protect					     ? 0 :
				     extent(address, facts->variables.start, facts->variables.end);
}

/*
 * A thread's stack ends at its control block, except the first thread's. Between that end and a
 * stack that the program made for itself lies a guard page or a hole, which the kernel will find.
 */
static RARE void explore_stack(uintptr_t stack)
{
	const struct calls_events *origin = &thread__current->lanes->origin;
	uintptr_t start = stack & -MACHINE_PAGE_SIZE;
	uintptr_t end = origin->tid == origin->pid ? first_stack_end :
						     (uintptr_t)__builtin_thread_pointer();

	if (end - start > DEEPEST_STACK || (known_stack.end && known_stack.end != end) ||
	    SYSCALL(madvise, start, end - start, MADV_POPULATE_READ))
		return;
	known_stack.start = start;
	system__signal_fence();
	known_stack.end = end;
}

static size_t extent_in_stack(uintptr_t address)
{
	uintptr_t stack = (uintptr_t)__builtin_frame_address(0);

	if (address - stack > DEEPEST_STACK)
		return 0;
	if (!extent(stack, known_stack.start, known_stack.end))
		explore_stack(stack);
	return stack >= known_stack.start ? extent(address, stack, known_stack.end) : 0;
}

/* This is among the cheapest of system calls. It reads its set before it rejects the request. */
static size_t extent_in_page(uintptr_t address)
{
	enum { NO_SUCH_REQUEST = -1 };
	uintptr_t page = address & -MACHINE_PAGE_SIZE;

	if (!is_single_threaded || !*is_single_threaded ||
	    SYSCALL(rt_sigprocmask, NO_SUCH_REQUEST, page, NULL, sizeof(uint64_t)) != -EINVAL)
		return 0;
	return page + MACHINE_PAGE_SIZE - address;
}

static size_t safe_extent(uintptr_t address, const struct module *running)
{
	size_t size = extent_in_module(address, running) ?: extent_in_module(address, executable);

	if (!size && !may_protect)
		size = extent_in_stack(address);
	return size ?: extent_in_page(address);
}

static bool has_zero_byte(uint64_t word)
{
	const uint64_t ones = UINT64_MAX / UINT8_MAX;

	return (word - ones) & ~word & ones << 7;
}

static struct text_copy copy_text(uint8_t *out, const uint8_t *text, size_t size)
{
	size_t length = 0;

	for (uint64_t word; length + sizeof(word) <= size; length += sizeof(word)) {
		__builtin_memcpy(&word, text + length, sizeof(word));
		if (has_zero_byte(word))
			break;
		__builtin_memcpy(out + length, &word, sizeof(word));
	}
	while (length < size && (out[length] = text[length]))
		length++;
	return (struct text_copy){ length, length < size };
}

/* The kernel copies each piece whole or not at all, so they are split where a page ends. */
static struct text_copy copy_through_kernel(uint8_t *out, uintptr_t address, size_t size)
{
	size_t first = MIN(size, MACHINE_PAGE_SIZE - address % MACHINE_PAGE_SIZE);
	struct iovec to = { out, size };
	struct iovec from[] = { { (void *)address, first },
				{ (void *)(address + first), size - first } };
	long got = SYSCALL(process_vm_readv, thread__current->lanes->origin.tid, &to, 1, from,
			   ARRAY_SIZE(from));

	return copy_text(out, out, MAX(got, 0));
}

struct text_copy memory__read_text(uint8_t *out, uintptr_t address, size_t size,
				   const struct module *running)
{
	if (!address)
		return (struct text_copy){ 0 };

	size_t safe = safe_extent(address, running);
	struct text_copy copy = copy_text(out, (const uint8_t *)address, MIN(size, safe));

	return copy.whole || copy.length == size ? copy : copy_through_kernel(out, address, size);
}
