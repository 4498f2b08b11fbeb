/* Turns one recording's records into samples in the terms of a profile. */
#pragma once

#include "util/data/reader.h"
#include "util/profile/batch.h"

/* Samples outside a selection are not read at all. Zeroed, it holds everything. */
struct selection {
	const char *time; /* see time_ranges__parse() */
	struct u32_vec cpus;
	unsigned int max_stack; /* 0 for no limit */
};

struct intake;

/*
 * Borrows its arguments. @header describes the records to come; if they are @live, from this
 * machine now, its files are not consulted. Events that the profile knows by name are merged.
 */
struct error *intake__new(struct profile *profile, const struct header *header, bool live,
			  const struct selection *selection, struct intake **intake);
void intake__free(struct intake *intake);
DEFINE_AUTO(intake);

/* Sends later samples to @profile, which has the same dsos and events as the one before. */
void intake__redirect(struct intake *intake, struct profile *profile);

/* Follows @record. Returns its sample, valid until the next call; NULL if there is none to take. */
const struct profile_sample *intake__follow(struct intake *intake, const struct record *record);

/* Sets @sample to @reader's next one, or to NULL at the end. */
struct error *intake__read(struct intake *intake, struct reader *reader,
			   const struct profile_sample **sample);

/* Counts all of @reader's samples. */
struct error *profile__read(struct profile *profile, struct reader *reader,
			    const struct selection *selection);
