/* The words of `report -g`. */
#include <ctype.h>

#include "ui/stdio/call-graph.h"

enum setting { SETS_LAYOUT, SETS_ORDER, SETS_VALUE, SETS_LINES };

static const struct style_word {
	const char *name;
	enum setting setting;
	int choice;
} style_words[] = {
	{ "graph", SETS_LAYOUT, LAYOUT_GRAPH }, { "fractal", SETS_LAYOUT, LAYOUT_FRACTAL },
	{ "flat", SETS_LAYOUT, LAYOUT_FLAT },	{ "folded", SETS_LAYOUT, LAYOUT_FOLDED },
	{ "none", SETS_LAYOUT, LAYOUT_NONE },	{ "caller", SETS_ORDER, ORDER_CALLER },
	{ "callee", SETS_ORDER, ORDER_CALLEE }, { "percent", SETS_VALUE, VALUE_PERCENT },
	{ "period", SETS_VALUE, VALUE_PERIOD }, { "count", SETS_VALUE, VALUE_COUNT },
	{ "function", SETS_LINES, false },	{ "srcline", SETS_LINES, true },
	{ "address", SETS_LINES, true },
};

static struct error *apply_word(struct graph_style *style, const char *typed)
{
	struct suggestion suggestion = { .typed = typed };

	array__for_each(word, style_words) {
		suggestion__consider(&suggestion, word->name);
		if (strcmp(word->name, typed))
			continue;
		if (word->setting == SETS_LAYOUT)
			style->layout = word->choice;
		if (word->setting == SETS_VALUE)
			style->value = word->choice;
		if (word->setting == SETS_LINES)
			style->by_line = word->choice;
		if (word->setting == SETS_ORDER) {
			style->order = word->choice;
			style->order_chosen = true;
		}
		return NULL;
	}
	return suggestion__error(
		&suggestion, "call-graph setting",
		"try graph, fractal, flat, folded or none, a threshold in percent, "
		"caller or callee, function or srcline, and percent, period or count");
}

struct error *graph_style__parse(struct graph_style *style, const char *text)
{
	SCOPED(words) struct words words = { 0 };
	bool has_threshold = false;

	words__split(&words, text, ",");
	vec__for_each(word, &words) {
		uint64_t most;

		if (isalpha((unsigned char)**word)) {
			TRY(apply_word(style, *word));
		} else if (!has_threshold) {
			TRY(parse__decimal(*word, &style->threshold));
			has_threshold = true;
		} else {
			TRY(parse__number(*word, UINT32_MAX, &most));
			style->most_stacks = most;
		}
	}
	return NULL;
}
