/* Reading arguments and results, as a plan directs. */
#pragma once

#include "util/calls/agent/thread.h"

/* A string takes its length, its text, and the byte that tells whether it goes on. */
enum { LARGEST_CAPTURE = MOST_FETCHES * (1 + CALLS_LONGEST_STRING + 1) };

/*
 * Writes values as the recording holds them, and returns their size. No pointer can make it fault.
 */
size_t capture(uint8_t *out, const struct fetch *fetches, size_t count,
	       const struct call_frame *frame, const struct registers *registers);
