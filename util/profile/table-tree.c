/*
 * A row is one combination of the sort keys' values, and the keys are of two sorts:
 *
 *   - A *context* is a combination of those that hold for a whole stack, such as comm or cpu.
 *     Each context has a tree of its own, under a root node.
 *   - A *part* is a combination of those that depend on one site, such as dso or srcline.
 *
 * So a row is a pair of a context and a part. A tree's nodes are finer than parts, because a call
 * graph shows functions even when rows do not: a *place* is a function together with a part, and a
 * node is a pair of its parent node and a place.
 *
 * With `--sort comm,dso`, the stacks main > parse > strlen and main > emit of the command cc give:
 *
 *	root "cc"			rows
 *	 `- main	(cc)		cc, cc:   the nodes main, parse and emit
 *	     |- parse	(cc)		cc, libc: the node strlen
 *	     |   `- strlen (libc)
 *	     `- emit	(cc)
 *
 * Each tally is added to the node of its innermost site. Nodes are then summed towards the roots,
 * and rows from their nodes. A row's total takes only its outermost nodes, here main, so nothing
 * counts twice however often a stack comes back to the row.
 */
#include "util/profile/table-tree.h"

/*
 * The numbers that a site's pairs were given: its nodes under various parents, or its rows under
 * various roots. Most sites are only ever in one pair, and the rest come in streaks, so remembering
 * the first and the latest spares most visits to a hash table.
 */
struct pairs {
	struct {
		uint32_t context, number;
	} first, latest;
};

#define NO_PAIRS ((struct pairs){ .first.context = NO_HANDLE, .latest.context = NO_HANDLE })

/* What the view makes of a site. Equal places and parts go by the first site that has them. */
struct site_view {
	uint32_t place; /* its function and its part; NO_HANDLE until it is worked out */
	uint32_t part; /* its half of a row's key; NO_HANDLE if the filter hides it */
	struct pairs node; /* of the place, under a parent node */
	struct pairs row; /* of the part, under a root */
	bool is_parent;
};

/* A frame of the previous stack (a site, if it was reshaped), and its innermost node. */
struct placed_frame {
	uint32_t frame, node;
};

/* Where a stack last ended. Node 0 is a root, so as a leaf it means none. */
struct known_leaf {
	uint32_t root, node;
};

struct builder {
	struct table *table;
	const struct profile *profile;
	const struct naming *naming;

	struct site_view *sites;
	bool sites_are_rows;
	struct intern_table parts, contexts;
	struct u32_vec part_sites, roots; /* by part and by context */
	struct u64_map places; /* sites, by function and part */
	struct u64_map later_nodes, later_rows;

	/* Consecutive stacks share most of their outer frames, so the last path is kept. */
	VEC(struct placed_frame) path;
	uint32_t root;
	struct sort_subject subject;

	struct known_leaf *known_leaves; /* by stack; NULL unless each slice of time repeats them */

	struct reshaper *reshaper; /* NULL unless the view has steps */
	struct u32_vec reshaped;
};

static uint64_t pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

/* The number of the pair, which if it is new becomes @unused. */
static inline uint32_t number_pair(struct pairs *pairs, struct u64_map *later, uint32_t context,
				   uint32_t site, uint32_t unused)
{
	if (pairs->first.context == NO_HANDLE) {
		pairs->first.context = context;
		pairs->first.number = unused;
	}
	if (pairs->first.context == context)
		return pairs->first.number;
	if (pairs->latest.context != context) {
		pairs->latest.context = context;
		pairs->latest.number = u64_map__get_or_add(later, pair(context, site), unused);
	}
	return pairs->latest.number;
}

/* Numbers the combination of the subject's keys of one kind. */
static uint32_t identify(struct builder *builder, struct intern_table *known,
			 const struct sort_subject *subject, bool of_site)
{
	const struct sort_order *order = &builder->table->view.order;
	uint64_t identities[SORT_ORDER_MAX];
	size_t count = 0;

	for (size_t i = 0; i < order->count; i++)
		if (sort_key__is_of_site(order->keys[i]) == of_site)
			identities[count++] = sort_key__identify(order->keys[i], subject);
	return intern_table__add(known, identities, count * sizeof(*identities));
}

static uint32_t part_of(struct builder *builder, uint32_t site)
{
	struct sort_subject subject = { .profile = builder->profile, .site = site };

	if (builder->sites_are_rows)
		return site;

	uint32_t part = identify(builder, &builder->parts, &subject, true);

	if (part == builder->part_sites.len)
		vec__push(&builder->part_sites, site);
	return builder->part_sites.items[part];
}

