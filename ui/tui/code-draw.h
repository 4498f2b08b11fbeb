/* The annotation screen's state, shared by its keys and its drawing. */
#pragma once

#include "ui/tui/mark.h"
#include "ui/tui/screen.h"
#include "util/annotate/annotation.h"

enum code_unit { SHOW_PERCENT, SHOW_SAMPLES, SHOW_PERIOD, SHOW_CHOICES };

/* What the user has chosen. A screen opened by following a call starts with the same. */
struct code_style {
	bool source_first, no_source, no_arrows, no_line_numbers;
	bool offsets; /* from the function's start, in place of addresses */
	enum code_unit unit;
};

struct code_screen {
	struct screen screen;
	struct annotation_subject subject;
	char *name; /* the subject's, which outlives its profile */
	struct function_mark mark; /* zero if the code is none of the profile's functions */
	struct annotation *annotation; /* NULL if it has no samples left, or after a failure */
	struct error *failure;
	struct code_style style;

	/* Each line is an index in the listing, or in the source; there NO_HANDLE is a break. */
	struct u32_vec lines;
	struct scroll scroll;
	int shift; /* columns scrolled off to the left */
	bool cut_off; /* a line ran past the right edge when it was last drawn */
	struct u32_vec jumped_from; /* indices in the listing */
	struct name_search search;
};

/* Where @index is among the lines; if it is not shown, the next that is. */
size_t code__line_of(const struct code_screen *code, uint32_t index);

void code__draw(struct screen *screen, struct area area);
void code__draw_status(struct screen *screen, struct pen *pen);
