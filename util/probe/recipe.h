/* Spells one value as the kernel's recipe for it, such as +8(%di):s32. */
#pragma once

#include "util/probe/value.h"

#define RESULT "$retval"

/* @cast is the type that the user gave, or empty. An error's message lacks its subject. */
struct error *value__encode(struct value *value, const struct probe_site *site, struct image *image,
			    const char *cast, struct strbuf *out);

/* Why a probe at @site cannot read the value at @location, as in "is optimised out"; or NULL. */
const char *location__obstacle(const struct location *location, const struct probe_site *site,
			       struct image *image);

/* Appends the recipe, without a type, for what the function of @site returns. */
void probe_site__add_result(const struct probe_site *site, struct image *image, struct strbuf *out);

bool cast__is_string(const char *cast);
