/* A flame graph that reads well as a plain picture, and zooms and searches in a browser. */
#include <inttypes.h>
#include <math.h>

#include "util/base/embed.h"
#include "util/base/shorten.h"
#include "util/base/text.h"
#include "util/export/flame.h"
#include "util/export/markup.h"

EMBED(svg_style, "util/export/page/svg.css");
EMBED(svg_label_script, "util/export/page/label.js");
EMBED(svg_script, "util/export/page/svg.js");

/* In pixels. page/svg.js lays frames out by the same rules. */
enum { WIDTH = 1200, MARGIN = 10, ROW_HEIGHT = 18, TOP = 52, BOTTOM = 28, PADDING = 4 };
#define CHARACTER_WIDTH 6.7

struct box {
	double x, width;
	double next_x; /* of its next child */
	uint32_t depth;
	bool shown;
};

struct colour {
	int hue, saturation, lightness;
};

/* Each dso has a hue. Frames differ a little by name, so that neighbours can be told apart. */
static struct colour colour_of_frame(const struct flame_frame *frame)
{
	static const int hues[] = { 24, 44, 350, 165, 80, 130, 190, 8 };
	int jitter = (int)(hash__bytes(frame->name, strlen(frame->name)) % 9);
	int hue = hues[frame->dso_number % ARRAY_SIZE(hues)] + jitter;

	switch (frame->kind) {
	case FLAME_USER:
		return (struct colour){ hue, 72, 64 + jitter };
	case FLAME_INLINED:
		return (struct colour){ hue, 72, 77 + jitter / 2 };
	case FLAME_KERNEL:
		return (struct colour){ 218 + jitter, 70, 72 + jitter };
	default:
		return (struct colour){ 220, 8, 78 + jitter / 2 };
	}
}

/* Red for a share that grew and blue for one that shrank, at full strength from a half. */
static struct colour colour_of_change(struct share before, struct share after)
{
	if (!share__differs(before, after))
		return (struct colour){ 220, 8, 86 };

	double change = (after.percent - before.percent) / MAX(after.percent, before.percent);

	return (struct colour){ change > 0 ? 4 : 212, 85, 80 - (int)(MIN(fabs(change), 0.5) * 40) };
}

/* Some viewers of SVG know no hsl(). */
static void write_colour(struct colour colour, FILE *out)
{
	double lightness = colour.lightness / 100.0;
	double reach = colour.saturation / 100.0 * MIN(lightness, 1 - lightness);

	putc('#', out);
	for (int channel = 0; channel < 3; channel++) {
		double sector = fmod(12 - 4 * channel + colour.hue / 30.0, 12);

		fprintf(out, "%02lx",
			lround(255 * (lightness -
				      reach * fmax(-1, fmin(fmin(sector - 3, 9 - sector), 1)))));
	}
}

static void write_tooltip(const struct flame *flame, const struct flame_node *node, FILE *out)
{
	const struct flame_frame *frame = &flame->frames.items[node->frame];
	struct share share = flame__share(flame, node), before = flame__share_before(flame, node);

	fputs("<title>", out);
	markup__write(frame->name, SIZE_MAX, out);
	fprintf(out, " (%" PRIu64 " sample%s, %.2f%%", share.samples, share.samples == 1 ? "" : "s",
		share.percent);
	if (flame->baseline)
		fprintf(out, "; %+.2f points%s", share.percent - before.percent,
			share__differs(before, share) ? "" : ", within noise");
	fputs(frame->kind == FLAME_INLINED ? ") inlined in " : *frame->dso ? ") in " : ")", out);
	markup__write(frame->dso, SIZE_MAX, out);
	fputs("</title>", out);
}

static void write_label(const char *name, double width, FILE *out)
{
	double room = (width - 2 * PADDING) / CHARACTER_WIDTH;

	if (room < 3)
		return;

	SCOPED(strbuf) struct strbuf label = { 0 };

	/* With one column to spare, a label that was cut shows by not fitting. */
	shorten_to_label(&label, name, (size_t)room + 1, "…");
	name = strbuf__text(&label);

	bool fits = !name[text__prefix_within(name, (size_t)room)];

	markup__write(name, fits ? SIZE_MAX : text__prefix_within(name, (size_t)room - 1), out);
	fputs(fits ? "" : "…", out);
}

