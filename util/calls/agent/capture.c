#include "util/calls/agent/capture.h"

#include <sys/uio.h>

static inline uint64_t fetch_word(const struct fetch *fetch, const struct frame *frame,
				  const struct registers *registers)
{
	if (likely(fetch->source == FETCH_REGISTER))
		return fetch->reg < MACHINE_GENERAL_REGISTERS ?
			       registers->general[fetch->reg] :
			       machine__read_float_register(fetch->reg, fetch->operand);
	if (fetch->source == FETCH_STACK)
		return *(const uint64_t *)(frame->slot + sizeof(uintptr_t) + fetch->operand);
	return fetch->operand +
	       (fetch->source == FETCH_ADDRESS ? frame->function->module->bias : 0);
}

static inline uint8_t *put(uint8_t *out, uint64_t word, size_t size)
{
	__builtin_memcpy(out, &word, sizeof(word));
	return out + size;
}

/* The kernel does the reading, so memory that is not there, or is going away, does no harm. */
static size_t read_anywhere(uint8_t *out, uintptr_t address, size_t size)
{
	size_t first = MIN(size, MACHINE_PAGE_SIZE - address % MACHINE_PAGE_SIZE);
	struct iovec to = { out, size };
	struct iovec from[] = { { (void *)address, first },
				{ (void *)(address + first), size - first } };
	long got = SYSCALL(process_vm_readv, thread__current->lanes->origin.tid, &to, 1, from,
			   ARRAY_SIZE(from));

	return MAX(got, 0);
}

/* The literals of a module that is running need no such care. */
static size_t read_literal(uint8_t *out, uintptr_t address, size_t size)
{
	const uint8_t *text = (const uint8_t *)address;
	size_t got = 0;

	while (got < size && (out[got] = text[got]))
		got++;
	return MIN(got + 1, size);
}

static RARE uint8_t *put_string(uint8_t *out, uintptr_t address, const struct module *module)
{
	size_t wanted = CALLS_LONGEST_STRING + 1, got = 0, length = 0;
	struct address_range constants = module->facts.constants;
	uint8_t *text = out + 1;

	if (module__holds(module, constants, address))
		got = read_literal(text, address,
				   MIN(wanted, module->bias + constants.end - address));
	else if (address)
		got = read_anywhere(text, address, wanted);
	if (!got) {
		*out = STRING_UNREADABLE;
		return put(text, address, sizeof(address));
	}
	while (length < got && text[length])
		length++;

	bool cut = length == got;

	length = MIN(length, CALLS_LONGEST_STRING);
	*out = length | (cut ? STRING_CUT : 0);
	return text + length;
}

static RARE uint8_t *put_function(uint8_t *out, uintptr_t address)
{
	const struct function *function = address ? function__at(address, HOOK_POINTER) : NULL;

	out = put(out, address, sizeof(address));
	return put(out, function ? function->plan->function : CALLS_NONE, sizeof(uint32_t));
}

size_t capture(uint8_t *out, const struct fetch *fetches, size_t count, const struct frame *frame,
	       const struct registers *registers)
{
	uint8_t *end = out;

	for (const struct fetch *fetch = fetches; fetch < fetches + count; fetch++) {
		uint64_t word = fetch_word(fetch, frame, registers);

		if (likely(fetch->treatment == FETCH_BYTES))
			end = put(end, word, fetch->size);
		else if (fetch->treatment == FETCH_STRING)
			end = put_string(end, word, frame->function->module);
		else
			end = put_function(end, word);
	}
	return end - out;
}
