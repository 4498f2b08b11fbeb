#include "util/export/flame.h"

/* One table on its way into the flame. */
struct merger {
	struct flame *flame;
	const struct table *table;
	bool commands;
	uint32_t *nodes,
		*frames; /* for the table's nodes and functions: one more than ours, or 0 */
	struct strbuf key;
};

/* The name is in @merger's key. Against a baseline, the name alone decides. */
static uint32_t add_frame(struct merger *merger, struct flame_frame frame)
{
	struct flame *flame = merger->flame;

	if (!flame->baseline)
		strbuf__printf(&merger->key, "%c%d%s", '\0', frame.kind, frame.dso);

	uint32_t handle = intern_table__add(&flame->frame_keys, merger->key.items, merger->key.len);

	if (handle == flame->frames.len) {
		frame.name = intern_table__string(&flame->frame_keys, handle);
		vec__push(&flame->frames, frame);
	}
	strbuf__clear(&merger->key);
	return handle;
}

static uint32_t command_frame(struct merger *merger, const char *comm)
{
	strbuf__puts(&merger->key, comm);
	return add_frame(merger, (struct flame_frame){ .dso = "", .function = NO_HANDLE });
}

static enum flame_kind kind_of(const struct function *function)
{
	if (!function->mangled)
		return FLAME_UNKNOWN;
	if (function->level == 'k' || function->level == 'g')
		return FLAME_KERNEL;
	return function->inlined ? FLAME_INLINED : FLAME_USER;
}

static uint32_t function_frame(struct merger *merger, uint32_t handle)
{
	if (merger->frames[handle])
		return merger->frames[handle] - 1;

	const struct function *function = profile__function(merger->table->profile, handle);
	struct flame_frame frame = {
		.dso = function->dso_name,
		.kind = kind_of(function),
		.function = merger->table == merger->flame->table ? handle : NO_HANDLE,
	};

	if (function__is_address(function))
		strbuf__printf(&merger->key, *frame.dso == '[' ? "%s" : "[%s]", frame.dso);
	else if (merger->flame->baseline)
		function__lasting_name(function, &merger->key);
	else
		strbuf__puts(&merger->key, function->name);
	merger->frames[handle] = add_frame(merger, frame) + 1;
	return merger->frames[handle] - 1;
}

static uint32_t child(struct flame *flame, uint32_t parent, uint32_t frame)
{
	uint32_t node = u64_map__number(&flame->node_keys, (uint64_t)parent << 32 | frame);

	if (node == flame->nodes.len)
		vec__push(&flame->nodes, (struct flame_node){ .parent = parent, .frame = frame });
	return node;
}

/* The table is sorted by command, so all tallies under one of its roots have the same @comm. */
static uint32_t merge_node(struct merger *merger, uint32_t handle, const char *comm)
{
	const struct node *node = &merger->table->nodes.items[handle];
	uint32_t merged = 0;

	if (merger->nodes[handle])
		return merger->nodes[handle] - 1;
	if (node->parent != NO_HANDLE) {
		merged = merge_node(merger, node->parent, comm);
		merged = child(merger->flame, merged, function_frame(merger, node->function));
	} else if (merger->commands) {
		merged = child(merger->flame, 0, command_frame(merger, comm));
	}
	merger->nodes[handle] = merged + 1;
	return merged;
}

static void merge_table(struct flame *flame, const struct table *table, bool commands)
{
	const struct profile *profile = table->profile;
	AUTO_FREE uint32_t *nodes = NEW_ARRAY(uint32_t, table->nodes.len);
	AUTO_FREE uint32_t *frames = NEW_ARRAY(uint32_t, profile->names->functions.len);
	struct merger merger = { flame, table, commands, nodes, frames, { 0 } };

	child(flame, NO_HANDLE, command_frame(&merger, "all"));
	for (size_t i = 0; i < table->leaves.len; i++) {
		const struct tally *tally = &profile->tallies.items[i];
		uint32_t leaf = table->leaves.items[i];

		if (leaf != NO_HANDLE) {
			leaf = merge_node(&merger, leaf,
					  profile->tasks.items[tally->key.task].comm);

			struct flame_node *node = &flame->nodes.items[leaf];

			weight__add(table == flame->table ? &node->self : &node->baseline_self,
				    &tally->weight);
		}
		if (table == flame->table)
			vec__push(&flame->leaves, leaf);
	}
	strbuf__deinit(&merger.key);
}

