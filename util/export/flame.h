/*
 * The tree that a flame graph draws. Its frames are merged by name: the addresses of a dso that
 * have no symbol become one frame, and a baseline from another build can share the tree.
 *
 * The tree itself has no weights. Each of the job's events, and its match in the baseline, is a
 * *layer* that says where its tallies end.
 */
#pragma once

#include "util/export/export.h"

enum flame_kind {
	FLAME_GROUP, /* the root, or the value of a sort key such as comm */
	FLAME_USER,
	FLAME_INLINED,
	FLAME_LANGUAGE, /* of Python and the like */
	FLAME_KERNEL,
	FLAME_UNKNOWN,
};

struct flame_frame {
	const char *name;
	const char *dso; /* "" for a group */
	const char *file; /* NULL if unknown */
	enum flame_kind kind;
	uint32_t dso_rank; /* the heaviest has 0 */
	uint32_t function; /* one in the job's profile; NO_HANDLE if it has none */
	bool own, gives_self; /* as in struct function */
};

/* A parent precedes its children. */
struct flame_node {
	uint32_t parent; /* NO_HANDLE for the root, which is node 0 */
	uint32_t frame;
	uint32_t site; /* NO_HANDLE, unless its function has a node for each line */
};

struct flame_nodes VEC_MEMBERS(struct flame_node);

struct flame_layer {
	struct table *table;
	struct u32_vec groups; /* for each of the table's contexts, the frames that its stacks begin
				  with */
	uint32_t *frames; /* by function; NO_HANDLE for those that are in no stack */
	const bool *by_line; /* as flame__init() was given it; NULL for a baseline */
	struct u32_vec leaves; /* by tally, the node where it ends; or NO_HANDLE */
	uint32_t event; /* an index in the job's events */
	bool is_baseline;
};

struct flame {
	VEC(struct flame_frame) frames;
	struct flame_nodes nodes;
	VEC(struct flame_layer) layers; /* each baseline follows its event */
	struct intern_table frame_keys;
	size_t group_depth; /* how many frames of each stack are groups */
};

/*
 * Makes the frames and the layers, but not yet the tree.
 *
 * With @groups, stacks begin with the values of the view's keys that are not about code. The
 * functions marked in @by_line, if that is not NULL, get a node for each of their lines.
 */
void flame__init(struct flame *flame, const struct export_job *job, bool groups,
		 const bool *by_line);
void flame__deinit(struct flame *flame);

/* The handle of an equal frame, which is added if need be. Its name is copied. */
uint32_t flame__add_frame(struct flame *flame, struct flame_frame frame);

/* The frames that one of @layer's tallies begins with; there are @flame->group_depth of them. */
static inline const uint32_t *flame__groups(const struct flame *flame,
					    const struct flame_layer *layer, uint32_t tally)
{
	return &layer->groups.items[layer->table->tally_contexts.items[tally] * flame->group_depth];
}

/* Replaces @stack with the nodes of that tally, outermost first, and without their parents. */
void flame__read_stack(const struct flame *flame, const struct flame_layer *layer, uint32_t tally,
		       struct flame_nodes *stack);

/*
 * Makes a tree of at most about @most_nodes. If need be, the lightest stacks lose their middle
 * frames to one named RARE_CALLS; self costs stay exact, with and without --own-code.
 */
void flame__make_tree(struct flame *flame, size_t most_nodes);

#define RARE_CALLS "[rare calls]"

static inline const struct flame_frame *flame__frame_of(const struct flame *flame, uint32_t node)
{
	return &flame->frames.items[flame->nodes.items[node].frame];
}

/* All nodes, depth first with siblings by name: from left to right. */
struct u32_vec flame__in_order(const struct flame *flame);

struct flame_weight {
	struct weight self, total;
};

/* What each node weighs in @layer, for the caller to free. */
struct flame_weight *flame__weigh(const struct flame *flame, const struct flame_layer *layer);

/* Ranks the binaries of the frames by their weight in the tree. */
void flame__rank_dsos(struct flame *flame);

/* What a reader should know if the tree was thinned, for the caller to free; else NULL. */
char *flame__thinning_remark(const struct flame *flame);
