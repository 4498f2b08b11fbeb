/* How a runtime that knows its own generated code takes over the steps through it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct walk;

enum runtime_step {
	RUNTIME_DECLINES, /* the code is not its own */
	RUNTIME_CALLER, /* it has moved the walk, as walk__step() does */
	RUNTIME_STUCK,
};

struct runtime_walker {
	/* If not, step() would decline every frame of process @pid. Any thread may ask. */
	bool (*serves)(const struct runtime_walker *walker, uint32_t pid);
	/* Asked about each frame with no rule, or that switches stacks. @index counts the frames in
	 * user space from 0. */
	enum runtime_step (*step)(struct runtime_walker *walker, struct walk *walk, uint32_t index);
};
