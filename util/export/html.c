/* One page that needs nothing else: the profile as JSON, beside the files in page/. */
#include "util/annotate/annotation.h"
#include "util/base/embed.h"
#include "util/base/json.h"
#include "util/export/flame.h"
#include "util/export/markup.h"
#include "util/profile/gaps.h"

EMBED(page_style, "util/export/page/page.css");
EMBED(page_body, "util/export/page/body.html");
EMBED(model_script, "util/export/page/model.js");
EMBED(label_script, "util/export/page/label.js");
EMBED(flame_script, "util/export/page/flame.js");
EMBED(page_script, "util/export/page/page.js");

enum {
	MOST_ANNOTATED = 24,
	CONTEXT_LINES = 4, /* around each line with samples, in a long function */
	LONG_FUNCTION = 120,
};
#define LIGHTEST_ANNOTATED_PERCENT 0.2

static void write_frames(struct json *json, const struct flame *flame)
{
	static const char *const kinds[] = { "command", "user", "inlined", "kernel", "unknown" };

	json__begin_array(json, "frames");
	vec__for_each(frame, &flame->frames) {
		json__begin_array(json, NULL);
		json__string(json, NULL, frame->name);
		json__string(json, NULL, frame->dso);
		json__integer(json, NULL, frame->dso_number);
		json__string(json, NULL, kinds[frame->kind]);
		json__end_array(json);
	}
	json__end_array(json);
}

/* Two numbers for each node: how far back its parent is, and its frame. */
static void write_nodes(struct json *json, const struct flame *flame)
{
	json__begin_array(json, "nodes");
	for (uint32_t node = 0; node < flame->nodes.len; node++) {
		json__integer(json, NULL, node - flame->nodes.items[node].parent);
		json__integer(json, NULL, flame->nodes.items[node].frame);
	}
	json__end_array(json);
}

/* Four numbers for each: the node, the task, the samples and their value. */
static void write_weight(struct json *json, const struct table *table, uint32_t node, uint32_t task,
			 const struct weight *weight)
{
	json__integer(json, NULL, node);
	json__integer(json, NULL, task);
	json__integer(json, NULL, (int64_t)weight->samples);
	json__integer(json, NULL, (int64_t)table__value(table, weight));
}

static void write_weights(struct json *json, const struct flame *flame)
{
	const struct tally *tallies = flame->table->profile->tallies.items;
	SCOPED(u64_map) struct u64_map keys = { 0 };
	AUTO_VEC VEC(struct weight) sums = { 0 };

	for (size_t i = 0; i < flame->leaves.len; i++) {
		if (flame->leaves.items[i] == NO_HANDLE)
			continue;

		uint32_t sum = u64_map__number(&keys, (uint64_t)flame->leaves.items[i] << 32 |
							      tallies[i].key.task);

		weight__add(sum < sums.len ? &sums.items[sum] : vec__extend(&sums, 1),
			    &tallies[i].weight);
	}
	json__begin_array(json, "weights");
	for (size_t i = 0; i < sums.len; i++)
		write_weight(json, flame->table, keys.entries.items[i].key >> 32,
			     (uint32_t)keys.entries.items[i].key, &sums.items[i]);
	json__end_array(json);
	if (!flame->baseline)
		return;
	json__begin_array(json, "baseline");
	for (uint32_t node = 0; node < flame->nodes.len; node++)
		if (flame->nodes.items[node].baseline_self.samples)
			write_weight(json, flame->table, node, 0,
				     &flame->nodes.items[node].baseline_self);
	json__end_array(json);
}

static bool is_near_samples(const struct annotation *annotation, size_t index)
{
	size_t end = MIN(index + CONTEXT_LINES + 1, annotation->source.len);

	for (size_t i = index - MIN(index, CONTEXT_LINES); i < end; i++)
		if (annotation->source.items[i].total.samples)
			return true;
	return false;
}

