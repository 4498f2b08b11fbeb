/*
 * The recording's side of the tracer. The samples that the tracer takes of a thread replace those
 * that the kernel goes on taking, which have no Python frames.
 */
#pragma once

#include "util/record/python/inbox.h"
#include "util/record/python/tracer.h"
#include "util/record/stage.h"

/* The default. Each sample stops its thread for about a tenth of a millisecond. */
enum { TRACED_FREQUENCY = 250 };

struct python_traced;

/* Fails, saying why, if a tracer cannot serve this recording. */
struct error *python_traced__new(const struct stage_context *context,
				 struct python_traced **result);
void python_traced__free(struct python_traced *traced);

struct python_tracer *python_traced__tracer(const struct python_traced *traced);

/* Injects the tracer's samples at @stage, and gives their stacks to @inbox. */
void python_traced__collect(struct python_traced *traced, struct stage *stage,
			    struct python_inbox *inbox);

/* Whether the sample @record stays in the recording. Its period may grow. */
bool python_traced__keeps(struct python_traced *traced, struct record *record);

/* Whether the tracer took the sample. No other has Python frames. */
bool python_traced__took(const struct record *record);

/* Why a sample that it did not take has none; NULL if it is only that the tracer came late. */
const char *python_traced__why_missing(const struct python_traced *traced,
				       const struct record *record);
