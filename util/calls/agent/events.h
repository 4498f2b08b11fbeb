/* Writing a lane's events. What cannot be written is counted as lost. */
#pragma once

#include "util/calls/agent/thread.h"

/* These two note in @frame when and where it began. */
void lane__write_entry(struct event_lane *lane, struct call_frame *frame,
		       const struct registers *registers);
void lane__write_inheritance(struct event_lane *lane, struct call_frame *frame);

/* Without @registers, the call did not return. One that was too short is taken back instead. */
void lane__write_exit(struct event_lane *lane, const struct call_frame *frame,
		      const struct registers *registers);

/* Reads the thread's name again. */
void lane__note_name(struct event_lane *lane);
