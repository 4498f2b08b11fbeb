/* The instructions in order, with the source lines and functions that they come from between. */
#include <inttypes.h>

#include "util/annotate/draft.h"
#include "util/base/shorten.h"
#include "util/base/text.h"
#include "util/symbol/kinds.h"
#include "util/symbol/variables.h"

enum { WIDEST_NAME = 100, WIDEST_ORIGIN = 32 };

struct lister {
	struct annotation_draft *draft;
	struct annotation *annotation;
	struct u32_vec line_of_step;
	struct variable_index variables;
	const char *host, *origin, *chain; /* of the last line, as is the source */
	const struct source_frame *source;
	struct strbuf text, scratch;
};

static void add_name(struct lister *lister, const char *name)
{
	shorten(&lister->text, text__printable(&lister->scratch, name), WIDEST_NAME, "...");
}

static const char *keep_text(struct lister *lister)
{
	const char *text = strbuf__text(&lister->text);

	text = arena__strdup(&lister->annotation->arena, text__printable(&lister->scratch, text));
	strbuf__clear(&lister->text);
	return text;
}

static struct listing_line *add_line(struct lister *lister, enum listing_kind kind,
				     const char *text, const struct draft_step *step)
{
	struct listing_line *line = vec__extend(&lister->annotation->listing, 1);
	struct source_files *files = &lister->draft->files;

	*line = (struct listing_line){ .kind = kind,
				       .text = text,
				       .origin = lister->origin,
				       .chain = lister->chain,
				       .jump = NO_HANDLE };
	if (step->frame_count && step->frames->file) {
		uint32_t file = source_files__open(files, step->frames->file);

		line->file = files->list.items[file].name;
		line->line = step->frames->line;
	}
	return line;
}

static const char *name_of_level(struct dso *dso, const struct source_frame *level)
{
	if (level->declaration && level->declaration->name)
		return level->declaration->name;
	return dso__demangle(dso, level->function ?: "??");
}

static void add_label(struct lister *lister, const struct draft_step *step)
{
	if (lister->host == step->host)
		return;
	lister->host = step->host;
	lister->origin = lister->chain = NULL;
	lister->source = NULL;
	add_name(lister, step->host);
	add_line(lister, LISTING_LABEL, keep_text(lister), step);
}

/* Makes *@kept the text that was built, and leaves it the same pointer if it reads the same. */
static void update_text(struct lister *lister, const char **kept)
{
	if (!*kept || strcmp(*kept, strbuf__text(&lister->text)))
		*kept = keep_text(lister);
	strbuf__clear(&lister->text);
}

/*
 * Optimised code changes between inlined functions every few instructions, so they get no lines of
 * their own. The innermost function and the subject's own line say most about a long chain.
 */
static void note_inlining(struct lister *lister, const struct draft_step *step)
{
	struct dso *dso = lister->draft->dso;

	if (!step->own_level) {
		lister->origin = lister->chain = NULL;
		return;
	}
	for (uint32_t i = 0; i + 1 < step->frame_count; i++) {
		add_name(lister, name_of_level(dso, &step->frames[i]));
		strbuf__puts(&lister->text, " (inlined) < ");
	}
	add_name(lister, step->host);
	update_text(lister, &lister->chain);
	shorten_to_label(&lister->text,
			 text__printable(&lister->scratch, name_of_level(dso, step->frames)),
			 WIDEST_ORIGIN, "...");
	strbuf__puts(&lister->text, ", inlined");
	if (step->frames[step->own_level].line)
		strbuf__printf(&lister->text, " at line %u", step->frames[step->own_level].line);
	update_text(lister, &lister->origin);
}

static void add_source(struct lister *lister, const struct draft_step *step)
{
	const struct source_frame *source = step->frames, *last = lister->source;
	struct source_files *files = &lister->draft->files;

	if (!step->frame_count || !source->file || !source->line ||
	    (last && last->line == source->line && !strcmp(last->file, source->file)))
		return;

	const char *text = source_files__text(files, source_files__open(files, source->file),
					      source->line);
	bool missing = !text;

	if (missing) {
		strbuf__printf(&lister->text, "%s:%u", text__basename(source->file), source->line);
		text = keep_text(lister);
	}
	lister->source = source;
	add_line(lister, LISTING_SOURCE, text, step)->missing = missing;
}

/* The index of the step at exactly @address, or NO_HANDLE. */
static uint32_t step_at(const struct annotation_draft *draft, uint64_t address)
{
	size_t after = vec__upper_bound(&draft->steps, instruction.address, address);

	return after && draft->steps.items[after - 1].instruction.address == address ? after - 1 :
										       NO_HANDLE;
}

