/* What the agent must know about a module's file: its extent, and what to patch. */
#pragma once

#include <gelf.h>

#include "util/base/error.h"
#include "util/base/vec.h"
#include "util/calls/protocol.h"

struct instrumentation {
	struct image_facts facts; /* all but the number */
	uint64_t dynamic; /* the address of the dynamic section */
	VEC(GElf_Phdr) segments; /* those that are loaded */
	VEC(struct patch) patches; /* by address */
};

struct error *instrumentation__read(struct instrumentation *instrumentation, int fd);
void instrumentation__deinit(struct instrumentation *instrumentation);

/* As many patches from the @first on as lie in one segment and fit. */
void instrumentation__batch(const struct instrumentation *instrumentation, uint32_t first,
			    struct patch_batch *batch);
