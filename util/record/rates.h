/* How often to sample, and how large a ring that takes. Each depends on the other. */
#pragma once

#include "util/record/sampling.h"

/* The samples that one busy CPU may give in a second, those of inputs included. */
uint64_t rates__expected(const struct sampling *sampling);

/* The ring that would let the recorder be late for a while, and the least that works at all. */
size_t rates__ample_ring_size(const struct sampling *sampling);
size_t rates__least_ring_size(const struct sampling *sampling);

/* Gives each event a rate, by default one that rings of @ring_size bytes can take. */
void rates__set(struct sampling *sampling, size_t ring_size, struct feedback *feedback);