static void examine_site(struct builder *builder, uint32_t site)
{
	struct site_view *view = &builder->sites[site];
	const struct filter *filter = builder->table->view.filter;
	uint32_t handle = profile__site(builder->profile, site)->function;
	const struct function *function = profile__function(builder->profile, handle);

	if (filter__passes_function(filter, builder->profile, function))
		view->part = part_of(builder, site);
	/* Without lines, each function has one site. */
	view->place = builder->naming->detail & PROFILE_LINES && !builder->table->view.by_line ?
			      u64_map__get_or_add(&builder->places, pair(handle, view->part),
						  site) :
			      site;
	view->is_parent = filter__is_parent(filter, function);
}

static inline const struct site_view *view_site(struct builder *builder, uint32_t site)
{
	if (unlikely(builder->sites[site].place == NO_HANDLE))
		examine_site(builder, site);
	return &builder->sites[site];
}

static bool passes_stack(struct builder *builder, struct stack stack)
{
	for (uint32_t i = 0; i < stack.depth; i++) {
		struct frame_sites frame = builder->naming->frames.items[stack.frames[i]];

		if (!builder->table->view.children)
			return view_site(builder, frame.sites[frame.self])->part != NO_HANDLE;
		for (uint32_t j = 0; j < frame.count; j++)
			if (view_site(builder, frame.sites[j])->part != NO_HANDLE)
				return true;
	}
	return false;
}

static uint32_t find_parent(struct builder *builder, struct stack stack)
{
	for (uint32_t i = 0; builder->table->view.filter->parent && i < stack.depth; i++) {
		struct frame_sites frame = builder->naming->frames.items[stack.frames[i]];

		for (uint32_t j = 0; j < frame.count; j++)
			if (view_site(builder, frame.sites[j])->is_parent)
				return profile__site(builder->profile, frame.sites[j])->function;
	}
	return NO_HANDLE;
}

static struct node *add_node(struct table *table, uint32_t parent, uint32_t site)
{
	uint32_t handle = table->nodes.len;
	struct node *node = vec__extend(&table->nodes, 1);

	node->parent = parent;
	node->site = site;
	node->function = site == NO_HANDLE ? NO_HANDLE :
					     profile__site(table->profile, site)->function;
	node->first_child = node->next_sibling = node->row = node->next_of_row = NO_HANDLE;
	if (parent != NO_HANDLE) {
		node->next_sibling = table->nodes.items[parent].first_child;
		table->nodes.items[parent].first_child = handle;
	}
	return node;
}

static void join_row(struct builder *builder, uint32_t handle, uint32_t site, uint32_t part)
{
	struct table *table = builder->table;
	struct node *node = &table->nodes.items[handle];

	node->row = number_pair(&builder->sites[part].row, &builder->later_rows, builder->root,
				part, table->rows.len);
	if (node->row == table->rows.len)
		vec__push(&table->rows, (struct row){ .tally = builder->subject.tally,
						      .parent = builder->subject.parent,
						      .site = site,
						      .first_node = NO_HANDLE });
	node->next_of_row = table->rows.items[node->row].first_node;
	table->rows.items[node->row].first_node = handle;
}

static uint32_t descend(struct builder *builder, uint32_t parent, uint32_t site)
{
	const struct site_view *view = view_site(builder, site);
	uint32_t node = number_pair(&builder->sites[view->place].node, &builder->later_nodes,
				    parent, view->place, builder->table->nodes.len);

	if (node == builder->table->nodes.len) {
		add_node(builder->table, parent, site);
		if (view->part != NO_HANDLE)
			join_row(builder, node, site, view->part);
	}
	return node;
}

static void enter_context(struct builder *builder, struct tally_key key, uint32_t parent)
{
	key.stack = 0;
	if (builder->roots.len && parent == builder->subject.parent &&
	    !memcmp(&key, &builder->subject.tally, sizeof(key)))
		return;
	builder->subject.tally = key;
	builder->subject.parent = parent;

	uint32_t context = identify(builder, &builder->contexts, &builder->subject, false);

	if (context == builder->roots.len) {
		vec__push(&builder->roots, builder->table->nodes.len);
		add_node(builder->table, NO_HANDLE, NO_HANDLE);
	}
	if (builder->roots.items[context] != builder->root)
		builder->path.len = 0;
	builder->root = builder->roots.items[context];
}

/* Returns whether anything is left of @stack. */
static bool reshape_stack(struct builder *builder, struct stack stack)
{
	builder->reshaped.len = 0;
	while (stack.depth--) {
		struct frame_sites sites = builder->naming->frames.items[stack.frames[stack.depth]];

		while (sites.count--)
			vec__push(&builder->reshaped, sites.sites[sites.count]);
	}
	reshaper__apply(builder->reshaper, &builder->reshaped);
	return builder->reshaped.len;
}

