/* From what users write to the kernel's definitions, and back. */
#pragma once

#include "util/probe/image.h"
#include "util/probe/registry.h"

struct definer {
	struct image *image;
	const struct probes *existing;
	bool force; /* number an event whose name exists, and do not refuse it */
	unsigned int most_sites; /* of one spec */
	struct feedback *feedback;
};

/* Appends a probe for each site of @spec. */
struct error *definer__define(const struct definer *definer, const char *spec,
			      struct probes *probes);

/* Keeps the image of the last probe open, as probes come in runs. */
struct describer {
	const char *vmlinux; /* or NULL */
	struct image *given; /* if all probes are known to be in it; or NULL */
	struct image *image; /* or NULL */
	char *opened; /* the part of a place that names @image */
};

/* Appends, for example, "on parse:3@json.c in /usr/bin/app with text size". */
void describer__describe(struct describer *describer, const struct probe *probe,
			 struct strbuf *out);
void describer__deinit(struct describer *describer);
