/*
 * The tree that a flame graph draws. Its frames are merged by name: the addresses of a dso that
 * have no symbol become one frame, and a baseline from another build can share the tree.
 */
#pragma once

#include "util/export/export.h"
#include "util/profile/diff.h"

enum flame_kind { FLAME_COMMAND, FLAME_USER, FLAME_INLINED, FLAME_KERNEL, FLAME_UNKNOWN };

struct flame_frame {
	const char *name;
	const char *dso; /* "" for a command */
	uint32_t dso_number; /* from 0, for choosing a colour */
	enum flame_kind kind;
	uint32_t function; /* in the profile; NO_HANDLE for a command, or if only the baseline has
			      it */
};

/* A parent precedes its children. */
struct flame_node {
	uint32_t parent; /* NO_HANDLE for the root, which is node 0 */
	uint32_t frame;
	struct weight self, total;
	struct weight baseline_self, baseline_total;
};

struct flame {
	struct table *table, *baseline; /* the latter may be NULL */
	VEC(struct flame_frame) frames;
	VEC(struct flame_node) nodes;
	struct u32_vec leaves; /* as in struct table */

	struct intern_table frame_keys;
	struct u64_map node_keys;
};

/* With @commands, the root's children are the commands; but never beside a baseline. */
void flame__init(struct flame *flame, const struct export_job *job, uint32_t event, bool commands);
void flame__deinit(struct flame *flame);

/* All nodes, depth first with siblings by name: from left to right. */
struct u32_vec flame__in_order(const struct flame *flame);

/* A node's share of the baseline's root, and of its own. */
struct share flame__share_before(const struct flame *flame, const struct flame_node *node);
struct share flame__share(const struct flame *flame, const struct flame_node *node);
