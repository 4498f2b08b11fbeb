/* A flame graph that reads well as a plain picture, and zooms and searches in a browser. */
#include <inttypes.h>
#include <math.h>

#include "util/base/embed.h"
#include "util/base/text.h"
#include "util/export/colours.h"
#include "util/export/markup.h"
#include "util/profile/cost.h"
#include "util/profile/pattern.h"

EMBED(svg_style, "util/export/page/svg.css");
EMBED(svg_script, SCRIPTS "/svg.js");

/* In pixels. */
enum { WIDTH = 1200, MARGIN = 10, ROW_HEIGHT = 18, TOP = 68, PADDING = 4 };
#define CHARACTER_WIDTH 6.7

enum {
	/* A taller graph hangs from the top, or its root would be out of sight. */
	MOST_RISING_ROWS = 36,
	MOST_NODES = 200000, /* those that are not drawn are there to be searched */
};

struct box {
	double x, width;
	double next_x; /* of its next child */
	uint32_t depth;
	bool shown;
};

struct picture {
	const struct export_job *job;
	struct flame flame;
	const struct table *table;
	struct flame_weight *now, *before; /* the latter is NULL without a baseline */
	struct u32_vec order;
	struct box *boxes;
	uint32_t rows;
	bool *matches; /* by frame */
	FILE *out;
};

static struct cost cost_now(const struct picture *picture, uint32_t node)
{
	return table__cost(picture->table, &picture->now[node].total,
			   export_job__is_per_second(picture->job));
}

static struct cost cost_before(const struct picture *picture, uint32_t node)
{
	if (!picture->before)
		return (struct cost){ 0 };
	return table__cost(vec__last(&picture->flame.layers)->table, &picture->before[node].total,
			   export_job__is_per_second(picture->job));
}

/* In a comparison both recordings count, so that what vanished still takes room. */
static double size_of(const struct picture *picture, uint32_t node)
{
	return cost_now(picture, node).sum + cost_before(picture, node).sum;
}

static void lay_out(struct picture *picture)
{
	struct box *boxes = picture->boxes = NEW_ARRAY(struct box, picture->order.len);

	picture->rows = 1;
	boxes[0] = (struct box){ MARGIN, WIDTH - 2 * MARGIN, MARGIN, 0, true };
	for (size_t i = 1; i < picture->order.len; i++) {
		uint32_t node = picture->order.items[i];
		struct box *parent = &boxes[picture->flame.nodes.items[node].parent];
		double part = size_of(picture, node) / (size_of(picture, 0) ?: 1);
		bool shown = part > 0 && 100 * part >= picture->job->percent_limit;

		boxes[node] = (struct box){ parent->next_x, boxes[0].width * part, parent->next_x,
					    parent->depth + 1, shown };
		parent->next_x += boxes[node].width;
		if (shown)
			picture->rows = MAX(picture->rows, parent->depth + 2);
	}
}

static void find_matches(struct picture *picture)
{
	SCOPED(pattern) struct pattern pattern;

	pattern__init(&pattern, picture->job->search);
	picture->matches = NEW_ARRAY(bool, picture->flame.frames.len);
	for (size_t i = 1; pattern.count && i < picture->flame.frames.len; i++) {
		const struct flame_frame *frame = &picture->flame.frames.items[i];
		SCOPED(words) struct words labels = { 0 };

		picture->matches[i] = pattern__matches_function(&pattern, frame->name, frame->dso,
								frame->file);
		markup__labels(frame->name, &labels);
		vec__for_each(label, &labels)
			picture->matches[i] |= pattern__matches(&pattern, *label);
	}
}

static double percent_matching(const struct picture *picture)
{
	AUTO_FREE bool *holds_match = NEW_ARRAY(bool, picture->order.len);
	struct weight matching = { 0 };

	for (size_t i = 1; i < picture->order.len; i++) {
		const struct flame_node *node = &picture->flame.nodes.items[i];

		holds_match[i] = holds_match[node->parent] || picture->matches[node->frame];
		if (holds_match[i])
			weight__add(&matching, &picture->now[i].self);
	}
	return percent_of(table__value(picture->table, &matching),
			  table__value(picture->table, &picture->now->total));
}

