/*
 * One function's samples, laid over its instructions and over its source. The terminal, the TUI
 * and the HTML page all present this model. Its strings are printable and hold no tabs.
 *
 *	annotator__new(profile, &view, &config);
 *	annotator__find(annotator, function, &subject);
 *	annotator__annotate(annotator, &subject, &annotation);
 */
#pragma once

#include "util/annotate/config.h"
#include "util/profile/table.h"

/* Code that can be annotated. It stays valid as long as the profile, whatever the annotator. */
struct annotation_subject {
	struct dso *dso;
	/* A symbol's addresses; in code without symbols, those around a cluster of samples. */
	uint64_t start, end;
	uint32_t inlined; /* NO_HANDLE, or the inlined function whose sampled copies are meant */
	const char *name;
	uint32_t split; /* NO_HANDLE, or the function whose other sampled code is meant too */
};

enum listing_kind {
	LISTING_INSTRUCTION,
	LISTING_SOURCE, /* the line that the next instructions come from */
	LISTING_LABEL, /* names the symbol that the next lines belong to */
};

/* A line of the disassembly. For assembly alone, leave out the kinds that are not instructions. */
struct listing_line {
	enum listing_kind kind;
	const char *text; /* for a source line whose file is missing, "FILE:LINE" */
	const char *file; /* NULL if unknown */
	uint32_t line; /* 0 if unknown */
	bool missing; /* a source line whose text was not found */
	/* If its code was inlined; else NULL. Lines of one stretch have the same pointers. */
	const char *origin; /* short: "mix, inlined at line 19" */
	const char *chain; /* whole: "mix (inlined) < update (inlined) < checksum" */

	/* The rest is for instructions. */
	uint64_t address;
	struct weight weight;
	struct weight inclusive; /* with what was called from here, or interrupted it */
	uint32_t jump; /* the index of the line that it may jump to, or NO_HANDLE */
	uint32_t jumps_here; /* how many lines have this one as their @jump */
	const struct annotation_subject *callee; /* where it calls or jumps out to; or NULL */
};

struct source_line {
	const char *file;
	uint32_t line;
	const char *text; /* NULL if the file is missing */
	bool has_code;
	struct weight self; /* of the instructions that come from this very line */
	struct weight total; /* with those of the functions that were inlined here */
	struct weight inclusive; /* and of what they called */
};

struct annotation {
	struct annotation_subject subject;
	const char *dso_name;
	struct weight weight; /* of all its instructions: what 100% is */
	struct weight inclusive; /* of the stacks that pass through it: 100% of inclusive weights */
	bool has_calls; /* some inclusive weight is more than the instruction's own */
	const struct metric *metric;

	VEC(struct listing_line) listing; /* empty for a language such as Python */
	uint32_t hottest; /* an index in @listing; with no samples, the first instruction's */

	/*
	 * The source first: the function's own lines, then those of the inlined functions that have
	 * samples. Each file's lines are together and ascend; a skipped number is a stretch left
	 * out.
	 */
	VEC(struct source_line) source;
	/* Indices in @source of the lines with self time, heaviest first. */
	struct u32_vec hot_source;

	/* Why source is missing or may be wrong, each with its fix. Show them. */
	struct string_vec notes;
	struct arena arena;
};

void annotation__free(struct annotation *annotation);
DEFINE_AUTO(annotation);

static inline uint64_t annotation__value(const struct annotation *annotation,
					 const struct weight *weight)
{
	return metric__amount(annotation->metric, weight);
}

static inline double annotation__percent(const struct annotation *annotation,
					 const struct weight *weight)
{
	return percent_of(annotation__value(annotation, weight),
			  annotation__value(annotation, &annotation->weight));
}

static inline double annotation__inclusive_percent(const struct annotation *annotation,
						   const struct weight *weight)
{
	return percent_of(annotation__value(annotation, weight),
			  annotation__value(annotation, &annotation->inclusive));
}

static inline bool listing_line__has_calls(const struct listing_line *line)
{
	return line->inclusive.samples > line->weight.samples;
}

/* Whether @line should say where it was inlined from. @above is the line before, or NULL. */
static inline bool listing_line__shows_origin(const struct listing_line *line,
					      const struct listing_line *above)
{
	return line->origin &&
	       (line->kind == LISTING_SOURCE || !above || above->origin != line->origin);
}

/*
 * A snapshot of the weight at each address, for @view's event and the tallies that its filter
 * passes. To change the view, make another; annotations outlive it. @view is not kept.
 */
struct annotator;

struct annotator *annotator__new(struct profile *profile, const struct view *view,
				 const struct annotate_config *config);
void annotator__free(struct annotator *annotator);
DEFINE_AUTO(annotator);

/* The code of one of the profile's functions. Fails for an address outside every dso. */
struct error *annotator__find(struct annotator *annotator, uint32_t handle,
			      struct annotation_subject *subject);

/* Fails, saying why, if the code cannot be read or decoded. Missing source is only a note. */
struct error *annotator__annotate(struct annotator *annotator,
				  const struct annotation_subject *subject,
				  struct annotation **annotation);
