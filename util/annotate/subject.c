/* From a profile's function to the code that is annotated for it. */
#include <inttypes.h>

#include "util/annotate/annotator.h"
#include "util/annotate/draft.h"

enum {
	CLUSTER_GAP = 256, /* samples closer than this, with no symbol, are taken as one function */
	CLUSTER_TAIL = 48,
};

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

/* Only a sampled address is known to start an instruction, so a cluster starts at one. */
static struct annotation_subject cluster_around(const struct annotator *annotator, struct dso *dso,
						uint64_t address)
{
	AUTO_VEC struct hits hits = annotator__hits(annotator, dso, false);
	size_t after = vec__upper_bound(&hits, address, address);
	uint64_t first = address, last = address;

	for (size_t i = after; i-- && first - hits.items[i].address < CLUSTER_GAP &&
			       !dso__find_extent(dso, hits.items[i].address);)
		first = hits.items[i].address;
	for (size_t i = after; i < hits.len && hits.items[i].address - last < CLUSTER_GAP &&
			       !dso__find_extent(dso, hits.items[i].address);
	     i++)
		last = hits.items[i].address;

	uint64_t end = last + 1;

	while (end < last + CLUSTER_TAIL && !dso__find_extent(dso, end))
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
			const struct symbol *symbol =
				dso__find_extent(dso, dso__address(dso, frame->offset));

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
