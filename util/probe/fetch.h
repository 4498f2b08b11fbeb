/* Turns a probe's arguments into the kernel's "fetch arguments", such as n=+8(%di):s32. */
#pragma once

#include "util/probe/value.h"

/*
 * Appends them, each after a space. May move @site past the prologue. What $params or $vars cannot
 * fetch is left out with a warning.
 */
struct error *probe_site__fetch_arguments(struct probe_site *site, struct image *image,
					  const struct probe_spec *spec, struct feedback *feedback,
					  struct strbuf *out);