static void write_source(struct json *json, uint32_t frame, const struct annotation *annotation)
{
	const char *file = NULL;

	json__begin_object(json, NULL);
	json__integer(json, "frame", frame);
	json__begin_array(json, "notes");
	vec__for_each(note, &annotation->notes)
		json__string(json, NULL, *note);
	json__end_array(json);
	json__begin_array(json, "lines");
	for (size_t i = 0; i < annotation->source.len; i++) {
		const struct source_line *line = &annotation->source.items[i];

		if ((!line->text && !line->total.samples) ||
		    (annotation->source.len > LONG_FUNCTION && !is_near_samples(annotation, i)))
			continue;
		json__begin_array(json, NULL);
		json__string(json, NULL, file && !strcmp(file, line->file) ? NULL : line->file);
		json__integer(json, NULL, line->line);
		json__double(json, NULL, annotation__percent(annotation, &line->total));
		json__string(json, NULL, line->text);
		json__end_array(json);
		file = line->file;
	}
	json__end_array(json);
	json__end_object(json);
}

/* A function that cannot be annotated still has its row, so failures need no word here. */
static void write_sources(struct json *json, const struct export_job *job,
			  const struct flame *flame)
{
	AUTO(annotator)
	struct annotator *annotator = annotator__new(job->profile, &flame->table->view,
						     job->annotate_config);
	SCOPED(u64_map) struct u64_map self = { 0 };
	uint64_t whole = table__value(flame->table, &flame->nodes.items->total);

	vec__for_each(node, &flame->nodes)
		if (node->self.samples && flame->frames.items[node->frame].kind != FLAME_UNKNOWN)
			*u64_map__at(&self, node->frame) += table__value(flame->table, &node->self);
	u64_entries__rank(&self.entries);
	self.entries.len = MIN(self.entries.len, MOST_ANNOTATED);
	json__begin_array(json, "sources");
	vec__for_each(hot, &self.entries) {
		AUTO(annotation) struct annotation *annotation = NULL;
		struct annotation_subject subject;

		if (percent_of(hot->value, whole) >= LIGHTEST_ANNOTATED_PERCENT &&
		    succeeded(annotator__find(annotator, flame->frames.items[hot->key].function,
					      &subject)) &&
		    succeeded(annotator__annotate(annotator, &subject, &annotation)))
			write_source(json, hot->key, annotation);
	}
	json__end_array(json);
}

static void write_event(struct json *json, const struct export_job *job, uint32_t handle)
{
	const struct profile_event *event = &job->profile->events.items[handle];
	SCOPED(flame) struct flame flame;

	flame__init(&flame, job, handle, false);
	json__begin_object(json, NULL);
	json__string(json, "name", event->name);
	json__bool(json, "isTime", (event->metric->unit == UNIT_NANOSECONDS));
	write_frames(json, &flame);
	write_nodes(json, &flame);
	write_weights(json, &flame);
	write_sources(json, job, &flame);
	json__end_object(json);
}

static void write_gaps(struct json *json, const struct export_job *job)
{
	SCOPED(gaps)
	struct gaps gaps = profile__gaps(job->profile, view__naming_detail(&job->view));

	json__begin_array(json, "gaps");
	vec__for_each(gap, &gaps) {
		AUTO_FREE char *text = mem__printf("%.1f%% of samples %s", gap->percent, gap->text);

		if (gap->notable)
			json__string(json, NULL, text);
	}
	json__end_array(json);
}

static void write_profile(const struct export_job *job, FILE *out)
{
	AUTO(json) struct json *json = json__new(out);

	json__begin_object(json, NULL);
	json__string(json, "host", job->header->hostname);
	json__string(json, "cpu", job->header->cpu_description);
	json__integer(json, "startTime", (int64_t)(job->span.start / NSEC_PER_MSEC));
	json__integer(json, "duration", (int64_t)(job->span.end - job->span.start));
	json__begin_array(json, "tasks");
	vec__for_each(task, &job->profile->tasks) {
		AUTO_FREE char *name = mem__printf("%s (%d)", task->comm, (int)task->tid);

		json__string(json, NULL, name);
	}
	json__end_array(json);
	json__begin_array(json, "events");
	vec__for_each(event, &job->events)
		write_event(json, job, *event);
	json__end_array(json);
	write_gaps(json, job);
	json__end_object(json);
}

void export__html(const struct export_job *job, FILE *out)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>", out);
	markup__write(job->title, SIZE_MAX, out);
	fprintf(out, "</title>\n<style>\n%s</style>\n%s", page_style, page_body);
	fputs("<script id=\"profile\" type=\"application/json\">", out);
	write_profile(job, out);
	fprintf(out, "</script>\n<script>\n%s%s%s%s</script>\n</html>\n", model_script,
		label_script, flame_script, page_script);
}
