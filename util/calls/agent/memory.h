/* Reading through the program's pointers, which may be wrong, without ever faulting. */
#pragma once

#include "util/calls/agent/module.h"

/* Call before the program has run. The first thread's stack ends at or after @stack_end. */
void memory__init(uintptr_t stack_end);

/* Call for each module in the loader's order, before its code has run. NULL for an unknown one. */
void memory__note_module(const struct module *module);

struct text_copy {
	size_t length; /* without the terminator */
	bool whole; /* the terminator was reached */
};

/* Copies at most @size bytes of a string. Code of @running is on the calling thread's stack. */
struct text_copy memory__read_text(uint8_t *out, uintptr_t address, size_t size,
				   const struct module *running);