/* The heaviest dsos get the first colours. A profile keeps one copy of each name. */
static void rank_dsos(struct flame *flame)
{
	SCOPED(u64_map) struct u64_map samples = { 0 }, ranks = { 0 };

	vec__for_each(node, &flame->nodes) {
		const struct flame_frame *frame = &flame->frames.items[node->frame];

		if (frame->kind == FLAME_USER || frame->kind == FLAME_INLINED)
			*u64_map__at(&samples, (uintptr_t)frame->dso) += node->total.samples;
	}
	u64_entries__rank(&samples.entries);
	vec__for_each(dso, &samples.entries)
		u64_map__number(&ranks, dso->key);
	vec__for_each(frame, &flame->frames)
		frame->dso_number = u64_map__number(&ranks, (uintptr_t)frame->dso);
}

void flame__init(struct flame *flame, const struct export_job *job, uint32_t event, bool commands)
{
	*flame = (struct flame){ .table = export_job__table(job, event),
				 .baseline = export_job__baseline_table(job, event) };
	merge_table(flame, flame->table, commands && !flame->baseline);
	if (flame->baseline)
		merge_table(flame, flame->baseline, false);
	for (size_t i = flame->nodes.len; i--;) {
		struct flame_node *node = &flame->nodes.items[i];

		weight__add(&node->total, &node->self);
		weight__add(&node->baseline_total, &node->baseline_self);
		if (!i)
			break;
		weight__add(&flame->nodes.items[node->parent].total, &node->total);
		weight__add(&flame->nodes.items[node->parent].baseline_total,
			    &node->baseline_total);
	}
	rank_dsos(flame);
}

void flame__deinit(struct flame *flame)
{
	table__free(flame->table);
	table__free(flame->baseline);
	vec__free(&flame->frames);
	vec__free(&flame->nodes);
	vec__free(&flame->leaves);
	intern_table__deinit(&flame->frame_keys);
	u64_map__deinit(&flame->node_keys);
}

static int by_parent_and_name(const void *a, const void *b, void *context)
{
	const struct flame *flame = context;
	const struct flame_node *left = &flame->nodes.items[*(const uint32_t *)a];
	const struct flame_node *right = &flame->nodes.items[*(const uint32_t *)b];

	if (left->parent != right->parent)
		return COMPARE(left->parent, right->parent);
	return strcmp(flame->frames.items[left->frame].name, flame->frames.items[right->frame].name) ?:
		       COMPARE(left->frame, right->frame);
}

/* A node's place follows from its parent's, and from the sizes of the subtrees to its left. */
struct u32_vec flame__in_order(const struct flame *flame)
{
	AUTO_FREE uint32_t *sizes = NEW_ARRAY(uint32_t, flame->nodes.len);
	AUTO_FREE uint32_t *next_place = NEW_ARRAY(uint32_t, flame->nodes.len);
	AUTO_VEC struct u32_vec siblings = { 0 };
	struct u32_vec order = { 0 };

	for (uint32_t node = flame->nodes.len; --node;) {
		sizes[flame->nodes.items[node].parent] += ++sizes[node];
		vec__push(&siblings, node);
	}
	vec__sort_with(&siblings, by_parent_and_name, (void *)flame);
	vec__extend(&order, flame->nodes.len);
	next_place[0] = 1;
	vec__for_each(node, &siblings) {
		uint32_t *place = &next_place[flame->nodes.items[*node].parent];

		order.items[*place] = *node;
		next_place[*node] = *place + 1;
		*place += sizes[*node];
	}
	return order;
}

static struct share share_of(const struct table *table, const struct weight *part,
			     const struct weight *whole)
{
	return (struct share){ percent_of(table__value(table, part), table__value(table, whole)),
			       part->samples, whole->samples };
}

struct share flame__share_before(const struct flame *flame, const struct flame_node *node)
{
	return share_of(flame->table, &node->baseline_total, &flame->nodes.items->baseline_total);
}

struct share flame__share(const struct flame *flame, const struct flame_node *node)
{
	return share_of(flame->table, &node->total, &flame->nodes.items->total);
}
