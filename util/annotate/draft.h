/* An annotation under construction. Nothing outside this folder includes it. */
#pragma once

#include "util/annotate/annotation.h"
#include "util/annotate/disassemble.h"
#include "util/annotate/source-files.h"

/* An instruction of the subject, with all that is known about it. */
struct draft_step {
	struct instruction instruction;
	uint64_t end; /* the address after it */
	struct weight weight, inclusive;
	const struct source_frame *frames; /* innermost first */
	uint32_t frame_count;
	uint32_t own_level; /* the index in @frames of the subject itself */
	const char *host; /* the name of the symbol that holds it */
};

/* A stack passes through a step. */
struct step_visit {
	uint32_t stack, step;
};

struct annotation_draft {
	struct annotation *annotation;
	struct profile *profile;
	struct dso *dso;
	VEC(struct draft_step) steps; /* by address */
	const struct weight *stack_weights; /* by stack */
	VEC(struct step_visit) visits; /* by stack */
	struct source_files files;
};

/* Finds the visits and the inclusive weights, once all the steps are there. */
void draft__count_calls(struct annotation_draft *draft);

void draft__write_listing(struct annotation_draft *draft);
void draft__write_source(struct annotation_draft *draft);

/* The subject that is @symbol. Its name is kept in @profile. */
struct annotation_subject subject_of_symbol(struct profile *profile, struct dso *dso,
					    const struct symbol *symbol);
