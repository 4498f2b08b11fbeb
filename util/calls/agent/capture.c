#include "util/calls/agent/capture.h"

#include "util/calls/agent/memory.h"

static inline uint64_t fetch_word(const struct fetch *fetch, const struct call_frame *frame,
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

static OUT_OF_LINE uint8_t *put_string(uint8_t *out, uintptr_t address, const struct module *module)
{
	uint8_t *text = out + 1;
	struct text_copy copy = memory__read_text(text, address, CALLS_LONGEST_STRING + 1, module);
	size_t length = MIN(copy.length, CALLS_LONGEST_STRING);

	if (!length && !copy.whole) {
		*out = STRING_UNREADABLE;
		return put(text, address, sizeof(address));
	}
	*out = length | (copy.whole ? 0 : STRING_CUT);
	return text + length;
}

static RARE uint8_t *put_function(uint8_t *out, uintptr_t address)
{
	const struct hooked_function *function =
		address ? hooked_function__at(address, HOOK_POINTER) : NULL;

	out = put(out, address, sizeof(address));
	return put(out, function ? function->plan->function : CALLS_NONE, sizeof(uint32_t));
}

size_t capture(uint8_t *out, const struct fetch *fetches, size_t count,
	       const struct call_frame *frame, const struct registers *registers)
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
