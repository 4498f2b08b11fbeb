/* From a profile's functions to code, and from code to instructions with their samples. */
#include <inttypes.h>

#include "util/annotate/draft.h"
#include "util/annotate/jump-rates.h"
#include "util/symbol/kinds.h"

enum {
	CLUSTER_GAP = 256, /* samples closer than this, with no symbol, are taken as one function */
	CLUSTER_TAIL = 48,
};

struct hit {
	uint64_t address;
	struct weight weight;
};

struct hits VEC_MEMBERS(struct hit);

struct annotator {
	struct profile *profile;
	const struct annotate_config *config;
	uint32_t event;
	const struct metric *metric;
	VEC(struct weight) self; /* by frame */
	VEC(struct weight) stacks;
};

/* For each tally, NO_HANDLE if it lacks the parent that @view needs. Empty if it needs none. */
static struct u32_vec leaves_under_parent(struct profile *profile, struct view view)
{
	struct filter only_parent = { .parent = view.filter->parent, .needs_parent = true };
	struct u32_vec leaves = { 0 };

	if (!view.filter->needs_parent)
		return leaves;
	view.filter = &only_parent;

	AUTO(table) struct table *table = table__new(profile, &view);

	vec__append(&leaves, table->leaves.items, table->leaves.len);
	return leaves;
}

