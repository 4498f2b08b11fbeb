/* The samples summed by source line. */
#include "util/annotate/draft.h"

enum {
	CONTEXT_LINES = 2,
	LONGEST_BRIDGED_GAP = 40, /* between two of the function's own lines */
};

struct tallied_line {
	uint32_t file, line;
	bool own; /* it is in the subject itself, and not in something inlined there */
	struct weight self, total, inclusive;
	const struct draft_step *last_counted;
	uint32_t last_stack; /* that was counted, plus 1 */
};

struct tallied_lines {
	VEC(struct tallied_line) list;
	uint32_t own_file;
	/* Step N has the lines from of_steps[starts[N]] up to of_steps[starts[N + 1]]. */
	struct u32_vec of_steps, starts;
};

static void tally_lines(struct annotation_draft *draft, struct tallied_lines *lines)
{
	SCOPED(u64_map) struct u64_map numbers = { 0 };

	vec__for_each(step, &draft->steps) {
		vec__push(&lines->starts, lines->of_steps.len);
		for (uint32_t level = 0; level < step->frame_count && level <= step->own_level;
		     level++) {
			const struct source_frame *frame = &step->frames[level];

			if (!frame->file || !frame->line)
				continue;

			uint32_t file = source_files__open(&draft->files, frame->file);
			uint32_t number = u64_map__number(&numbers,
							  (uint64_t)file << 32 | frame->line);

			if (number >= lines->list.len)
				vec__push(&lines->list,
					  (struct tallied_line){ file, .line = frame->line });

			struct tallied_line *line = &lines->list.items[number];

			line->own |= level == step->own_level;
			if (line->own && lines->own_file == NO_HANDLE)
				lines->own_file = file;
			if (!level)
				weight__add(&line->self, &step->weight);
			if (line->last_counted != step)
				weight__add(&line->total, &step->weight);
			line->last_counted = step;
			vec__push(&lines->of_steps, number);
		}
	}
	vec__push(&lines->starts, lines->of_steps.len);
}

static void tally_calls(const struct annotation_draft *draft, struct tallied_lines *lines)
{
	vec__for_each(visit, &draft->visits) {
		const uint32_t *start = &lines->starts.items[visit->step];

		for (uint32_t i = start[0]; i < start[1]; i++) {
			struct tallied_line *line = &lines->list.items[lines->of_steps.items[i]];

			if (line->last_stack != visit->stack + 1)
				weight__add(&line->inclusive, &draft->stack_weights[visit->stack]);
			line->last_stack = visit->stack + 1;
		}
	}
}

static int in_reading_order(const void *a, const void *b, void *context)
{
	const struct tallied_line *left = a, *right = b;
	uint32_t own_file = *(const uint32_t *)context;

	if (left->file == right->file)
		return COMPARE(left->line, right->line);
	if (left->file == own_file || right->file == own_file)
		return left->file == own_file ? -1 : 1;
	return COMPARE(left->file, right->file);
}

static struct source_line *add_line(struct annotation_draft *draft, uint32_t file, uint32_t number)
{
	struct source_line *line = vec__extend(&draft->annotation->source, 1);

	line->file = draft->files.list.items[file].name;
	line->line = number;
	line->text = source_files__text(&draft->files, file, number);
	return line;
}

/* Adds the lines in [@first, @end) that the file has. */
static void add_context(struct annotation_draft *draft, uint32_t file, uint64_t first, uint64_t end)
{
	for (uint64_t line = first; line < end && line <= draft->files.list.items[file].lines.len;
	     line++)
		add_line(draft, file, line);
}

/* Adds what is shown between two lines with code. Either may be NULL. */
static void bridge(struct annotation_draft *draft, const struct tallied_line *above,
		   const struct tallied_line *below)
{
	if (above && below && above->file == below->file &&
	    below->line - above->line <=
		    (above->own && below->own ? LONGEST_BRIDGED_GAP : 2 * CONTEXT_LINES + 1)) {
		add_context(draft, above->file, above->line + 1, below->line);
		return;
	}
	if (above)
		add_context(draft, above->file, (uint64_t)above->line + 1,
			    (uint64_t)above->line + 1 + CONTEXT_LINES);
	if (below)
		add_context(draft, below->file, MAX(below->line, CONTEXT_LINES + 1) - CONTEXT_LINES,
			    below->line);
}

static int heaviest_first(const void *a, const void *b, void *context)
{
	const struct annotation *annotation = context;
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
	const struct source_line *lines = annotation->source.items;
	uint64_t left_value = annotation__value(annotation, &lines[left].self);
	uint64_t right_value = annotation__value(annotation, &lines[right].self);

	return COMPARE(right_value, left_value) ?: COMPARE(left, right);
}

void draft__write_source(struct annotation_draft *draft)
{
	struct annotation *annotation = draft->annotation;
	struct tallied_lines lines = { .own_file = NO_HANDLE };
	const struct tallied_line *above = NULL;

	tally_lines(draft, &lines);
	tally_calls(draft, &lines);
	vec__sort_with(&lines.list, in_reading_order, &lines.own_file);
	vec__for_each(tallied, &lines.list) {
		if (!tallied->own && !tallied->inclusive.samples)
			continue;
		bridge(draft, above, tallied);
		if (tallied->self.samples)
			vec__push(&annotation->hot_source, annotation->source.len);

		struct source_line *line = add_line(draft, tallied->file, tallied->line);

		line->has_code = true;
		line->self = tallied->self;
		line->total = tallied->total;
		line->inclusive = tallied->inclusive;
		above = tallied;
	}
	bridge(draft, above, NULL);
	vec__sort_with(&annotation->hot_source, heaviest_first, annotation);
	vec__free(&lines.list);
	vec__free(&lines.of_steps);
	vec__free(&lines.starts);
	source_files__add_notes(&draft->files, draft->dso, &annotation->notes);
}
