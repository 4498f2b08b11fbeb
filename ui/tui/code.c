#include "ui/tui/code.h"

#include <inttypes.h>

#include "ui/tui/activity.h"
#include "ui/tui/code-draw.h"
#include "ui/tui/dialogs.h"
#include "ui/tui/pages.h"

enum { SHIFT_STEP = 8 };

static const struct screen_type type;

static bool is_shown(const struct code_screen *code, const struct listing_line *line)
{
	return line->kind == LISTING_INSTRUCTION || (!code->style.no_source && !line->missing);
}

static void lay_out(struct code_screen *code)
{
	const struct annotation *annotation = code->annotation;

	code->lines.len = 0;
	code->style.source_first &= annotation && annotation->source.len;
	code->style.source_first |= annotation && !annotation->listing.len;
	if (code->style.source_first) {
		vec__for_each(line, &annotation->source) {
			if (line == annotation->source.items || line[-1].file != line->file ||
			    line[-1].line + 1 != line->line)
				vec__push(&code->lines, NO_HANDLE);
			vec__push(&code->lines, line - annotation->source.items);
		}
	} else if (annotation) {
		vec__for_each(line, &annotation->listing)
			if (is_shown(code, line))
				vec__push(&code->lines, line - annotation->listing.items);
	}
	code->scroll.count = code->lines.len;
}

static uint32_t selected_index(const struct code_screen *code)
{
	const uint32_t *line = &code->lines.items[code->scroll.selected];

	return *line == NO_HANDLE ? line[1] : *line;
}

static void go_to(struct code_screen *code, uint32_t index)
{
	scroll__jump(&code->scroll, code__line_of(code, index));
}

static uint64_t value_at(const struct code_screen *code, size_t line)
{
	const struct annotation *annotation = code->annotation;
	uint32_t index = code->lines.items[line];

	if (index == NO_HANDLE)
		return 0;
	return annotation__value(annotation, code->style.source_first ?
						     &annotation->source.items[index].inclusive :
						     &annotation->listing.items[index].inclusive);
}

/* Whether line @a comes before @b when lines are ranked by heat. */
static bool is_hotter(const struct code_screen *code, size_t a, size_t b)
{
	return value_at(code, a) != value_at(code, b) ? value_at(code, a) > value_at(code, b) :
							a < b;
}

/* Goes to the neighbour in that ranking, round from its end to its start; or just to its start. */
static void step_by_heat(struct code_screen *code, bool colder, bool from_start)
{
	size_t from = code->scroll.selected, next = SIZE_MAX, first = SIZE_MAX;

	from_start |= !value_at(code, from);
	for (size_t line = 0; line < code->lines.len; line++) {
		if (!value_at(code, line))
			continue;
		if (first == SIZE_MAX || is_hotter(code, line, first) == colder)
			first = line;
		if (!from_start && line != from && is_hotter(code, from, line) == colder &&
		    (next == SIZE_MAX || is_hotter(code, line, next) == colder))
			next = line;
	}
	if (first != SIZE_MAX)
		scroll__jump(&code->scroll, next == SIZE_MAX ? first : next);
}

static void hottest(struct screen *screen)
{
	step_by_heat((struct code_screen *)screen, true, true);
}

static void next_hottest(struct screen *screen)
{
	step_by_heat((struct code_screen *)screen, true, false);
}

static void previous_hottest(struct screen *screen)
{
	step_by_heat((struct code_screen *)screen, false, false);
}

static struct annotator *new_annotator(struct browser *browser)
{
	return annotator__new(browser->profile, &browser->table->view, &browser->options->annotate);
}

/* @function is the one that @subject is the code of, or NO_HANDLE. */
static struct error *open_subject(struct browser *browser, struct annotator *annotator,
				  const struct annotation_subject *subject, uint32_t function,
				  struct code_style style)
{
	struct annotation *annotation;

	activity__announce("Annotating");
	TRY(annotator__annotate(annotator, subject, &annotation));

	struct code_screen *code = OPEN_SCREEN(browser, &type, struct code_screen);

	code->screen.generation = browser->generation;
	code->screen.function = function;
	code->screen.scroll = &code->scroll;
	code->subject = *subject;
	code->subject.name = code->name = mem__strdup(subject->name);
	if (function != NO_HANDLE)
		code->mark = function_mark__of(browser->profile, function);
	code->annotation = annotation;
	code->style = style;
	lay_out(code);
	hottest(&code->screen);
	return NULL;
}

struct error *code__open(struct browser *browser, uint32_t function)
{
	const struct browser_options *options = browser->options;
	AUTO(annotator) struct annotator *annotator = new_annotator(browser);
	struct code_style style = { .source_first = options->source_first,
				    .no_source = options->no_source };
	struct annotation_subject subject;

