/* The stages that a recording wants, run in order. stage.h says what a stage is. */
#pragma once

#include "util/record/stage.h"

/* What the pipeline's owner does with a record before the stages, and after them. */
struct pipeline_ends {
	void (*follow)(void *owner, const struct record *record); /* all but samples */
	void (*finish)(void *owner, struct record *record);
	void *owner;
};

/* Prepares the stages. @context must outlive the pipeline. */
struct error *pipeline__new(struct stage_context *context, struct pipeline_ends ends,
			    struct pipeline **result);
void pipeline__free(struct pipeline *pipeline);
DEFINE_AUTO(pipeline);

/* Each calls that hook of every stage. */
struct error *pipeline__start(struct pipeline *pipeline);
void pipeline__preview(struct pipeline *pipeline, const struct record *mapping);
void pipeline__enable(struct pipeline *pipeline);
void pipeline__collect(struct pipeline *pipeline);
void pipeline__look_ahead(struct pipeline *pipeline, const struct record *records, size_t count);
void pipeline__pause(struct pipeline *pipeline, uint64_t time, bool starts);
void pipeline__flush(struct pipeline *pipeline, uint64_t time);
void pipeline__renew(struct pipeline *pipeline);

/* Sends the injected records up to @time through the stages. */
void pipeline__advance(struct pipeline *pipeline, uint64_t time);

/* Advances to @record's time, and sends it too. */
void pipeline__feed(struct pipeline *pipeline, struct record *record);
