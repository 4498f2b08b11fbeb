/* A profile in the formats of other tools. */
#pragma once

#include "util/annotate/config.h"
#include "util/profile/table.h"

struct export_recording {
	struct string_vec paths; /* borrowed */
	const struct header *header; /* of the first */
	struct wall_span span; /* of the samples */
};

struct export_job {
	struct profile *profile;
	struct view view; /* its last key is the function; its event is set for each table */
	struct u32_vec events; /* at least one */
	struct profile *baseline; /* or NULL; it has a match for each event */
	struct export_recording recording, baseline_recording;
	double percent_limit; /* of the frames that a picture leaves out */
	const char *title, *search; /* printable; the latter may be empty */
	bool no_source;
	const struct annotate_config *annotate_config;
	struct words *remarks; /* what the user should be told of the result */
};

struct exporter {
	const char *name;
	const char *extensions; /* with blanks between them */
	int detail; /* enum profile_detail */
	bool several_events, differential, binary;
	bool reshapes; /* it follows the view's steps */
	bool for_browsers;
	/* Whether it holds @event unasked, even beside others, in place of the first; or NULL. */
	bool (*prefers)(const struct profile_event *event);
	/* Write errors stay on @out, for the caller's ferror(). */
	void (*write)(const struct export_job *job, FILE *out);
};

/* By @format, or else by the extension of @path; either may be NULL. */
struct error *exporter__find(const char *format, const char *path,
			     const struct exporter **exporter);

/* The tallies of one of the job's events, and of its match in the baseline (or NULL), without rows.
 */
struct table *export_job__table(const struct export_job *job, uint32_t event);
struct table *export_job__baseline_table(const struct export_job *job, uint32_t event);

/* The profile's frames with their lines, and with inlines if the view has them. */
const struct naming *export_job__naming(const struct export_job *job);

/* Whether a comparison is of costs for each second, as in profiler-diff(1), and not of totals. */
bool export_job__is_per_second(const struct export_job *job);

/* What turns an amount of @profile, which is one of the job's two, into such a cost. */
double export_job__cost_factor(const struct export_job *job, const struct profile *profile);

/* Takes @remark, which may be NULL. */
void export_job__remark(const struct export_job *job, char *remark);

/* Appends a value of @key, without the blanks that align it in a column. */
void export__format_key(const struct sort_key *key, const struct sort_subject *subject,
			struct strbuf *out);

/*
 * What each of @table's samples weighs, if they all weigh the same and a format may count them
 * instead; else 0. Filters do not change the answer.
 */
uint64_t export__common_weight(const struct table *table);

void export__folded(const struct export_job *job, FILE *out);
void export__svg(const struct export_job *job, FILE *out);
void export__html(const struct export_job *job, FILE *out);
void export__pprof(const struct export_job *job, FILE *out);
const char *pprof__type_name(const struct profile_event *event, const struct metric *metric);
bool pprof__prefers(const struct profile_event *event);
void export__firefox(const struct export_job *job, FILE *out);