static struct colours colours_of(const struct picture *picture, uint32_t node)
{
	struct cost before = cost_before(picture, node), now = cost_now(picture, node);

	if (!picture->before)
		return colours__of_frame(flame__frame_of(&picture->flame, node));
	return colours__of_change(cost__verdict(&before, &now),
				  (unsigned int)(CHANGE_SHADES * fabs(now.sum - before.sum) /
						 (MAX(now.sum, before.sum) ?: 1)));
}

/* Such as "50 samples, 12.5 ms, 25.00%", or "10.0 ms → 12.5 ms, within noise". */
static void describe_weight(const struct picture *picture, uint32_t node, struct strbuf *text)
{
	struct cost before = cost_before(picture, node), now = cost_now(picture, node);
	enum unit unit = picture->table->metric->unit;

	if (picture->before) {
		unit__format(unit, before.sum, text);
		strbuf__puts(text, " → ");
		unit__format(unit, now.sum, text);
		strbuf__puts(text, export_job__is_per_second(picture->job) ? " a second" : "");
		strbuf__puts(text, cost__verdict(&before, &now) ? "" : ", within noise");
		return;
	}
	strbuf__printf(text, "%" PRIu64 " sample%s, ", now.weight.samples,
		       now.weight.samples == 1 ? "" : "s");
	unit__format(unit, now.sum, text);
	strbuf__printf(text, ", %.2f%%", 100 * now.sum / (cost_now(picture, 0).sum ?: 1));
}

static void write_tooltip(const struct picture *picture, uint32_t node)
{
	const struct flame_frame *frame = flame__frame_of(&picture->flame, node);
	SCOPED(strbuf) struct strbuf text = { 0 };

	strbuf__printf(&text, "%s (", frame->name);
	describe_weight(picture, node, &text);
	strbuf__printf(&text, ")%s%s%s", frame->kind == FLAME_INLINED ? " inlined" : "",
		       *frame->dso ? " in " : "", frame->dso);
	fputs("<title>", picture->out);
	markup__write(strbuf__text(&text), SIZE_MAX, picture->out);
	fputs("</title>", picture->out);
}

static void write_label(const char *name, double width, FILE *out)
{
	SCOPED(words) struct words labels = { 0 };
	size_t room = (size_t)MAX((width - 2 * PADDING) / CHARACTER_WIDTH, 0);

	if (room < 3)
		return;
	markup__labels(name, &labels);
	for (size_t i = 0; i < labels.len && text__width(name) > room; i++)
		name = labels.items[i];

	bool fits = text__width(name) <= room;

	markup__write(name, fits ? SIZE_MAX : text__prefix_within(name, room - 1), out);
	fputs(fits ? "" : "…", out);
}

/* @place is the node's in the picture's order. */
static void write_frame(const struct picture *picture, size_t place)
{
	uint32_t node = picture->order.items[place];
	const struct box *box = &picture->boxes[node];
	uint32_t row = picture->rows > MOST_RISING_ROWS ? box->depth :
							  picture->rows - 1 - box->depth;
	uint32_t y = TOP + row * ROW_HEIGHT;
	FILE *out = picture->out;

	fprintf(out, "<g data-node=\"%zu\">", place);
	write_tooltip(picture, node);
	fprintf(out, "<rect x=\"%.3f\" y=\"%u\" width=\"%.3f\" height=\"%d\" rx=\"2\" ", box->x, y,
		box->width, ROW_HEIGHT);
	if (picture->matches[picture->flame.nodes.items[node].frame])
		fprintf(out, "fill=\"%s\" data-", colours__of_match().light);
	fprintf(out, "fill=\"%s\"/><text x=\"%.1f\" y=\"%u\">", colours_of(picture, node).light,
		box->x + PADDING, y + ROW_HEIGHT - 5);
	write_label(flame__frame_of(&picture->flame, node)->name, box->width, out);
	fputs("</text></g>\n", out);
}

/* @attributes are ours, and @text is printable. */
static void write_text(const char *attributes, int x, int y, const char *text, FILE *out)
{
	fprintf(out, "<text %s x=\"%d\" y=\"%d\">", attributes, x, y);
	markup__write(text, SIZE_MAX, out);
	fputs("</text>\n", out);
}

