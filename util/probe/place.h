/*
 * Where in a file the kernel is asked to put a probe.
 *
 * The kernel cannot know where a user's instructions begin, and it mishandles some of them: it sets
 * no probe and says nothing, or it takes them for jumps and so changes the program's results.
 */
#pragma once

#include "util/probe/image.h"

/* A probe in data, or in the middle of an instruction, would corrupt it. */
struct error *image__check_instruction(struct image *image, uint64_t address);

/*
 * Moves @address past the instructions that the kernel mishandles, if a probe then fires just as
 * often and, if it @reads_values, finds the same ones.
 */
struct error *image__skip_unfit(struct image *image, uint64_t *address, bool reads_values);

/* Appends the kernel's spelling of @address, after image__skip_unfit(). */
struct error *image__add_place(struct image *image, uint64_t address, bool reads_values,
			       struct strbuf *out);
