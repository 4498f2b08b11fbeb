/*
 * Makes whole the samples that a recording holds in pieces: it joins deferred user call chains,
 * turns LBR call stacks into call chains, and splits a group's read into a sample for each member.
 *
 *	if (joiner__wants(&record)) {
 *		joiner__put(joiner, &record);
 *		while ((whole = joiner__next(joiner)))
 *			...
 */
#pragma once

#include "util/data/format.h"
#include "util/data/header.h"

struct joiner;

/* @header must outlive the joiner. */
struct joiner *joiner__new(const struct header *header);
void joiner__free(struct joiner *joiner);

static inline bool sample__is_deferred(const struct sample *sample)
{
	return sample->callchain_length >= 2 &&
	       sample->callchain[sample->callchain_length - 2] == CONTEXT_USER_DEFERRED;
}

/* Any other record would come out as it went in. */
static inline bool joiner__wants(const struct record *record)
{
	return record->kind != RECORD_SAMPLE || record->sample.counts || record->sample.branches ||
	       sample__is_deferred(&record->sample);
}

/* @record's bytes must last until joiner__next() returns NULL. */
void joiner__put(struct joiner *joiner, const struct record *record);

/* Gives up waiting for deferred chains. */
void joiner__flush(struct joiner *joiner);

/* Valid until the next call; NULL when there is none. */
const struct record *joiner__next(struct joiner *joiner);
