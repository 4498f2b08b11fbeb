/* From the kernel's definitions back to functions and lines. */
#pragma once

#include "util/probe/image.h"
#include "util/probe/registry.h"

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
