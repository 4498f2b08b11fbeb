/* The files that traced processes have loaded. A file that changes becomes another image. */
#pragma once

#include "util/base/intern.h"
#include "util/calls/instrumentation.h"
#include "util/dwarf/debuginfo.h"
#include "util/unwind/cfi.h"

struct traced_image {
	char *name; /* without its folder */
	struct instrumentation instrumentation;
	struct dso *dso;
	struct dsos *dsos; /* its own, since two images may have one path and no build id */

	struct cfi cfi;
	bool tried_debuginfo;
	struct debuginfo *debuginfo; /* opened when it is first wanted; it may stay NULL */
	struct u64_map globals; /* the functions with global symbols, by address; read with that */

	struct u64_map hooked; /* the functions that have a plan, by address */
	bool warned_of_names, warned_of_dwarf;
};

struct traced_images {
	struct feedback *feedback;
	struct intern_table identities; /* numbers the files */
	VEC(struct traced_image *) list; /* NULL for one that cannot be read */
	bool any_instrumented;
};

/* Answers ASK_IMAGE. A file that cannot be read costs one warning. */
struct image_facts traced_images__load(struct traced_images *images,
				       const struct question *question);

/* NULL if there is none. */
struct traced_image *traced_images__at(const struct traced_images *images, uint32_t number);

void traced_images__deinit(struct traced_images *images);

void traced_image__open_debuginfo(struct traced_image *image, struct feedback *feedback);
