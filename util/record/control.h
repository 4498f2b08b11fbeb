/*
 * perf's --control: another program writes commands, one to a line, and may read an "ack" for each
 * once it has been carried out.
 */
#pragma once

#include "util/base/feedback.h"

enum control_command {
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_SNAPSHOT,
	CONTROL_STOP,
	CONTROL_PING,
};

struct control;

/* @spec is "fifo:COMMANDS[,ACKS]" with paths, or "fd:COMMANDS[,ACKS]" with numbers. */
struct error *control__open(const char *spec, struct feedback *feedback, struct control **result);
void control__free(struct control *control);
DEFINE_AUTO(control);

/* Polls as readable when a command may have come; -1 once no more can. */
int control__fd(const struct control *control);

/* Gives @error, if there is one, as a warning about a command, and frees it. */
void control__warn_of(struct control *control, struct error *error);

/* Never blocks. A line that is no command is warned of and acknowledged, so that nobody hangs. */
bool control__next(struct control *control, enum control_command *command);
void control__acknowledge(struct control *control);
