/* From what users write to the kernel's definitions. */
#pragma once

#include "util/probe/image.h"
#include "util/probe/registry.h"
#include "util/probe/spec.h"

struct definer {
	struct image *image;
	const struct probes *existing;
	bool force; /* number an event whose name exists, and do not refuse it */
	unsigned int most_sites; /* of one spec */
	struct feedback *feedback;
	bool for_span; /* its values are for people, and its stacks must stay as they are */
};

/* Appends a probe for each site of @spec. */
struct error *definer__define(const struct definer *definer, const char *spec,
			      struct probes *probes);

/* The same, once it is parsed. */
struct error *definer__define_spec(const struct definer *definer, struct probe_spec *spec,
				   struct probes *probes);
