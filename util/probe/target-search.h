/* Finds the file that a probe belongs in, among those that a target runs. */
#pragma once

#include "util/probe/image.h"
#include "util/probe/spec.h"
#include "util/record/target.h"

struct image_vec VEC_MEMBERS(struct image *);

/* Start with the first two members. Without a target, the build-id cache is searched. */
struct target_search {
	const struct target_options *target;
	struct feedback *feedback;
	struct image_vec images; /* all that were found */
	VEC(int) fds; /* for paths that the kernel cannot take, so set the probes before the end */
};

/*
 * Appends the files that have what @point names: the ELF file after its "@", which is then taken
 * out of @point; or the target's programs; or else the first of their libraries. Finding none is an
 * error. The images last as long as @search.
 */
struct error *target_search__find(struct target_search *search, struct probe_point *point,
				  struct image_vec *found);

void target_search__deinit(struct target_search *search);
