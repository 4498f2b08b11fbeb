/*
 * The step out of a frame whose rule rests on a frame pointer that we do not have. Of a thread that
 * was blocked before recording began, the kernel tells only the pc and the stack pointer, and
 * stopping the thread to learn more would make calls such as epoll_wait() fail.
 */
#pragma once

#include "util/unwind/walk.h"

/* As walk__step(). */
bool stack_search__step(struct walk *walk);

/* Whether the call at @caller is how the function at @callee came to run. It may learn. */
enum reach stack_search__reach(const struct walk *walk, const struct spot *caller,
			       const struct spot *callee);
