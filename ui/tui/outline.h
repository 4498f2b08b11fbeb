/*
 * A list whose lines unfold into call trees. A line is known by a key made from the names on the
 * way to it, so what is unfolded and selected survives a new table.
 */
#pragma once

#include "ui/tui/screen.h"

enum { OUTLINE_INDENT = 2 }; /* columns for each level of depth */

struct outline_line {
	uint64_t key;
	uint32_t item; /* the owner's number for the line at the top of its tree */
	uint32_t function; /* that it names, or NO_HANDLE */
	uint32_t depth;
	bool foldable, open;
	/* It has all the samples of the line above, so it is not set in from that. */
	bool continues;
	struct call_tree *tree;
	struct branch *branch; /* NULL for one of the owner's own lines */
};

/* What the folding keys need of the screen whose outline they fold. */
struct outline_owner {
	void (*lay_out)(struct screen *screen);
	/* Opens one of its own lines all the way down; NULL if it has none. */
	void (*open_deeply)(struct screen *screen, struct outline_line line);
};

/* It is empty if all but @owner is zeroed. */
struct outline {
	const struct outline_owner *owner;
	VEC(struct outline_line) lines;
	struct scroll scroll;
	struct u64_map open; /* by key */
	uint64_t selected_key; /* while the lines are being rebuilt */
};

/* To rebuild the lines: begin, add them all, end. The selection stays on its line. */
void outline__begin(struct outline *outline);
void outline__end(struct outline *outline);

/* Returns whether the line is open. */
bool outline__add(struct outline *outline, struct outline_line line);

/* Adds what is in sight below @parent, a line whose branch may be its tree's root. */
void outline__add_children(struct outline *outline, const struct table *table,
			   struct outline_line parent);

/* NULL if there are no lines. */
const struct outline_line *outline__selected(const struct outline *outline);

/* These change what is open; rebuild afterwards. */
void outline__set_open(struct outline *outline, uint64_t key, bool open);

/* Opens @line and all below it that has at least @least_percent. */
void outline__open_deeply(struct outline *outline, const struct table *table,
			  struct outline_line line, double least_percent);

/* Writes a branch's line, from its indentation on. */
void pen__branch(struct pen *pen, const struct browser *browser, const struct outline_line *line);

static inline const char *outline_line__sign(const struct outline_line *line)
{
	return !line->foldable ? " " : line->open ? "-" : "+";
}

void outline__deinit(struct outline *outline);

/* Makes @outline what @screen's keys move in, and if @can_fold, what they fold. */
void screen__set_outline(struct screen *screen, struct outline *outline, bool can_fold);

/* A screen type's @find, for one that has an outline. */
void screen__find_in_outline(struct screen *screen, int step);
