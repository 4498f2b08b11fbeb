#include "util/export/flame.h"

#include "util/symbol/kinds.h"

/* One table on its way into the flame. */
struct merger {
	struct flame *flame;
	const struct table *table;
	const struct profile *other; /* the one that the table's is compared with, or NULL */
	bool groups, is_baseline;
	const bool *by_line;
	/* For the table's nodes and functions: one more than ours, or 0. */
	uint32_t *nodes, *frames;
};

/* @identity tells it from others of its name. */
static uint32_t add_frame(struct flame *flame, struct flame_frame frame, const char *identity)
{
	SCOPED(strbuf) struct strbuf key = { 0 };

	strbuf__printf(&key, "%s%c%s", frame.name, '\0', identity);

	uint32_t handle = intern_table__add(&flame->frame_keys, key.items, key.len);

	if (handle == flame->frames.len) {
		frame.name = intern_table__string(&flame->frame_keys, handle);
		vec__push(&flame->frames, frame);
	}
	return handle;
}

uint32_t flame__add_frame(struct flame *flame, struct flame_frame frame)
{
	AUTO_FREE char *identity = mem__printf("%d %d %s", frame.kind, frame.gives_self, frame.dso);

	return add_frame(flame, frame, identity);
}

uint32_t flame_tree__add(struct flame_tree *tree, struct flame_node node)
{
	/* A site belongs to one frame, so it can stand for both. */
	uint32_t place = node.site == NO_HANDLE ? 2 * node.frame : 2 * node.site + 1;
	uint32_t handle = u64_map__number(&tree->node_keys, (uint64_t)node.parent << 32 | place);

	if (handle == tree->nodes.len)
		vec__push(&tree->nodes, node);
	return handle;
}

void flame_tree__deinit(struct flame_tree *tree)
{
	vec__free(&tree->nodes);
	u64_map__deinit(&tree->node_keys);
}

static uint32_t add_group(struct flame *flame, uint32_t parent, const char *name)
{
	struct flame_frame frame = { name, "", .kind = FLAME_GROUP, .function = NO_HANDLE };

	return flame_tree__add(&flame->tree,
			       (struct flame_node){ parent, flame__add_frame(flame, frame),
						    NO_HANDLE });
}

static uint32_t add_groups(const struct merger *merger, const struct tally *tally)
{
	const struct sort_order *order = &merger->table->view.order;
	struct sort_subject subject = { merger->table->profile, tally->key, NO_HANDLE, NO_HANDLE };
	uint32_t node = 0;

	for (size_t i = 0; merger->groups && i < order->count; i++) {
		SCOPED(strbuf) struct strbuf name = { 0 };

		if (sort_key__is_of_site(order->keys[i]))
			continue;
		if (sort_key__attribute(order->keys[i]))
			strbuf__printf(&name, "%s=", order->keys[i]->name);
		export__format_key(order->keys[i], &subject, &name);
		node = add_group(merger->flame, node, strbuf__text(&name));
	}
	return node;
}

static enum flame_kind kind_of(const struct profile *profile, const struct function *function)
{
	if (!function->mangled)
		return FLAME_UNKNOWN;
	if (function->level == 'k' || function->level == 'g')
		return FLAME_KERNEL;
	if (dso__traits(profile__dso(profile, function->dso))->is_source)
		return FLAME_LANGUAGE;
	return function->inlined ? FLAME_INLINED : FLAME_USER;
}

static uint32_t new_function_frame(const struct merger *merger, const struct node *node)
{
	const struct profile *profile = merger->table->profile;
	const struct function *function = profile__function(profile, node->function);
	const char *name = merger->other ? function->lasting_name : function->name;
	AUTO_FREE char *of_dso = mem__printf(*function->dso_name == '[' ? "%s" : "[%s]",
					     function->dso_name);
	struct flame_frame frame = {
		.name = function__is_address(function) || !strcmp(name, "[unknown]") ? of_dso :
										       name,
		.dso = function->dso_name,
		.file = profile__site(profile, node->site)->file,
		.kind = kind_of(profile, function),
		.function = merger->is_baseline ? NO_HANDLE : node->function,
		.own = function->own,
		.gives_self = function->gives_self,
	};

	if (!merger->other)
		return flame__add_frame(merger->flame, frame);

	/* One build may inline what the other does not, and a binary may have been renamed. */
	bool is_in_both = intern_table__find(&merger->other->strings, frame.dso,
					     strlen(frame.dso)) != NO_HANDLE;
	AUTO_FREE char *identity = mem__printf("%d %s", frame.gives_self,
					       is_in_both ? frame.dso : "");

	if (frame.kind == FLAME_INLINED && !frame.gives_self)
		frame.kind = FLAME_USER;
	return add_frame(merger->flame, frame, identity);
}

static struct flame_node node_under(struct merger *merger, uint32_t parent, const struct node *node)
{
	bool has_line = merger->by_line && merger->by_line[node->function];

	if (!merger->frames[node->function])
		merger->frames[node->function] = new_function_frame(merger, node) + 1;
	return (struct flame_node){ parent, merger->frames[node->function] - 1,
				    has_line ? node->site : NO_HANDLE };
}

/* All tallies under one of the table's roots are in the same groups. */
static uint32_t merge_node(struct merger *merger, uint32_t handle, const struct tally *tally)
{
	const struct node *node = &merger->table->nodes.items[handle];

	if (merger->nodes[handle])
		return merger->nodes[handle] - 1;

	uint32_t merged =
		node->parent == NO_HANDLE ?
			add_groups(merger, tally) :
			flame_tree__add(&merger->flame->tree,
					node_under(merger, merge_node(merger, node->parent, tally),
						   node));

	merger->nodes[handle] = merged + 1;
	return merged;
}

