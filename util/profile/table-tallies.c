#include "util/profile/table-tallies.h"

/* The context that a task's latest tally had, and what else went into it. */
struct known_context {
	uint32_t values, parent;
	uint32_t number; /* one more than the context's, or 0 */
};

struct chooser {
	struct table *table;
	const struct profile *profile;
	const struct filter *filter;
	struct tally_sieve sieve;
	bool picks_functions;

	bool *is_parent; /* by site */
	struct intern_table parts, contexts;
	struct u32_vec part_sites; /* the first site of each part */
	struct known_context *known_contexts; /* by task */
};

/* Numbers the combination of the subject's keys of one kind. */
static uint32_t identify(const struct chooser *chooser, struct intern_table *known,
			 const struct sort_subject *subject, bool of_site)
{
	const struct sort_order *order = &chooser->table->view.order;
	uint64_t identities[SORT_ORDER_MAX];
	size_t count = 0;

	for (size_t i = 0; i < order->count; i++)
		if (sort_key__is_of_site(order->keys[i]) == of_site)
			identities[count++] = sort_key__identify(order->keys[i], subject);
	return intern_table__add(known, identities, count * sizeof(*identities));
}

static uint32_t part_of(struct chooser *chooser, uint32_t site)
{
	struct sort_subject subject = { .profile = chooser->profile, .site = site };
	uint32_t part = identify(chooser, &chooser->parts, &subject, true);

	if (part == chooser->part_sites.len)
		vec__push(&chooser->part_sites, site);
	return chooser->part_sites.items[part];
}

/* The profile also has the sites of its other namings, which are left hidden. */
static void examine_sites(struct chooser *chooser)
{
	struct table *table = chooser->table;
	const struct profile *profile = chooser->profile;
	size_t count = profile->names->sites.len;
	AUTO_FREE bool *is_used = NEW_ARRAY(bool, count);
	/* Without lines, each function has one site. */
	bool sites_are_parts = table->view.without_rows ||
			       (!(chooser->table->naming->detail & PROFILE_LINES) &&
				sort_order__has(&table->view.order, KEY_FUNCTION));

	vec__reserve(&table->lone_sites, table->naming->frames.len);
	vec__for_each(frame, &table->naming->frames) {
		vec__push(&table->lone_sites, frame->count == 1 ? frame->sites[0] : NO_HANDLE);
		for (uint32_t i = 0; i < frame->count; i++)
			is_used[frame->sites[i]] = true;
	}
	table->names = (struct frame_names){ table->lone_sites.items, table->naming->frames.items };
	vec__reserve(&table->parts, count);
	for (uint32_t site = 0; site < count; site++) {
		const struct function *function =
			profile__function(profile, profile__site(profile, site)->function);
		uint32_t part = NO_HANDLE;

		if (is_used[site] && (!chooser->picks_functions ||
				      filter__passes_function(chooser->filter, profile, function)))
			part = sites_are_parts ? site : part_of(chooser, site);
		vec__push(&table->parts, part);
		chooser->is_parent[site] = is_used[site] &&
					   filter__is_parent(chooser->filter, function);
	}
}

static bool passes_stack(const struct chooser *chooser, struct stack stack)
{
	const uint32_t *parts = chooser->table->parts.items;

	for (uint32_t i = 0; i < stack.depth; i++) {
		struct frame_sites frame =
			chooser->table->naming->frames.items[stack__frame(stack, i)];

		if (!chooser->table->view.children)
			return parts[frame.sites[frame.self]] != NO_HANDLE;
		for (uint32_t j = 0; j < frame.count; j++)
			if (parts[frame.sites[j]] != NO_HANDLE)
				return true;
	}
	return false;
}

static uint32_t find_parent(const struct chooser *chooser, struct stack stack)
{
	for (uint32_t i = 0; i < stack.depth; i++) {
		struct frame_sites frame =
			chooser->table->naming->frames.items[stack__frame(stack, i)];

		for (uint32_t j = 0; j < frame.count; j++)
			if (chooser->is_parent[frame.sites[j]])
				return profile__site(chooser->profile, frame.sites[j])->function;
	}
	return NO_HANDLE;
}

static uint32_t find_context(struct chooser *chooser, struct tally_key key, uint32_t parent)
{
	struct known_context *known = &chooser->known_contexts[key.task];

	if (likely(known->number && known->values == key.values && known->parent == parent))
		return known->number - 1;

	struct sort_subject subject = { chooser->profile, key, parent, NO_HANDLE };
	uint32_t context = identify(chooser, &chooser->contexts, &subject, false);

	if (context == chooser->table->contexts.len)
		vec__push(&chooser->table->contexts, (struct table_context){ .parent = parent });
	*known = (struct known_context){ key.values, parent, context + 1 };
	return context;
}

bool view__shows_level(const struct view *view, const struct profile *profile, uint32_t stack)
{
	if (likely(!view->without_kernel && !view->without_user))
		return true;

	uint32_t leaf = stack__frame(profile__stack_at(profile, stack), 0);

	return profile->frames.items[leaf].cpumode == PERF_RECORD_MISC_KERNEL ?
		       !view->without_kernel :
		       !view->without_user;
}

/* NO_HANDLE if the view leaves @tally out. */
static uint32_t context_of(struct chooser *chooser, const struct tally *tally)
{
	const struct profile *profile = chooser->profile;
	struct reshaped_stacks *reshaped = chooser->table->reshaped;
	uint32_t stack = tally->key.stack, parent = NO_HANDLE;

	if (tally->key.event != chooser->table->view.event ||
	    !tally_sieve__passes(&chooser->sieve, tally) ||
	    !view__shows_level(&chooser->table->view, profile, stack) ||
	    (chooser->picks_functions && !passes_stack(chooser, profile__stack_at(profile, stack))))
		return NO_HANDLE;
	if (chooser->filter->parent)
		parent = find_parent(chooser, profile__stack_at(profile, stack));
	if ((chooser->filter->needs_parent && parent == NO_HANDLE) ||
	    (reshaped && !reshaped_stacks__add(reshaped, stack)))
		return NO_HANDLE;
	return find_context(chooser, tally->key, parent);
}

void table__choose_tallies(struct table *table)
{
	const struct profile *profile = table->profile;
	const struct tallies *tallies = table__tallies(table);
	struct chooser chooser = {
		.table = table,
		.profile = profile,
		.filter = table->view.filter,
		.sieve = tally_sieve__of(table->view.filter, profile),
		.picks_functions = filter__picks_functions(table->view.filter),
		.is_parent = NEW_ARRAY(bool, profile->names->sites.len),
		.known_contexts = NEW_ARRAY(struct known_context, profile->tasks.len),
	};

	examine_sites(&chooser);
	if (table->view.steps && table->view.steps->len)
		table->reshaped = reshaped_stacks__new(table->view.steps, profile, &table->names);
	vec__reserve(&table->tally_contexts, tallies->len);
	for (uint32_t i = 0; i < tallies->len; i++) {
		uint32_t context = context_of(&chooser, &tallies->items[i]);

		vec__push(&table->tally_contexts, context);
		if (context == NO_HANDLE)
			continue;

		struct weight weight = table__weight(table, i);

		weight__add(&table->contexts.items[context].weight, &weight);
		table->contexts.items[context].last_tally = i;
	}
	vec__for_each(context, &table->contexts)
		weight__add(&table->passed, &context->weight);

	tally_sieve__deinit(&chooser.sieve);
	free(chooser.is_parent);
	intern_table__deinit(&chooser.parts);
	intern_table__deinit(&chooser.contexts);
	vec__free(&chooser.part_sites);
	free(chooser.known_contexts);
}
