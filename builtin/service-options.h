/* The options of `record` for a program that runs for days. */
#pragma once

#include "builtin/command.h"
#include "util/export/push.h"
#include "util/record/recorder.h"

/* For a struct recorder_options' @switches, @rotation and @window. */
option_parser option__delay, option__rotation, option__window;

/* A group for a struct push_options. */
extern const struct option_spec push_options[];

/* Adds @events to the recording, and makes each of their samples end a file. */
struct error *recorder_options__add_triggers(struct recorder_options *recorder, const char *events);

/*
 * Leaves @pusher NULL without --push. Otherwise it also fills in what the user left open with what
 * suits a service: a low rate, stacks, and files that last only until they are read.
 */
struct error *recorder_options__prepare_push(struct recorder_options *recorder,
					     struct push_options *push, struct feedback *feedback,
					     struct pusher **pusher);