/* Which of a JIT's functions lay at another address when this one ran is not known. */
static const struct symbol *target_symbol(const struct annotation_draft *draft, uint64_t target)
{
	if (dso__traits(draft->dso)->generated && step_at(draft, target) == NO_HANDLE)
		return NULL;
	return dso__find_symbol(draft->dso, target);
}

static void add_place(struct lister *lister, const char *name, uint64_t offset)
{
	strbuf__puts(&lister->text, " <");
	add_name(lister, name);
	if (offset)
		strbuf__printf(&lister->text, "+%#" PRIx64, offset);
	strbuf__putc(&lister->text, '>');
}

static const struct symbol *add_target(struct lister *lister, const struct instruction *instruction)
{
	const struct annotation_draft *draft = lister->draft;
	const struct symbol *symbol = target_symbol(draft, instruction->target);
	struct global_variable variable = { 0 };

	strbuf__printf(&lister->text, "%s%" PRIx64,
		       instruction->flow == FLOW_REFERENCE ? "        # " : "",
		       dso__shown_address(draft->dso, instruction->target));
	if (symbol)
		add_place(lister, dso__demangle(draft->dso, symbol->name),
			  instruction->target - symbol->start);
	else if (instruction->flow == FLOW_REFERENCE)
		variable = variable_index__in_dso(&lister->variables, draft->dso,
						  instruction->target);
	if (variable.name)
		add_place(lister, variable.name, variable.offset);
	return symbol;
}

/* In a module, a call to anything but itself is still waiting for its relocation. */
static bool is_unrelocated(const struct annotation_draft *draft, const struct draft_step *step)
{
	const struct instruction *instruction = &step->instruction;

	return dso__traits(draft->dso)->unrelocated &&
	       (instruction->target == instruction->address ||
		step + 1 == draft->steps.items + draft->steps.len ||
		instruction->target == step[1].instruction.address);
}

static void add_bytes(struct lister *lister, uint64_t address)
{
	enum { USUAL_WIDTH = 7 * 3 };
	size_t length;
	const uint8_t *code = dso__instruction(lister->draft->dso, address, &length);

	for (size_t i = 0; i < length; i++)
		strbuf__printf(&lister->text, "%02x ", code[i]);
	strbuf__repeat(&lister->text, ' ', 1 + USUAL_WIDTH - MIN(3 * length, USUAL_WIDTH));
}

static void add_instruction(struct lister *lister, const struct draft_step *step)
{
	const struct instruction *instruction = &step->instruction;
	const struct symbol *symbol = NULL;
	struct annotation_draft *draft = lister->draft;
	bool leads_on = instruction->flow != FLOW_ONWARD && !is_unrelocated(draft, step);

	if (draft->files.config->shows_bytes)
		add_bytes(lister, instruction->address);
	strbuf__puts(&lister->text, instruction->text);
	if (leads_on)
		symbol = add_target(lister, instruction);
	else if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_JUMP)
		strbuf__puts(&lister->text, "<set when loaded>");
	vec__push(&lister->line_of_step, lister->annotation->listing.len);

	struct listing_line *line = add_line(lister, LISTING_INSTRUCTION, keep_text(lister), step);

	line->address = dso__shown_address(draft->dso, instruction->address);
	line->weight = step->weight;
	line->inclusive = step->inclusive;
	if (leads_on && instruction->flow == FLOW_JUMP)
		line->jump = step_at(draft, instruction->target);
	if (symbol && line->jump == NO_HANDLE && instruction->flow != FLOW_REFERENCE) {
		struct annotation_subject callee = subject_of_symbol(draft->profile, draft->dso,
								     symbol);

		line->callee = arena__dup(&lister->annotation->arena, &callee, sizeof(callee));
	}
}

/* Until now, a jump has held the index of its target's step. */
static void link_lines(struct lister *lister)
{
	struct annotation *annotation = lister->annotation;
	struct listing_line *lines = annotation->listing.items;

	annotation->hottest = lister->line_of_step.items[0];
	vec__for_each(line, &annotation->listing) {
		if (line->jump != NO_HANDLE) {
			line->jump = lister->line_of_step.items[line->jump];
			lines[line->jump].jumps_here++;
		}
		if (annotation__value(annotation, &line->weight) >
		    annotation__value(annotation, &lines[annotation->hottest].weight))
			annotation->hottest = line - lines;
	}
}

void draft__write_listing(struct annotation_draft *draft)
{
	struct lister lister = { .draft = draft, .annotation = draft->annotation };

	vec__reserve(&lister.line_of_step, draft->steps.len);
	vec__for_each(step, &draft->steps) {
		add_label(&lister, step);
		note_inlining(&lister, step);
		add_source(&lister, step);
		add_instruction(&lister, step);
	}
	link_lines(&lister);
	variable_index__deinit(&lister.variables);
	vec__free(&lister.line_of_step);
	strbuf__deinit(&lister.text);
	strbuf__deinit(&lister.scratch);
}
