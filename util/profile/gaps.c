#include "util/profile/gaps.h"

#include <inttypes.h>

#include "util/profile/table.h"
#include "util/symbol/kinds.h"

/* Smaller gaps that no one could have avoided, such as a stripped helper, would be noise. */
#define NOTABLE_PERCENT 1.0

/* All counts are of samples. */
struct dso_counts {
	uint64_t self, unnamed, without_line;
	uint64_t on_stack;
	const struct tally *last_counted;
};

struct census {
	struct profile *profile;
	const struct naming *naming;
	struct dso_counts *dsos;
	uint64_t all, unmapped, truncated, broken;
	struct gaps gaps;
};

static void count_leaf(struct census *census, uint32_t handle, uint64_t samples)
{
	const struct profile *profile = census->profile;
	struct frame_sites frame = census->naming->frames.items[handle];
	const struct site *outer = profile__site(profile, frame.sites[frame.count - 1]);
	const struct function *function = profile__function(profile, outer->function);

	if (function->dso == NO_HANDLE) {
		census->unmapped += samples;
		return;
	}

	struct dso_counts *counts = &census->dsos[function->dso];

	counts->self += samples;
	if (!function->mangled)
		counts->unnamed += samples;
	else if (census->naming->detail & PROFILE_LINES &&
		 !profile__site(profile, frame.sites[0])->file)
		counts->without_line += samples;
}

static void count_tally(struct census *census, const struct tally *tally)
{
	struct stack stack = profile__stack_at(census->profile, tally->key.stack);
	uint64_t samples = tally->weight.samples;
	bool broken = false;

	census->all += samples;
	count_leaf(census, stack.frames[0], samples);
	for (uint32_t i = 0; i < stack.depth; i++) {
		uint32_t dso = census->profile->frames.items[stack.frames[i]].dso;

		if (dso == NO_HANDLE) {
			broken |= i && stack.frames[i] != FRAME_TRUNCATED;
		} else if (census->dsos[dso].last_counted != tally) {
			census->dsos[dso].last_counted = tally;
			census->dsos[dso].on_stack += samples;
		}
	}
	if (broken)
		census->broken += samples;
	else if (stack.frames[stack.depth - 1] == FRAME_TRUNCATED)
		census->truncated += samples;
}

PRINTF_LIKE(4, 5)
static void add_gap(struct census *census, uint64_t samples, bool grave, const char *format, ...)
{
	double percent = percent_of(samples, MAX(census->all, samples));
	va_list args;

	if (!samples)
		return;
	va_start(args, format);
	vec__push(&census->gaps, (struct gap){ percent, mem__vprintf(format, args),
					       grave || percent >= NOTABLE_PERCENT });
	va_end(args);
}

static void explain_dso(struct census *census, struct dso *dso, const struct dso_counts *counts)
{
	const char *why = NULL, *name = dso__name(dso);
	enum dso_trouble trouble = dso__trouble(dso, &why);
	bool unusable = trouble == DSO_MISSING || trouble == DSO_MISMATCHED;

	if (dso__doubt(dso))
		add_gap(census, counts->self - counts->unnamed, false,
			"have unverified names in %s: %s", name, dso__doubt(dso));
	if (trouble == DSO_FINE)
		why = "no symbol covers their addresses";

	if (counts->unnamed)
		add_gap(census, counts->unnamed, trouble == DSO_MISMATCHED,
			"have no name in %s: %s", name, why);
	else if (unusable)
		add_gap(census, counts->on_stack - counts->self, trouble == DSO_MISMATCHED,
			"have callers with no name in %s: %s", name, why);
	add_gap(census, counts->without_line, false, "have no source line in %s: %s", name,
		dso__traits(dso)->without_lines);
}

static int largest_first(const void *a, const void *b)
{
	const struct gap *left = a, *right = b;

	return COMPARE(right->percent, left->percent) ?: strcmp(left->text, right->text);
}

struct gaps profile__gaps(struct profile *profile, int detail)
{
	AUTO_FREE struct dso_counts *dsos = NEW_ARRAY(struct dso_counts,
						      dsos__count(profile->dsos));
	struct census census = { profile, profile__naming(profile, detail), .dsos = dsos };

	vec__for_each(tally, &profile->tallies)
		count_tally(&census, tally);
	for (uint32_t id = 0; id < dsos__count(profile->dsos); id++)
		if (dsos[id].on_stack)
			explain_dso(&census, dsos__at(profile->dsos, id), &dsos[id]);
	add_gap(&census, census.unmapped, false,
		"are at addresses where the recording has nothing mapped: its mapping records "
		"were lost or left out, or the kernel's addresses were hidden");
	add_gap(&census, census.truncated, false,
		"have a truncated stack: it was deeper than its copy, or ran through code with no "
		"unwind tables; record with 'profiler record -g', and build with -fno-omit-frame-pointer");
	add_gap(&census, census.broken, false,
		"have a broken stack: it followed frame pointers through code built without them; "
		"record with 'profiler record -g'");
	add_gap(&census, profile->lost_tracking ? census.all : 0, true,
		"have uncertain names, as %" PRIu64 " records of maps and threads were lost: raise "
		"'ulimit -l', or record on a quieter machine",
		profile->lost_tracking);
	census.all += profile->lost_samples;
	add_gap(&census, profile->lost_samples, true,
		"(%" PRIu64
		") were lost while recording: lower -F, or if record advised it, raise -m",
		profile->lost_samples);
	vec__sort(&census.gaps, largest_first);
	return census.gaps;
}

void gaps__deinit(struct gaps *gaps)
{
	vec__for_each(gap, gaps)
		free(gap->text);
	vec__free(gaps);
}
