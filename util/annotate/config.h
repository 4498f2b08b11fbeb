/* What a user can say about disassembly and about where sources are. */
#pragma once

#include "util/base/vec.h"

/* Zeroed means the defaults. The strings must outlive whatever is given the config. */
struct annotate_config {
	const char *objdump; /* if set, it also does the architectures that we decode ourselves */
	bool intel_syntax;
	bool shows_bytes; /* before each instruction */

	struct string_vec source_maps; /* each "OLD=NEW" */
	struct string_vec source_dirs;
	const char *prefix; /* goes before a path that has lost its first @prefix_strip parts */
	unsigned int prefix_strip;
};

static inline void annotate_config__deinit(struct annotate_config *config)
{
	vec__free(&config->source_maps);
	vec__free(&config->source_dirs);
}
