/* How util/ reaches the user without printing. A NULL feedback hears nothing. */
#pragma once

#include "util/base/error.h"

/* Both functions may be called from any thread. */
struct feedback {
	void (*warn)(struct feedback *feedback, const char *message);
	/* @total is 0 when unknown; a NULL @activity ends it. Returns false to cancel the work. */
	bool (*progress)(struct feedback *feedback, const char *activity, uint64_t done,
			 uint64_t total);
};

void feedback__warn(struct feedback *feedback, const char *format, ...) PRINTF_LIKE(2, 3);

/* Gives @error, if there is one, as a warning, and frees it. */
void feedback__warn_of(struct feedback *feedback, struct error *error);

/* Returns false if the user wants the work cancelled. */
bool feedback__progress(struct feedback *feedback, const char *activity, uint64_t done,
			uint64_t total);
void feedback__progress_done(struct feedback *feedback);