static void write_frame(const struct flame *flame, const struct flame_node *node,
			const struct box *box, int bottom, FILE *out)
{
	const struct flame_frame *frame = &flame->frames.items[node->frame];
	int y = bottom - (int)(box->depth + 1) * ROW_HEIGHT;

	fprintf(out, "<g data-length=\"%zu\">", mbstowcs(NULL, frame->name, 0));
	write_tooltip(flame, node, out);
	fprintf(out, "<rect x=\"%.3f\" y=\"%d\" width=\"%.3f\" height=\"%d\" rx=\"2\" fill=\"",
		box->x, y, box->width, ROW_HEIGHT);
	write_colour(flame->baseline ? colour_of_change(flame__share_before(flame, node),
							flame__share(flame, node)) :
				       colour_of_frame(frame),
		     out);
	fprintf(out, "\"/><text x=\"%.1f\" y=\"%d\">", box->x + PADDING, y + ROW_HEIGHT - 5);
	write_label(frame->name, box->width, out);
	fputs("</text></g>\n", out);
}

/* Returns the number of rows that show. */
static uint32_t lay_out(const struct flame *flame, const struct u32_vec *order,
			double percent_limit, struct box *boxes)
{
	uint32_t rows = 1;

	boxes[0] = (struct box){ MARGIN, WIDTH - 2 * MARGIN, MARGIN, 0, true };
	for (size_t i = 1; i < order->len; i++) {
		const struct flame_node *node = &flame->nodes.items[order->items[i]];
		struct box *parent = &boxes[node->parent];
		double percent = flame__share(flame, node).percent,
		       width = boxes[0].width * percent / 100;
		bool shown = percent > 0 && percent >= percent_limit;

		boxes[order->items[i]] = (struct box){ parent->next_x, width, parent->next_x,
						       parent->depth + 1, shown };
		parent->next_x += width;
		if (shown)
			rows = MAX(rows, parent->depth + 2);
	}
	return rows;
}

static void write_heading(const struct export_job *job, const struct flame *flame, int height,
			  FILE *out)
{
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">\n"
		"<style>\n%s</style>\n<rect id=\"paper\" width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text id=\"heading\" x=\"%d\" y=\"22\">",
		WIDTH, height, WIDTH, height, svg_style, MARGIN);
	markup__write(job->title, SIZE_MAX, out);
	fprintf(out, "</text>\n<text class=\"note\" x=\"%d\" y=\"40\">%" PRIu64 " samples of ",
		MARGIN, flame->nodes.items->total.samples);
	markup__write(job->profile->events.items[job->events.items[0]].name, SIZE_MAX, out);
	fprintf(out,
		"%s</text>\n<text id=\"search\" class=\"note\" x=\"%d\" y=\"22\"></text>\n"
		"<text id=\"detail\" class=\"note\" x=\"%d\" y=\"%d\"></text>\n",
		flame->baseline ?
			"; against the baseline, red grew, blue shrank and grey is within noise" :
			"",
		WIDTH - MARGIN, MARGIN, height - MARGIN);
}

void export__svg(const struct export_job *job, FILE *out)
{
	SCOPED(flame) struct flame flame;

	flame__init(&flame, job, job->events.items[0], true);

	AUTO_VEC struct u32_vec order = flame__in_order(&flame);
	AUTO_FREE struct box *boxes = NEW_ARRAY(struct box, flame.nodes.len);
	int bottom = TOP + (int)lay_out(&flame, &order, job->percent_limit, boxes) * ROW_HEIGHT;

	write_heading(job, &flame, bottom + BOTTOM, out);
	fputs("<g id=\"frames\">\n", out);
	vec__for_each(node, &order)
		if (boxes[*node].shown)
			write_frame(&flame, &flame.nodes.items[*node], &boxes[*node], bottom, out);
	fprintf(out, "</g>\n<script><![CDATA[\n%s%s]]></script>\n</svg>\n", svg_script,
		svg_label_script);
}
