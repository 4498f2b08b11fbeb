#include "util/export/export.h"

static const struct exporter exporters[] = {
	{ "folded", ".folded .collapsed .txt", 0, .differential = true, .reshapes = true,
	  .write = export__folded },
	{ "svg", ".svg", 0, .differential = true, .reshapes = true, .for_browsers = true,
	  .write = export__svg },
	{ "html", ".html .htm", PROFILE_TIMES | PROFILE_ATTRIBUTES, .several_events = true,
	  .differential = true, .reshapes = true, .for_browsers = true, .write = export__html },
	{ "pprof", ".pprof .pb.gz .pprof.gz .pb .prof", PROFILE_LINES | PROFILE_ATTRIBUTES,
	  .binary = true, .prefers = pprof__prefers, .write = export__pprof },
	{ "firefox", ".json", PROFILE_LINES | PROFILE_SAMPLES, .several_events = true,
	  .write = export__firefox },
};

static bool suits(const struct exporter *exporter, const char *path)
{
	SCOPED(words) struct words extensions = { 0 };
	size_t length = strlen(path);

	words__split(&extensions, exporter->extensions, " ");
	vec__for_each(extension, &extensions)
		if (length >= strlen(*extension) &&
		    !strcasecmp(path + length - strlen(*extension), *extension))
			return true;
	return false;
}

struct error *exporter__find(const char *format, const char *path, const struct exporter **exporter)
{
	SCOPED(strbuf) struct strbuf choices = { 0 };
	const char *names[ARRAY_SIZE(exporters)];
	size_t found;

	for (found = 0; found < ARRAY_SIZE(exporters); found++) {
		*exporter = &exporters[found];
		names[found] = exporters[found].name;
		strbuf__printf(&choices, "%s%s", found ? ", " : "", names[found]);
		if (!format && path && suits(*exporter, path))
			return NULL;
	}
	if (!format)
		return error__new("no format is given%s%s; use --format with one of %s",
				  path ? ", and none goes with the name " : "", path ?: "",
				  strbuf__text(&choices));
	TRY(parse__choice(format, names, ARRAY_SIZE(names), "format", &found));
	*exporter = &exporters[found];
	return NULL;
}

static uint32_t baseline_event(const struct export_job *job, uint32_t event)
{
	return profile__matching_event(job->baseline, &job->profile->events.items[event]);
}

static struct table *table_of(const struct export_job *job, struct profile *profile, uint32_t event)
{
	struct view view = job->view;

	view.event = profile == job->baseline ? baseline_event(job, event) : event;
	view.without_rows = true;
	if (job->baseline) {
		view__limit_to(&view, &job->profile->events.items[event]);
		view__limit_to(&view, &job->baseline->events.items[baseline_event(job, event)]);
	}
	return table__new(profile, &view);
}

struct table *export_job__table(const struct export_job *job, uint32_t event)
{
	return table_of(job, job->profile, event);
}

struct table *export_job__baseline_table(const struct export_job *job, uint32_t event)
{
	if (!job->baseline)
		return NULL;
	profiles__match_names((struct profile *[]){ job->baseline, job->profile }, 2,
			      view__naming_detail(&job->view));
	return table_of(job, job->baseline, event);
}

const struct naming *export_job__naming(const struct export_job *job)
{
	return profile__naming(job->profile, view__naming_detail(&job->view) | PROFILE_LINES);
}

bool export_job__is_per_second(const struct export_job *job)
{
	return job->baseline && (job->baseline->was_attached || job->profile->was_attached);
}

double export_job__cost_factor(const struct export_job *job, const struct profile *profile)
{
	return export_job__is_per_second(job) ?
		       (double)NSEC_PER_SEC / (double)MAX(profile->watched_time, 1) :
		       1;
}

void export_job__remark(const struct export_job *job, char *remark)
{
	if (remark)
		vec__push(job->remarks, remark);
}

void export__format_key(const struct sort_key *key, const struct sort_subject *subject,
			struct strbuf *out)
{
	SCOPED(strbuf) struct strbuf aligned = { 0 };

	sort_key__format(key, subject, &aligned);
	strbuf__puts(out, strbuf__text(&aligned) + strspn(strbuf__text(&aligned), " "));
}

uint64_t export__common_weight(const struct table *table)
{
	const struct profile_event *event = table__event(table);
	uint64_t common = table__value(table, &event->total) / MAX(event->total.samples, 1);

	if (table->metric->weigh || event->metric->is_duration || event->metric->unit == UNIT_BYTES)
		return 0;
	vec__for_each(tally, &table->profile->tallies)
		if (tally->key.event == table->view.event &&
		    table__value(table, &tally->weight) != common * tally->weight.samples)
			return 0;
	return common;
}
