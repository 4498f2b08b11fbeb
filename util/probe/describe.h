/* The way back from a probed instruction to the source. */
#pragma once

#include "util/probe/image.h"

/*
 * Appends "FUNCTION:LINE@FILE" for the innermost function, with lines counted from its own; at the
 * entry of an inlined one, also the call. Where lines or files are unknown, "FUNCTION+OFFSET".
 */
void image__describe(struct image *image, uint64_t address, bool is_return, struct strbuf *out);