static uint32_t reshaped_leaf_node(struct builder *builder)
{
	const struct u32_vec *sites = &builder->reshaped;
	size_t shared = 0, most = MIN(builder->path.len, sites->len);

	while (shared < most && builder->path.items[shared].frame == sites->items[shared])
		shared++;
	builder->path.len = shared;

	uint32_t node = shared ? vec__last(&builder->path)->node : builder->root;

	for (size_t i = shared; i < sites->len; i++) {
		node = descend(builder, node, sites->items[i]);
		vec__push(&builder->path, (struct placed_frame){ sites->items[i], node });
	}
	return node;
}

static uint32_t leaf_node(struct builder *builder, struct stack stack)
{
	const uint32_t *outermost = &stack.frames[stack.depth - 1];
	size_t shared = 0, most = MIN(builder->path.len, stack.depth);

	while (shared < most && builder->path.items[shared].frame == *(outermost - shared))
		shared++;
	builder->path.len = shared;

	uint32_t node = shared ? vec__last(&builder->path)->node : builder->root;

	for (size_t i = shared; i < stack.depth; i++) {
		uint32_t frame = *(outermost - i);
		struct frame_sites sites = builder->naming->frames.items[frame];

		while (sites.count--)
			node = descend(builder, node, sites.sites[sites.count]);
		vec__push(&builder->path, (struct placed_frame){ frame, node });
	}
	return node;
}

static uint32_t find_leaf(struct builder *builder, uint32_t handle, struct stack stack)
{
	struct known_leaf unkept = { 0 };
	struct known_leaf *known = builder->known_leaves ? &builder->known_leaves[handle] : &unkept;

	if (!known->node || known->root != builder->root)
		*known = (struct known_leaf){ builder->root, builder->reshaper ?
								     reshaped_leaf_node(builder) :
								     leaf_node(builder, stack) };
	return known->node;
}

/* Returns the node that it went to, or NO_HANDLE. */
static uint32_t add_tally(struct builder *builder, const struct tally *tally)
{
	struct table *table = builder->table;
	struct stack stack = profile__stack_at(builder->profile, tally->key.stack);

	if (tally->key.event != table->view.event ||
	    !filter__passes_tally(table->view.filter, builder->profile, tally) ||
	    !passes_stack(builder, stack) || (builder->reshaper && !reshape_stack(builder, stack)))
		return NO_HANDLE;

	uint32_t parent = find_parent(builder, stack);

	if (table->view.filter->needs_parent && parent == NO_HANDLE)
		return NO_HANDLE;
	enter_context(builder, tally->key, parent);
	if (table->view.without_callers)
		stack.depth = 1;

	uint32_t leaf = find_leaf(builder, tally->key.stack, stack);
	struct node *node = &table->nodes.items[leaf];
	struct weight weight = tally->longest ? filter__clip(table->view.filter, *tally).weight :
						tally->weight;

	weight__add(&node->self, &weight);
	weight__add(&table->passed, &weight);
	/* A thread that was renamed, as by exec, goes by its latest name. */
	if (node->row != NO_HANDLE)
		table->rows.items[node->row].tally = tally->key;
	return leaf;
}

void table__build_tree(struct table *table, const struct naming *naming)
{
	const struct profile *profile = table->profile;
	const struct tallies *tallies = table__tallies(table);
	struct builder builder = {
		.table = table,
		.profile = profile,
		.naming = naming,
		.sites = NEW_ARRAY(struct site_view, profile->names->sites.len),
		.subject.profile = profile,
	};

	for (size_t i = 0; i < profile->names->sites.len; i++)
		builder.sites[i] = (struct site_view){ NO_HANDLE, NO_HANDLE, NO_PAIRS, NO_PAIRS,
						       false };
	builder.sites_are_rows = !(naming->detail & PROFILE_LINES) &&
				 sort_order__has(&table->view.order, KEY_FUNCTION);
	if (profile->detail & PROFILE_TIMES)
		builder.known_leaves = NEW_ARRAY(struct known_leaf, profile->stacks.items.len);
	if (table->view.steps && table->view.steps->len)
		builder.reshaper = reshaper__new(table->view.steps, profile);
	vec__for_each(tally, tallies)
		vec__push(&table->leaves, add_tally(&builder, tally));

	free(builder.sites);
	free(builder.known_leaves);
	intern_table__deinit(&builder.parts);
	intern_table__deinit(&builder.contexts);
	u64_map__deinit(&builder.places);
	u64_map__deinit(&builder.later_nodes);
	u64_map__deinit(&builder.later_rows);
	vec__free(&builder.part_sites);
	vec__free(&builder.roots);
	vec__free(&builder.path);
	reshaper__free(builder.reshaper);
	vec__free(&builder.reshaped);
}
