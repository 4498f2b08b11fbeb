/* The attributes of a stretch of a thread's time: its state, and a wait's waker and lock. */
#pragma once

#include "util/profile/attribute.h"

/* What the attributes have worked out so far for one recording. A zeroed one is empty. */
struct wait_names {
	/* Frames are named as they are read, in a profile of their own. */
	struct profile *scratch;
	struct intern_table frames; /* numbered as in @scratch */
	struct u32_vec stack;

	/* Texts, by the hash of what they depend on. */
	struct u64_map wakers, waker_stacks, locks;
	struct u64_map idle_stacks;
	struct arena arena;
};

void wait_names__deinit(struct wait_names *names);

/* Whether @event is a part of wall-time, and whether it is the part spent blocked. */
bool waits__is_stretch(const struct attribute *attribute, const struct recorded_event *event);
bool waits__is_blocked(const struct attribute *attribute, const struct recorded_event *event);

bool waits__read_state(struct sample_context *context, struct attribute_value *value);
bool waits__read_waker(struct sample_context *context, struct attribute_value *value);
bool waits__read_waker_thread(struct sample_context *context, struct attribute_value *value);
bool waits__read_waker_stack(struct sample_context *context, struct attribute_value *value);
bool waits__read_lock(struct sample_context *context, struct attribute_value *value);

/* Whether the sample is of a thread that was blocked for want of work. It needs the whole stack. */
bool sample_context__is_idle(struct sample_context *context);