/* The latest tallies go first, so that a thread that was renamed has its latest name. */
static void merge_layer(struct merger merger, struct flame_layer *layer)
{
	const struct table *table = layer->table;
	AUTO_FREE uint32_t *nodes = NEW_ARRAY(uint32_t, table->nodes.len);
	AUTO_FREE uint32_t *frames = NEW_ARRAY(uint32_t, table->profile->names->functions.len);
	struct u32_vec *leaves = &layer->leaves;

	merger.table = table;
	merger.nodes = nodes;
	merger.frames = frames;
	vec__append(leaves, table->leaves.items, table->leaves.len);
	for (size_t i = leaves->len; i--;)
		if (leaves->items[i] != NO_HANDLE)
			leaves->items[i] = merge_node(&merger, leaves->items[i],
						      &table__tallies(table)->items[i]);
}

/* A profile keeps one copy of each name. */
static void rank_dsos(struct flame *flame)
{
	SCOPED(u64_map) struct u64_map weights = { 0 }, ranks = { 0 };
	AUTO_FREE double *shares = flame__shares(flame);

	for (size_t node = 0; node < flame->tree.nodes.len; node++) {
		const struct flame_frame *frame = flame__frame_of(flame, node);

		if (frame->kind == FLAME_USER || frame->kind == FLAME_INLINED)
			*u64_map__at(&weights,
				     (uintptr_t)frame->dso) += (uint64_t)(shares[node] * 1e9);
	}
	u64_entries__rank(&weights.entries);
	vec__for_each(dso, &weights.entries)
		u64_map__number(&ranks, dso->key);
	vec__for_each(frame, &flame->frames)
		frame->dso_rank = u64_map__number(&ranks, (uintptr_t)frame->dso);
}

void flame__init(struct flame *flame, const struct export_job *job, bool groups,
		 const bool *by_line)
{
	struct merger recording = { flame, .other = job->baseline, .groups = groups,
				    .by_line = by_line };
	struct merger baseline = { flame, .other = job->profile, .groups = groups,
				   .is_baseline = true };

	*flame = (struct flame){ 0 };
	add_group(flame, NO_HANDLE, "all");
	for (uint32_t i = 0; i < job->events.len; i++) {
		uint32_t event = job->events.items[i];

		vec__push(&flame->layers,
			  (struct flame_layer){ export_job__table(job, event), .event = i });
		if (job->baseline)
			vec__push(&flame->layers,
				  (struct flame_layer){ export_job__baseline_table(job, event),
							.event = i, .is_baseline = true });
	}
	vec__for_each(layer, &flame->layers)
		merge_layer(layer->is_baseline ? baseline : recording, layer);
	rank_dsos(flame);
}

void flame__deinit(struct flame *flame)
{
	vec__for_each(layer, &flame->layers) {
		table__free(layer->table);
		vec__free(&layer->leaves);
	}
	vec__free(&flame->layers);
	vec__free(&flame->frames);
	flame_tree__deinit(&flame->tree);
	intern_table__deinit(&flame->frame_keys);
}

struct flame_weight *flame__weigh(const struct flame *flame, const struct flame_layer *layer)
{
	const struct tally *tallies = table__tallies(layer->table)->items;
	struct flame_weight *weights = NEW_ARRAY(struct flame_weight, flame->tree.nodes.len);

	for (size_t i = 0; i < layer->leaves.len; i++)
		if (layer->leaves.items[i] != NO_HANDLE)
			weight__add(&weights[layer->leaves.items[i]].self, &tallies[i].weight);
	for (size_t node = flame->tree.nodes.len; node--;) {
		weight__add(&weights[node].total, &weights[node].self);
		if (node)
			weight__add(&weights[flame->tree.nodes.items[node].parent].total,
				    &weights[node].total);
	}
	return weights;
}

double *flame__shares(const struct flame *flame)
{
	double *shares = NEW_ARRAY(double, flame->tree.nodes.len);

	vec__for_each(layer, &flame->layers) {
		AUTO_FREE struct flame_weight *weights = flame__weigh(flame, layer);
		double whole = (double)MAX(table__value(layer->table, &weights->total), 1);

		for (size_t node = 0; node < flame->tree.nodes.len; node++)
			shares[node] += (double)table__value(layer->table, &weights[node].total) /
					whole / (double)flame->layers.len;
	}
	return shares;
}

static int by_parent_and_name(const void *a, const void *b, void *context)
{
	const struct flame *flame = context;
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
	const struct flame_node *nodes = flame->tree.nodes.items;

	return COMPARE(nodes[left].parent, nodes[right].parent) ?:
		       strcmp(flame__frame_of(flame, left)->name, flame__frame_of(flame, right)->name) ?:
		       COMPARE(left, right);
}

/* A node's place follows from its parent's, and from the sizes of the subtrees to its left. */
struct u32_vec flame__in_order(const struct flame *flame)
{
	const struct flame_node *nodes = flame->tree.nodes.items;
	size_t count = flame->tree.nodes.len;
	AUTO_FREE uint32_t *sizes = NEW_ARRAY(uint32_t, count);
	AUTO_FREE uint32_t *next_place = NEW_ARRAY(uint32_t, count);
	AUTO_VEC struct u32_vec siblings = { 0 };
	struct u32_vec order = { 0 };

	for (uint32_t node = count; --node;) {
		sizes[nodes[node].parent] += ++sizes[node];
		vec__push(&siblings, node);
	}
	vec__sort_with(&siblings, by_parent_and_name, (void *)flame);
	vec__extend(&order, count);
	next_place[0] = 1;
	vec__for_each(node, &siblings) {
		uint32_t *place = &next_place[nodes[*node].parent];

		order.items[*place] = *node;
		next_place[*node] = *place + 1;
		*place += sizes[*node];
	}
	return order;
}
