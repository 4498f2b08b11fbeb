/* The interactive view of a profile. Call activity__start() first, and activity__stop() after. */
#pragma once

#include "ui/tui/options.h"

struct browser;

/* Borrows its arguments. */
struct browser *browser__new(struct profile *profile, const struct browser_options *options);
void browser__free(struct browser *browser);
DEFINE_AUTO(browser);

/* Opens on a function's annotation. */
struct error *browser__start_with(struct browser *browser, uint32_t function);

/*
 * Draws, and answers at most one key. Returns sooner if @fd (or -1) is readable or @timeout_ms
 * (or -1) has passed. False once the user has left.
 */
bool browser__step(struct browser *browser, int fd, int timeout_ms);

/* Moves on to @profile, keeping the user's place. The one before may then be freed. */
void browser__show(struct browser *browser, struct profile *profile);

/* Catches up with its profile, which holds @share_read of the samples; negative if unknown. */
void browser__show_part(struct browser *browser, double share_read);

/* The same, for the last time. */
void browser__show_whole(struct browser *browser);

enum browser_outcome { BROWSER_LEFT, BROWSER_WANTS_MORE, BROWSER_HAS_ENOUGH };

/*
 * Draws, and answers the keys that have been typed. Returns when the profile may change: a dialog
 * or the timeline holds it back.
 */
enum browser_outcome browser__catch_up(struct browser *browser);

/* Lets go of the dsos, which are about to be freed, and says so. browser__show() must be next. */
void browser__forget_dsos(struct browser *browser);

/* Says, for good, that a live profile will not be replaced again. */
void browser__end_updates(struct browser *browser);

bool browser__is_paused(const struct browser *browser);

/* Whether the user has asked, since the last call, for the counts to start again. */
bool browser__take_reset(struct browser *browser);
