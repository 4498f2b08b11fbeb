/* How a runtime that knows its own generated code takes over the steps through it. */
#pragma once

#include <stdint.h>

struct walk;

enum runtime_step {
	RUNTIME_DECLINES, /* the code is not its own */
	RUNTIME_CALLER, /* it has moved the walk, as walk__step() does */
	RUNTIME_STUCK,
};

struct runtime_walker {
	/* Asked about each frame with no rule. @index counts the frames in user space from 0. */
	enum runtime_step (*step)(struct runtime_walker *walker, struct walk *walk, uint32_t index);
};
