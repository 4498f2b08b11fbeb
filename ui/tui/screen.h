/* What the browser's screens share. Nothing outside this folder includes it. */
#pragma once

#include "ui/tui/browser.h"
#include "ui/tui/keys.h"
#include "ui/tui/paint.h"
#include "ui/tui/zoom.h"

struct outline;
struct screen;

/* One row of a table that ends at a row without @run. The key bar and the help come from the same
 * rows. */
struct binding {
	int keys[3];
	const char *label; /* in the key bar; NULL to leave it out */
	const char *help;
	void (*run)(struct screen *screen);
	bool (*applies)(const struct screen *screen); /* NULL for always */
};

/* The selected line of a list, and the first that is in sight. */
struct scroll {
	size_t count, selected, top;
	int page; /* how many lines were last in sight */
};

/* Keeps the selection within the list and within @height lines. */
void scroll__settle(struct scroll *scroll, int height);

/* Selects @line, and brings it to the middle if it is out of sight. */
void scroll__jump(struct scroll *scroll, size_t line);

extern const struct binding scroll_bindings[], outline_bindings[];

struct screen_type {
	const char *title;
	const struct binding *bindings;
	bool modal; /* only its own keys and the scrolling ones work */
	bool overlay; /* the screen below shows around it */
	bool needs_dsos; /* it cannot outlive them */

	/* Catches up with a new table, and perhaps a new profile. The old ones are gone. */
	void (*refresh)(struct screen *screen);
	void (*draw)(struct screen *screen, struct area area);
	/* The rest may be NULL, as may @refresh. */
	void (*draw_status)(struct screen *screen, struct pen *pen);
	bool (*take_key)(struct screen *screen, int key); /* before the bindings; false to pass */
	void (*deinit)(struct screen *screen);
};

/* The first member of each type's own struct. */
struct screen {
	const struct screen_type *type;
	struct browser *browser;
	uint64_t generation; /* of the table that it last saw */
	struct scroll *scroll; /* what the scrolling keys move, or NULL */
	struct outline *outline; /* what the folding keys fold, or NULL */
	/* What is selected, as of the last drawing; NO_HANDLE or NULL where that has no meaning. */
	uint32_t function;
	const struct row *row;
};

struct browser {
	struct profile *profile;
	const struct browser_options *options;
	struct view view;
	struct report_style style;
	struct zooms zooms;

	/* The profile's tallies, summed over the range of time that was last shown. */
	struct tallies timeless;
	uint64_t timeless_start, timeless_end;

	struct table *table; /* NULL from a change until the next drawing */
	uint64_t generation;
	struct u64_vec timeline; /* the view's weight in each column of the strip */

	VEC(struct screen *) screens; /* the last is on top */
	struct strbuf message;
	size_t warnings_shown;
	bool paused, ended, wants_reset, needs_drawing;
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

/* Shows @error, if there is one, and frees it. */
void browser__report(struct browser *browser, struct error *error);

/* Call after changing the view or the zooms. */
void browser__invalidate(struct browser *browser);

bool browser__has_stacks(const struct browser *browser);
enum call_order browser__call_order(const struct browser *browser);

/* The tables that apply on @screen, the most particular first; ends with NULL. */
enum { MOST_BINDING_TABLES = 5 };
void screen__binding_tables(const struct screen *screen,
			    const struct binding *tables[MOST_BINDING_TABLES]);

/* What @key does on @screen now, or NULL. */
const struct binding *screen__binding_of(const struct screen *screen, int key);

/* actions.c: the keys that work on every screen. */
extern const struct binding common_bindings[];
void screen__offer_actions(struct screen *screen);

/* chrome.c: draws all that surrounds a screen, and returns the area that is left for it. */
struct area browser__draw_top(struct browser *browser);
void browser__draw_bottom(struct browser *browser, struct screen *screen);
void pen__describe_function(struct pen *pen, const struct browser *browser, uint32_t handle);
void paint__notice(struct area area, const char *text);
void paint__no_samples(const struct browser *browser, struct area area);

/* timeline.c */
bool browser__has_timeline(const struct browser *browser);
void browser__draw_timeline(struct browser *browser, struct area area);

/* A function that can be found again in another profile. */
struct function_mark {
	uint64_t hash;
};

struct function_mark function_mark__of(const struct profile *profile, uint32_t handle);

/* NO_HANDLE if the profile no longer has it. */
uint32_t function_mark__find(struct function_mark mark, const struct profile *profile);

/* Opening each screen. */
void rows__open(struct browser *browser);
void flame__open(struct browser *browser);
void neighbours__open(struct browser *browser, uint32_t function);
struct error *code__open(struct browser *browser, uint32_t function);
void timeline__open(struct browser *browser);
void sorter__open(struct browser *browser);
void help__open(struct screen *about);
void gaps__open(struct browser *browser);
void details__open(struct browser *browser, uint32_t handle);
void notice__open(struct browser *browser, const char *text);

/* A line of text in the status row. @accept gets the screen below, once the prompt has closed. */
void prompt__open(struct browser *browser, const char *question,
		  void (*accept)(struct screen *screen, const char *answer));

/* A choice of keys for the screen below. */
struct menu;
struct menu *menu__open(struct browser *browser);
void menu__add(struct menu *menu, int key, const char *label, const char *name);

/* Runs what @key is bound to on @screen. */
void screen__press(struct screen *screen, int key);