	if (options->style.show_samples || options->style.show_period)
		style.unit = options->style.show_period ? SHOW_PERIOD : SHOW_SAMPLES;
	TRY(annotator__find(annotator, function, &subject));
	return open_subject(browser, annotator, &subject, function, style);
}

static void refresh(struct screen *screen)
{
	struct code_screen *code = (struct code_screen *)screen;
	struct profile *profile = screen->browser->profile;
	bool inlined = code->subject.inlined != NO_HANDLE;

	annotation__free(TAKE(code->annotation));
	error__free(TAKE(code->failure));
	if (inlined) {
		profile__naming(profile, PROFILE_INLINES);
		code->jumped_from.len = 0; /* its copies come and go */
	}
	screen->function = code->mark.hash ? function_mark__find(code->mark, profile) : NO_HANDLE;
	if (!inlined || screen->function != NO_HANDLE) {
		AUTO(annotator) struct annotator *annotator = new_annotator(screen->browser);

		code->subject.inlined = inlined ? screen->function : NO_HANDLE;
		code->failure = annotator__annotate(annotator, &code->subject, &code->annotation);
	}
	lay_out(code);
}

static bool has_code(const struct screen *screen)
{
	return ((const struct code_screen *)screen)->annotation;
}

static bool shows_listing(const struct screen *screen)
{
	return has_code(screen) && !((const struct code_screen *)screen)->style.source_first;
}

static bool has_jumped(const struct screen *screen)
{
	return shows_listing(screen) && ((const struct code_screen *)screen)->jumped_from.len;
}

static bool is_cut_off(const struct screen *screen)
{
	return ((const struct code_screen *)screen)->cut_off;
}

static bool is_shifted(const struct screen *screen)
{
	return ((const struct code_screen *)screen)->shift;
}

static uint32_t function_at(const struct profile *profile, const struct annotation_subject *subject)
{
	vec__for_each(function, &profile->names->functions)
		if (function->symbol && function->symbol->start == subject->start &&
		    profile__dso(profile, function->dso) == subject->dso)
			return function - profile->names->functions.items;
	return NO_HANDLE;
}

static struct error *open_callee(const struct code_screen *code,
				 const struct annotation_subject *callee)
{
	struct browser *browser = code->screen.browser;
	AUTO(annotator) struct annotator *annotator = new_annotator(browser);

	return open_subject(browser, annotator, callee, function_at(browser->profile, callee),
			    code->style);
}

static void follow(struct screen *screen)
{
	struct code_screen *code = (struct code_screen *)screen;
	const struct listing_line *line = &code->annotation->listing.items[selected_index(code)];

	if (line->jump != NO_HANDLE) {
		vec__push(&code->jumped_from, selected_index(code));
		go_to(code, line->jump);
	} else if (line->callee) {
		browser__report(screen->browser, open_callee(code, line->callee));
	} else {
		browser__say(screen->browser, "This is not a jump or a call to a known place");
	}
}

static void jump_back(struct screen *screen)
{
	struct code_screen *code = (struct code_screen *)screen;

	go_to(code, code->jumped_from.items[--code->jumped_from.len]);
}

static void toggle_source(struct screen *screen)
{
	struct code_screen *code = (struct code_screen *)screen;
	size_t on_screen = code->scroll.selected - code->scroll.top;
	uint32_t index = selected_index(code);

	code->style.no_source = !code->style.no_source;
	lay_out(code);
	code->scroll.selected = code__line_of(code, index);
	code->scroll.top = code->scroll.selected - MIN(code->scroll.selected, on_screen);
}

static uint32_t source_of_instruction(const struct annotation *annotation, uint32_t index)
{
	const struct listing_line *instruction = &annotation->listing.items[index];

	vec__for_each(line, &annotation->source)
		if (line->file == instruction->file && line->line == instruction->line)
			return line - annotation->source.items;
	return NO_HANDLE;
}

static uint32_t hottest_of_source(const struct annotation *annotation, uint32_t index)
{
	const struct source_line *source = &annotation->source.items[index];
	const struct listing_line *best = NULL;

	vec__for_each(line, &annotation->listing)
		if (line->kind == LISTING_INSTRUCTION && line->file == source->file &&
		    line->line == source->line &&
		    (!best || line->inclusive.period > best->inclusive.period))
			best = line;
	return best ? best - annotation->listing.items : NO_HANDLE;
}

/* Keeps the place, where the other view has it. */
static void toggle_view(struct screen *screen)
{
	struct code_screen *code = (struct code_screen *)screen;
	uint32_t index = (code->style.source_first ?
				  hottest_of_source :
				  source_of_instruction)(code->annotation, selected_index(code));

	if (!code->annotation->source.len) {
		browser__say(screen->browser, "There are no source lines for this code");
		return;
	}
	if (!code->annotation->listing.len) {
		browser__say(screen->browser,
			     "This function has source lines, and no instructions");
		return;
	}
	code->style.source_first = !code->style.source_first;
	lay_out(code);
	code->scroll = (struct scroll){ .count = code->lines.len };
	if (index == NO_HANDLE)
		hottest(screen);
	else
		go_to(code, index);
}

