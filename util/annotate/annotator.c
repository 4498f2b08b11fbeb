#include "util/annotate/annotator.h"

/* For each tally, NO_HANDLE if it lacks the parent that @view needs. Empty if it needs none. */
static struct u32_vec contexts_under_parent(struct profile *profile, struct view view)
{
	struct filter only_parent = { .parent = view.filter->parent, .needs_parent = true };
	struct u32_vec contexts = { 0 };

	if (!view.filter->needs_parent)
		return contexts;
	view.filter = &only_parent;
	view.without_rows = true;

	AUTO(table) struct table *table = table__new(profile, &view);

	vec__append(&contexts, table->tally_contexts.items, table->tally_contexts.len);
	return contexts;
}

struct annotator *annotator__new(struct profile *profile, const struct view *view,
				 const struct annotate_config *config)
{
	const struct tallies *tallies = view->tallies ?: &profile->tallies;
	AUTO_VEC struct u32_vec contexts = contexts_under_parent(profile, *view);
	struct annotator *annotator = NEW(struct annotator);

	*annotator = (struct annotator){ profile, config, view->event,
					 .metric = view__metric(view, profile) };
	vec__extend(&annotator->self, profile->frames.len);
	vec__extend(&annotator->stacks, stack_table__count(&profile->stacks));
	vec__for_each(tally, tallies) {
		uint32_t leaf = stack__frame(profile__stack_at(profile, tally->key.stack), 0);

		if (tally->key.event == view->event &&
		    filter__passes_tally(view->filter, profile, tally) &&
		    (!contexts.len || contexts.items[tally - tallies->items] != NO_HANDLE)) {
			weight__add(&annotator->self.items[leaf], &tally->weight);
			weight__add(&annotator->stacks.items[tally->key.stack], &tally->weight);
		}
	}
	return annotator;
}

void annotator__free(struct annotator *annotator)
{
	if (!annotator)
		return;
	vec__free(&annotator->self);
	vec__free(&annotator->stacks);
	free(annotator);
}

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct hit *)a)->address, ((const struct hit *)b)->address);
}

struct hits annotator__hits(const struct annotator *annotator, struct dso *dso, bool with_callers)
{
	struct hits hits = { 0 };

	for (size_t i = 0; i < annotator->self.len; i++) {
		const struct frame *frame = &annotator->profile->frames.items[i];

		if (frame->dso == dso__id(dso) &&
		    (with_callers || annotator->self.items[i].samples))
			vec__push(&hits, (struct hit){ dso__address(dso, frame->offset),
						       annotator->self.items[i] });
	}
	vec__sort(&hits, by_address);
	return hits;
}
