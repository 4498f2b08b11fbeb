/*
 * Finds the interpreters that processes map, and has their frames read: by BPF where that is
 * allowed, and else by a tracer.
 */
#pragma once

#include "util/record/python/interpreter.h"
#include "util/record/stage.h"

struct python_inbox;
struct python_watch;

struct python_watch *python_watch__new(const struct stage_context *context);
void python_watch__free(struct python_watch *watch);

/* Before the events are open: lowers their default rate if a tracer is likely to take over. */
void python_watch__prepare(struct python_watch *watch);

/* Once the events are open. Until then, mappings are ignored. */
void python_watch__start(struct python_watch *watch);

/* If @mapping is of an interpreter, its process is read from now on. Any thread may call this. */
void python_watch__follow(struct python_watch *watch, const struct record *mapping);

/* The interpreter in @mapping, or NULL. It lasts as long as @watch. */
const struct python_interpreter *python_watch__interpreter(struct python_watch *watch,
							   const struct record *mapping);

/* Reads the threads that are blocked now, and so may never be sampled. */
void python_watch__read_blocked(struct python_watch *watch, struct python_inbox *inbox);

/* Moves what has been read to @inbox. Samples of the tracer's own are injected at @stage. */
void python_watch__collect(struct python_watch *watch, struct stage *stage,
			   struct python_inbox *inbox);

/* Whether the sample @record stays in the recording. Its period may grow. */
bool python_watch__keeps(struct python_watch *watch, struct record *record);

/* The stack that was read for a sample; or NULL, and a lasting @reason if one is known. */
const struct python_stack *python_watch__stack(struct python_watch *watch,
					       struct python_inbox *inbox,
					       const struct record *record, const char **reason);