struct annotator *annotator__new(struct profile *profile, const struct view *view,
				 const struct annotate_config *config)
{
	const struct tallies *tallies = view->tallies ?: &profile->tallies;
	AUTO_VEC struct u32_vec leaves = leaves_under_parent(profile, *view);
	struct annotator *annotator = NEW(struct annotator);

	*annotator = (struct annotator){ profile, config, view->event,
					 .metric = view__metric(view, profile) };
	vec__extend(&annotator->self, profile->frames.len);
	vec__extend(&annotator->stacks, profile->stacks.items.len);
	vec__for_each(tally, tallies) {
		uint32_t leaf = profile__stack_at(profile, tally->key.stack).frames[0];

		if (tally->key.event == view->event &&
		    filter__passes_tally(view->filter, profile, tally) &&
		    (!leaves.len || leaves.items[tally - tallies->items] != NO_HANDLE)) {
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

/* The sampled addresses; and if @with_callers, those that are only on stacks too. */
static struct hits hits_in(const struct annotator *annotator, struct dso *dso, bool with_callers)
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

struct annotation_subject subject_of_symbol(struct profile *profile, struct dso *dso,
					    const struct symbol *symbol)
{
	return (struct annotation_subject){ dso,
					    symbol->start,
					    symbol->end,
					    NO_HANDLE,
					    profile__keep(profile,
							  dso__demangle(dso, symbol->name)),
					    NO_HANDLE };
}

static const struct symbol *extent_at(struct dso *dso, uint64_t address)
{
	return dso__find_symbol(dso, address) ?: dso__find_unnamed(dso, address);
}

/* Only a sampled address is known to start an instruction, so a cluster starts at one. */
static struct annotation_subject cluster_around(const struct annotator *annotator, struct dso *dso,
						uint64_t address)
{
	AUTO_VEC struct hits hits = hits_in(annotator, dso, false);
	size_t after = vec__upper_bound(&hits, address, address);
	uint64_t first = address, last = address;

	for (size_t i = after; i-- && first - hits.items[i].address < CLUSTER_GAP &&
			       !extent_at(dso, hits.items[i].address);)
		first = hits.items[i].address;
	for (size_t i = after; i < hits.len && hits.items[i].address - last < CLUSTER_GAP &&
			       !extent_at(dso, hits.items[i].address);
	     i++)
		last = hits.items[i].address;

	uint64_t end = last + 1;

	while (end < last + CLUSTER_TAIL && !extent_at(dso, end))
		end++;

	AUTO_FREE char *name = mem__printf("0x%016" PRIx64, first);

	return (struct annotation_subject){
		dso, first, end, NO_HANDLE, profile__keep(annotator->profile, name), NO_HANDLE
	};
}

static uint32_t holder_of(const struct profile *profile, const struct frame_sites *frame)
{
	return profile__site(profile, frame->sites[frame->count - 1])->function;
}

/* A JIT's function may have run in several processes. The code of the busiest is shown. */
static void choose_process(const struct annotator *annotator, struct annotation_subject *subject)
{
	struct profile *profile = annotator->profile;
	const struct naming *naming = profile__naming(profile, 0);
	SCOPED(u64_map) struct u64_map samples = { 0 };
	uint64_t most = 0;

	for (size_t i = 0; i < annotator->self.len; i++) {
		const struct frame *frame = &profile->frames.items[i];

		if (holder_of(profile, &naming->frames.items[i]) != subject->split)
			continue;

		uint64_t sum = *u64_map__at(&samples,
					    frame->dso) += annotator->self.items[i].samples;
		struct dso *dso = profile__dso(profile, frame->dso);

		if (sum > most && dso != subject->dso) {
			const struct symbol *symbol = extent_at(dso,
								dso__address(dso, frame->offset));

			subject->dso = dso;
			subject->start = symbol->start;
			subject->end = symbol->end;
		}
		most = MAX(most, sum);
	}
}

struct error *annotator__find(struct annotator *annotator, uint32_t handle,
			      struct annotation_subject *subject)
{
	const struct function *function = profile__function(annotator->profile, handle);
	struct dso *dso = profile__dso(annotator->profile, function->dso);

	if (!dso)
		return error__new("%s is in no binary, so it has no code to show", function->name);
	if (function__is_address(function)) {
		*subject = cluster_around(annotator, dso, strtoull(function->name, NULL, 16));
		return NULL;
	}
	*subject = (struct annotation_subject){ .dso = dso,
						.inlined = handle,
						.name = function->name,
						.split = function->is_split ? handle : NO_HANDLE };
	if (function->symbol) {
		subject->start = function->symbol->start;
		subject->end = function->symbol->end;
		subject->inlined = NO_HANDLE;
	}
	if (function->is_split)
		choose_process(annotator, subject);
	return NULL;
}

/* The level of @step's chain at which the inlined function is, or NO_HANDLE. */
static uint32_t level_of(const struct profile *profile, const struct draft_step *step,
			 uint32_t inlined)
{
	for (uint32_t level = step->frame_count - !!step->frame_count; level--;)
		if (profile__is_inlined_copy(profile, inlined, &step->frames[level]))
			return level;
	return NO_HANDLE;
}

/* Adds the instructions of @host; only those of the function @inlined, unless it is NO_HANDLE. */
static struct error *add_steps(const struct annotator *annotator, struct annotation_draft *draft,
			       const struct annotation_subject *host, uint32_t inlined)
{
	AUTO_VEC struct instructions instructions = { 0 };
	AUTO_VEC struct hits hits = hits_in(annotator, host->dso, false);

	TRY(disassemble(annotator->config, host->dso, host->start, host->end, &instructions));

	AUTO_FREE struct srcline_query *queries = NEW_ARRAY(struct srcline_query, instructions.len);
	size_t hit = host->start ? vec__upper_bound(&hits, address, host->start - 1) : 0;

	for (size_t i = 0; i < instructions.len; i++)
		queries[i].address = instructions.items[i].address;
	srcline_chain__resolve(annotator->profile->srclines, host->dso,
			       SRCLINE_INLINES | SRCLINE_LINES, queries, instructions.len);
	for (size_t i = 0; i < instructions.len; i++) {
		uint64_t end = i + 1 < instructions.len ? queries[i + 1].address : host->end;
		struct draft_step step = { .instruction = instructions.items[i],
					   .end = end,
					   .frames = queries[i].frames,
					   .frame_count = queries[i].frame_count,
					   .host = host->name };

		for (; hit < hits.len && hits.items[hit].address < end; hit++)
			weight__add(&step.weight, &hits.items[hit].weight);
		step.own_level = inlined != NO_HANDLE ?
					 level_of(annotator->profile, &step, inlined) :
					 MAX(step.frame_count, 1) - 1;
		if (step.own_level == NO_HANDLE)
			continue;
		weight__add(&draft->annotation->weight, &step.weight);
		vec__push(&draft->steps, step);
	}
	return NULL;
}

static void add_line(const struct annotator *annotator, struct annotation_draft *draft,
		     struct hit hit)
{
	struct srcline_query query = { .address = hit.address };

	srcline_chain__resolve(annotator->profile->srclines, draft->dso, SRCLINE_LINES, &query, 1);
	weight__add(&draft->annotation->weight, &hit.weight);
	vec__push(&draft->steps, (struct draft_step){ .instruction.address = hit.address,
						      .end = hit.address + 1,
						      .weight = hit.weight,
						      .frames = query.frames,
						      .frame_count = query.frame_count });
}

/* A function with no instructions has a step for its definition, and for each line on a stack. */
static struct error *write_lines(const struct annotator *annotator, struct annotation_draft *draft,
				 const struct annotation_subject *subject)
{
	AUTO_VEC struct hits hits = hits_in(annotator, subject->dso, true);

	add_line(annotator, draft, (struct hit){ .address = subject->start });
	vec__for_each(hit, &hits)
		if (hit->address >= subject->start && hit->address < subject->end)
			add_line(annotator, draft, *hit);
	draft__count_calls(draft);
	draft__write_source(draft);
	return draft->annotation->source.len ? NULL : error__new("its source lines are unknown");
}

static int by_key(const void *a, const void *b)
{
	return COMPARE(((const struct u64_entry *)a)->key, ((const struct u64_entry *)b)->key);
}

static bool passes_through(const struct profile *profile, const struct frame_sites *frame,
			   uint32_t function)
{
	for (uint32_t i = 0; i < frame->count; i++)
		if (profile__site(profile, frame->sites[i])->function == function)
			return true;
	return false;
}

/* Adds the code of a split or inlined function, in each symbol where a stack passed through it. */
static struct error *add_copies(const struct annotator *annotator, struct annotation_draft *draft,
				const struct annotation_subject *subject)
{
	struct profile *profile = annotator->profile;
	bool is_inlined = subject->inlined != NO_HANDLE;
	const struct naming *naming = profile__naming(profile, is_inlined ? PROFILE_INLINES : 0);
	SCOPED(u64_map) struct u64_map hosts = { 0 };
	uint64_t elsewhere = 0;

	for (size_t i = 0; i < annotator->self.len; i++) {
		const struct frame *frame = &profile->frames.items[i];

		if (!passes_through(profile, &naming->frames.items[i],
				    is_inlined ? subject->inlined : subject->split))
			continue;

		struct dso *dso = profile__dso(profile, frame->dso);
		const struct symbol *symbol = dso__find_symbol(dso,
							       dso__address(dso, frame->offset));

		if (dso != draft->dso)
			elsewhere += annotator->self.items[i].samples;
		else if (symbol)
			*u64_map__at(&hosts, symbol->start) = (uintptr_t)symbol;
	}
	if (elsewhere)
		vec__push(&draft->annotation->notes,
			  arena__printf(&draft->annotation->arena,
					"%s has %" PRIu64
					" more samples in other processes, each with "
					"code of its own; choose one with --pid",
					subject->name, elsewhere));
	vec__sort(&hosts.entries, by_key);
	vec__for_each(entry, &hosts.entries) {
		struct annotation_subject host = subject_of_symbol(
			profile, draft->dso, (const struct symbol *)(uintptr_t)entry->value);

		TRY(add_steps(annotator, draft, &host, subject->inlined));
	}
	return NULL;
}

static struct error *write_instructions(const struct annotator *annotator,
					struct annotation_draft *draft,
					const struct annotation_subject *subject)
{
	bool is_one_range = subject->inlined == NO_HANDLE && subject->split == NO_HANDLE;

	TRY(is_one_range ? add_steps(annotator, draft, subject, NO_HANDLE) :
			   add_copies(annotator, draft, subject));
	if (!draft->steps.len)
		return error__new("it has no instructions");
	draft__count_calls(draft);
	draft__write_listing(draft);
	draft__write_source(draft);
	return NULL;
}

static void draft__deinit(struct annotation_draft *draft)
{
	annotation__free(draft->annotation);
	vec__free(&draft->steps);
	vec__free(&draft->visits);
	source_files__deinit(&draft->files);
}

struct error *annotator__annotate(struct annotator *annotator,
				  const struct annotation_subject *subject,
				  struct annotation **annotation)
{
	struct annotation *new = NEW(struct annotation);
	SCOPED(draft)
	struct annotation_draft draft = {
		.annotation = new,
		.profile = annotator->profile,
		.dso = subject->dso,
		.stack_weights = annotator->stacks.items,
		.files = { .config = annotator->config, .arena = &new->arena },
	};

	new->subject = *subject;
	new->dso_name = profile__keep(annotator->profile, dso__name(subject->dso));
	new->metric = annotator->metric;

	struct error *error = dso__traits(subject->dso)->is_source ?
				      write_lines(annotator, &draft, subject) :
				      write_instructions(annotator, &draft, subject);

	TRY(error__wrap(error, "cannot annotate %s", subject->name));
	annotation__add_jump_rates(new, annotator->profile, annotator->event);
	*annotation = TAKE(draft.annotation);
	return NULL;
}

void annotation__free(struct annotation *annotation)
{
	if (!annotation)
		return;
	vec__free(&annotation->listing);
	vec__free(&annotation->source);
	vec__free(&annotation->hot_source);
	vec__free(&annotation->notes);
	arena__deinit(&annotation->arena);
	free(annotation);
}