static bool line_matches(const struct screen *screen, size_t line)
{
	const struct code_screen *code = (const struct code_screen *)screen;
	const struct pattern *pattern = &code->search.pattern;
	uint32_t index = code->lines.items[line];
	char address[sizeof("0123456789abcdef")];

	if (index == NO_HANDLE)
		return false;
	if (code->style.source_first)
		return pattern__matches(pattern, code->annotation->source.items[index].text);

	const struct listing_line *listed = &code->annotation->listing.items[index];

	snprintf(address, sizeof(address), "%" PRIx64, listed->address);
	return pattern__matches(pattern, listed->text) ||
	       (listed->kind == LISTING_INSTRUCTION && !strcmp(address, code->search.text));
}

static void find(struct screen *screen, int step)
{
	const char *sought = ((struct code_screen *)screen)->search.text;

	if (sought && !screen__seek(screen, step, line_matches))
		browser__say(screen->browser, "'%s' was not found", sought);
}

static void accept_search(struct screen *screen, const char *text)
{
	if (*text)
		name_search__set(&((struct code_screen *)screen)->search, text);
	find(screen, 1);
}

static void search(struct screen *screen)
{
	prompt__open(screen->browser, "Search for", accept_search);
}

static void find_next(struct screen *screen)
{
	find(screen, 1);
}

static void find_previous(struct screen *screen)
{
	find(screen, -1);
}

static void toggle_arrows(struct screen *screen)
{
	((struct code_screen *)screen)->style.no_arrows ^= true;
}

static void toggle_line_numbers(struct screen *screen)
{
	((struct code_screen *)screen)->style.no_line_numbers ^= true;
}

static void toggle_offsets(struct screen *screen)
{
	((struct code_screen *)screen)->style.offsets ^= true;
}

static void cycle_unit(struct screen *screen)
{
	struct code_style *style = &((struct code_screen *)screen)->style;

	style->unit = (style->unit + 1) % SHOW_CHOICES;
}

static void shift_right(struct screen *screen)
{
	((struct code_screen *)screen)->shift += SHIFT_STEP;
}

static void shift_left(struct screen *screen)
{
	((struct code_screen *)screen)->shift -= SHIFT_STEP;
}

static void deinit(struct screen *screen)
{
	struct code_screen *code = (struct code_screen *)screen;

	annotation__free(code->annotation);
	error__free(code->failure);
	vec__free(&code->lines);
	vec__free(&code->jumped_from);
	free(code->name);
	name_search__deinit(&code->search);
}

static const struct key_binding bindings[] = {
	{ { KEY_TAB }, "next hot", "go to the next hottest line", next_hottest, has_code },
	{ { KEY_BACKTAB }, NULL, "go to the previous hottest line", previous_hottest, has_code },
	{ { 'H' }, NULL, "go to the hottest line", hottest, has_code },
	{ { KEY_ENTER }, "follow", "follow the jump or the call", follow, shows_listing },
	{ { KEY_ESCAPE, KEY_BACKSPACE }, NULL, "go back to the jump", jump_back, has_jumped },
	{ { 's' }, "source", "show or hide the source", toggle_source, shows_listing },
	{ { 'v' }, "view", "put the source first, or the instructions", toggle_view, has_code },
	{ { '/' }, "search", "search for a pattern or an address", search, has_code },
	{ { 'n' }, NULL, "find the next match", find_next, has_code },
	{ { 'N' }, NULL, "find the previous match", find_previous, has_code },
	{ { 't' }, "units", "show percentages, samples or periods", cycle_unit, NULL },
	{ { 'o' }, NULL, "show addresses or offsets", toggle_offsets, shows_listing },
	{ { 'j' }, NULL, "show or hide the jump arrows", toggle_arrows, shows_listing },
	{ { 'k' }, NULL, "show or hide the line numbers", toggle_line_numbers, NULL },
	{ { KEY_RIGHT }, NULL, "scroll to the right", shift_right, is_cut_off },
	{ { KEY_LEFT }, NULL, "scroll to the left", shift_left, is_shifted },
	{ { 'q', KEY_ESCAPE, KEY_BACKSPACE }, "back", "go back", screen__close, NULL },
	{ { KEY_LEFT, 'a' }, NULL, "leave the annotation", screen__close, NULL },
	{ .run = NULL },
};

static const struct screen_type type = {
	.title = "Annotate",
	.bindings = bindings,
	.needs_dsos = true,
	.click_key = KEY_ENTER,
	.refresh = refresh,
	.draw = code__draw,
	.draw_status = code__draw_status,
	.deinit = deinit,
};
