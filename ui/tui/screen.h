/*
 * The stack of screens, and the way from a key to its action. It knows no screen in particular:
 * each is a struct screen_type, in a file that only those who open it include.
 */
#pragma once

#include "ui/tui/keys.h"
#include "ui/tui/scroll.h"
#include "ui/tui/state.h"

struct outline;
struct screen;

/* A row of a table that ends at one without @run. The key bar and the help come from it too. */
struct key_binding {
	int keys[3];
	const char *label; /* in the key bar; NULL to leave it out */
	const char *help;
	void (*run)(struct screen *screen);
	bool (*applies)(const struct screen *screen); /* NULL for always */
};

struct screen_type {
	const char *title;
	const struct key_binding *bindings;
	bool modal; /* only its own keys and the scrolling ones work */
	bool overlay; /* the screen below shows around it */
	bool without_strip; /* it shows time itself */
	int click_key; /* what a click on the selected line stands for */
	bool needs_dsos; /* it cannot outlive them */

	/* Catches up with a new table, and perhaps a new profile. The old ones are gone. */
	void (*refresh)(struct screen *screen);
	void (*draw)(struct screen *screen, struct area area);
	/* The rest may be NULL, as may @refresh. */
	void (*draw_status)(struct screen *screen, struct pen *pen);
	bool (*take_key)(struct screen *screen, int key); /* before the bindings; false to pass */
	bool (*point)(struct screen *screen, int key,
		      struct position spot); /* the same, for the mouse */
	/* Goes to the next match of the search (@step 1), or the previous (-1). */
	void (*find)(struct screen *screen, int step);
	void (*deinit)(struct screen *screen);
};

/* The first member of each type's own struct. */
struct screen {
	const struct screen_type *type;
	struct browser *browser;
	uint64_t generation; /* of the table that it last saw */
	struct scroll *scroll; /* what the scrolling keys move, or NULL */
	struct outline *outline; /* what the folding keys fold, or NULL */
	const struct key_binding *folding_bindings; /* set with it, by screen__set_outline() */
	/* What is selected, as of the last drawing; NO_HANDLE or NULL where that has no meaning. */
	uint32_t function;
	const struct row *row;
};

/* Puts a new screen of @size bytes on top. */
void *browser__open(struct browser *browser, const struct screen_type *type, size_t size);
#define OPEN_SCREEN(browser, type, struct_type) \
	((struct_type *)browser__open(browser, type, sizeof(struct_type)))

/* Frees the top screen. */
void browser__close(struct browser *browser);
void screen__close(struct screen *screen);

/* The screen that @screen was opened over. */
struct screen *screen__below(const struct screen *screen);

/* The tables that apply on @screen, the most particular first; ends with NULL. */
enum { MOST_BINDING_TABLES = 5 };
void screen__binding_tables(const struct screen *screen,
			    const struct key_binding *tables[MOST_BINDING_TABLES]);

/* What @key does on @screen now, or NULL. */
const struct key_binding *screen__binding_of(const struct screen *screen, int key);

/* Runs what @key is bound to on @screen. */
void screen__press(struct screen *screen, int key);

/* Answers a key of the mouse. */
void screen__point(struct screen *screen, int key, struct position spot);

/* Selects the nearest line that @matches in the direction of @step, going round at the ends. */
bool screen__seek(struct screen *screen, int step,
		  bool (*matches)(const struct screen *screen, size_t line));
