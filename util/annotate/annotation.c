/* From a subject's code to its instructions, with their samples and their source lines. */
#include <inttypes.h>

#include "util/annotate/annotator.h"
#include "util/annotate/draft.h"
#include "util/annotate/jump-rates.h"
#include "util/symbol/kinds.h"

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
	AUTO_VEC struct hits hits = annotator__hits(annotator, host->dso, false);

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
	AUTO_VEC struct hits hits = annotator__hits(annotator, subject->dso, true);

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
