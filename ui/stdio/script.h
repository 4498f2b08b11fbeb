/* Samples one by one, in the text of `perf script`. */
#pragma once

#include "ui/stdio/script-fields.h"
#include "ui/stdio/script-records.h"
#include "util/profile/filter.h"
#include "util/profile/intake.h"

struct script_style {
	struct script_fields fields;
	bool nanoseconds;
	bool time_from_first, time_from_previous;
	bool hide_stacks;
	struct words last_functions; /* a stack ends at any of these */
	struct shown_records records;
};

struct script;

/* Borrows its arguments. @detail is that of the profile's naming. */
struct script *script__new(struct profile *profile, const struct script_style *style,
			   const struct filter *filter, int detail);
void script__free(struct script *script);
DEFINE_AUTO(script);

/* Samples are held back until enough have come for their addresses to be named together. */
void script__add(struct script *script, const struct profile_sample *sample);
record_listener script__add_record; /* its context is the script */
void script__flush(struct script *script);