static void write_heading(const struct picture *picture)
{
	const struct export_job *job = picture->job;
	SCOPED(strbuf) struct strbuf total = { 0 }, found = { 0 };
	FILE *out = picture->out;

	strbuf__printf(&total, "%s: ", job->profile->events.items[job->events.items[0]].name);
	describe_weight(picture, 0, &total);
	if (picture->before)
		strbuf__printf(&total,
			       ", from %s to %s; red grew, blue shrank and grey is within noise",
			       profile__keep(job->profile, job->baseline_recording.paths.items[0]),
			       profile__keep(job->profile, job->recording.paths.items[0]));
	if (*job->search)
		strbuf__printf(&found, "%s: %.2f%%", job->search, percent_matching(picture));
	write_text("id=\"heading\"", MARGIN, 22, job->title, out);
	write_text("class=\"note\"", MARGIN, 40, strbuf__text(&total), out);
	write_text("id=\"detail\" class=\"note\"", MARGIN, 58, "", out);
	write_text("id=\"search\" class=\"note\"", WIDTH - MARGIN, 22, strbuf__text(&found), out);
	write_text("id=\"reset\" class=\"note\"", WIDTH - MARGIN, 40, "", out);
}

/* What page/svg.js reads. */
static void write_data(const struct picture *picture, FILE *out)
{
	SCOPED(strbuf) struct strbuf text = { 0 };
	AUTO(json) struct json *json = json__new_in(&text);
	uint64_t common = export__common_weight(picture->table) ?: 1;

	json__begin_object(json, NULL);
	json__string(json, "search", picture->job->search);
	json__string(json, "match", colours__of_match().light);
	json__begin_object(json, "layout");
	json__integer(json, "padding", PADDING);
	json__double(json, "characterWidth", CHARACTER_WIDTH);
	json__end_object(json);
	json__begin_array(json, "functions");
	vec__for_each(frame, &picture->flame.frames) {
		json__begin_object(json, NULL);
		markup__write_names(frame, json);
		json__end_object(json);
	}
	json__end_array(json);
	json__begin_object(json, "nodes");
	markup__write_tree(&picture->flame, &picture->order, json);
	json__begin_array(json, "self");
	vec__for_each(node, &picture->order)
		json__integer(json, NULL,
			      (int64_t)(table__value(picture->table, &picture->now[*node].self) /
					common));
	json__end_array(json);
	json__end_object(json);
	json__end_object(json);
	markup__write_json(&text, out);
}

static void write_picture(const struct picture *picture)
{
	uint32_t height = TOP + picture->rows * ROW_HEIGHT + MARGIN;
	FILE *out = picture->out;

	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\">\n"
		"<style>\n%s</style>\n<rect id=\"paper\" width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		WIDTH, height, WIDTH, height, svg_style);
	write_heading(picture);
	fputs("<g id=\"frames\">\n", out);
	for (size_t place = 0; place < picture->order.len; place++)
		if (picture->boxes[picture->order.items[place]].shown)
			write_frame(picture, place);
	fputs("</g>\n<script id=\"profile\" type=\"application/json\">", out);
	write_data(picture, out);
	fprintf(out, "</script>\n<script><![CDATA[\n\"use strict\";\n%s]]></script>\n</svg>\n",
		svg_script);
}

static void picture__deinit(struct picture *picture)
{
	flame__deinit(&picture->flame);
	free(picture->now);
	free(picture->before);
	vec__free(&picture->order);
	free(picture->boxes);
	free(picture->matches);
}

void export__svg(const struct export_job *job, FILE *out)
{
	SCOPED(picture) struct picture picture = { job, .out = out };
	struct export_job with_files = *job; /* for a search to find */
	struct flame *flame = &picture.flame;

	with_files.view.by_line = true;
	flame__init(flame, &with_files, true, NULL);
	flame__make_tree(flame, MOST_NODES);
	export_job__remark(job, flame__thinning_remark(flame));
	picture.table = flame->layers.items->table;
	picture.now = flame__weigh(flame, flame->layers.items);
	picture.before = job->baseline ? flame__weigh(flame, vec__last(&flame->layers)) : NULL;
	picture.order = flame__in_order(flame);
	lay_out(&picture);
	find_matches(&picture);
	write_picture(&picture);
}
