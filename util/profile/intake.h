/* Turns one recording's records into samples in the terms of a profile. */
#pragma once

#include "util/data/reader.h"
#include "util/profile/deferred.h"
#include "util/profile/selection.h"

struct intake;

/*
 * Borrows its arguments. @header describes the records to come; if they are @live, from this
 * machine now, its files are not consulted. Events that the profile has already are merged.
 */
struct error *intake__new(struct profile *profile, const struct header *header, bool live,
			  const struct selection *selection, struct intake **intake);
void intake__free(struct intake *intake);
DEFINE_AUTO(intake);

/* Sends later samples to @profile, which has the same dsos and events as the one before. */
void intake__redirect(struct intake *intake, struct profile *profile);

/* Hears of each record that is not a sample, with the name that its thread then has. */
typedef void record_listener(void *context, const struct record *record, const char *comm);
void intake__listen(struct intake *intake, record_listener *listener, void *context);

/* Follows @record, and adds what it holds of samples to @batch, which is counted when full. */
void intake__count(struct intake *intake, const struct record *record, struct batch *batch);

/*
 * Sets @sample to @reader's next one, valid until the next call, or to NULL at the end. A duration
 * comes as one sample for each piece of it that the selection keeps or tells apart.
 */
struct error *intake__read(struct intake *intake, struct reader *reader,
			   const struct profile_sample **sample);

/*
 * Adds @reader's next samples to @batch until that is full, or sets @ended. Stacks that can wait
 * are left to @deferred, unless that is NULL.
 */
struct error *intake__fill(struct intake *intake, struct reader *reader, struct batch *batch,
			   struct deferred *deferred, bool *ended);

/* Tells the profile what is known only at the end of a recording. */
void intake__finish(const struct intake *intake);
