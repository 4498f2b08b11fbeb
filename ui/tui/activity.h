/* Warnings and progress while the TUI has the terminal. */
#pragma once

#include <pthread.h>

#include "util/base/feedback.h"
#include "util/base/parse.h"

/* It is the console's, except between activity__start() and activity__stop(). */
struct feedback *activity__feedback(void);

/* Starts the terminal, to show that a recording is being read: q and Esc cancel that. */
struct error *activity__start(void);

/* Ends the reading. Returns the key that cancelled it, or KEY_NONE. */
int activity__end_reading(void);

/* Whether progress is left undrawn, because the browser tells of it in its own way. */
void activity__hide_progress(bool hides);

/* Gives the terminal back, and prints the warnings that came meanwhile. */
void activity__stop(void);

/* Says that something slow is about to be done. */
void activity__announce(const char *what);

/* Appends the warnings so far, made printable. */
void activity__warnings(struct words *warnings);

/* Other threads may draw their progress only while this is not held. */
pthread_mutex_t *activity__screen_lock(void);
