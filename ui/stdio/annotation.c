#include "ui/stdio/annotation.h"

#include <inttypes.h>

#include "ui/stdio/console.h"
#include "util/base/text.h"

enum { SUMMARY_LINES = 10, SHARE_WIDTH = 8, PERIOD_WIDTH = 12 };

#define HOT_PERCENT 0.5

struct printer {
	const struct annotation *annotation;
	const struct annotation_style *style;
	const struct profile_event *event;
	int width; /* of the first column */
	bool shows_source, has_inclusive_column;
};

static const char *file_name(const struct printer *printer, const char *path)
{
	return printer->style->full_paths ? path : text__basename(path);
}

static double percent_within(const struct printer *printer, const struct weight *weight,
			     const struct weight *local)
{
	const struct weight *whole = printer->style->global ? &printer->event->total : local;

	if (printer->style->by_hits)
		return percent_of(weight->samples, whole->samples);
	return percent_of(annotation__value(printer->annotation, weight),
			  annotation__value(printer->annotation, whole));
}

static double self_percent(const struct printer *printer, const struct weight *weight)
{
	return percent_within(printer, weight, &printer->annotation->weight);
}

static double inclusive_percent(const struct printer *printer, const struct weight *weight)
{
	return percent_within(printer, weight, &printer->annotation->inclusive);
}

static void print_figure(const struct printer *printer, const struct weight *weight, double percent,
			 int width)
{
	fputs(console__colour(console__heat(percent)), stdout);
	if (printer->style->show_period)
		printf("%*" PRIu64, width, weight->period);
	else if (printer->style->show_samples)
		printf("%*" PRIu64, width, weight->samples);
	else
		printf("%*.2f", width, percent);
	fputs(console__colour(COLOUR_NONE), stdout);
}

/* A NULL @weight leaves the column empty. */
static void print_share(const struct printer *printer, const struct weight *weight)
{
	if (weight)
		print_figure(printer, weight, self_percent(printer, weight), printer->width);
	printf("%*s :", weight ? 0 : printer->width, "");
}

static void print_summary(const struct printer *printer)
{
	const struct annotation *annotation = printer->annotation;
	size_t count = MIN(annotation->hot_source.len, SUMMARY_LINES);

	if (!count)
		return;
	printf("Hottest lines of %s\n\n", annotation->subject.name);
	for (size_t i = 0; i < count; i++) {
		const struct source_line *line =
			&annotation->source.items[annotation->hot_source.items[i]];
		const char *text = printer->style->no_source ? NULL : line->text;
		double percent = self_percent(printer, &line->self);

		if (i && percent < HOT_PERCENT)
			break;
		printf("%s%8.2f%s %s:%u%s%s\n", console__colour(console__heat(percent)), percent,
		       console__colour(COLOUR_NONE), file_name(printer, line->file), line->line,
		       text ? "  " : "", text ? text + strspn(text, " ") : "");
	}
	putchar('\n');
}

static void print_call(const struct printer *printer, const struct listing_line *line)
{
	double percent = inclusive_percent(printer, &line->inclusive);

	printf("%s%8.2f%s ", console__colour(console__heat(percent)), percent,
	       console__colour(COLOUR_NONE));
	if (line->file)
		printf("%s:%u  ", file_name(printer, line->file), line->line);
	puts(line->text);
}

static void print_costliest_calls(const struct printer *printer)
{
	const struct annotation *annotation = printer->annotation;
	AUTO_VEC struct u64_entries calls = { 0 };

	vec__for_each(line, &annotation->listing) {
		struct weight called = line->inclusive;

		weight__subtract(&called, &line->weight);
		if (inclusive_percent(printer, &called) >= HOT_PERCENT)
			vec__push(&calls,
				  (struct u64_entry){
					  line - annotation->listing.items,
					  annotation__value(annotation, &line->inclusive) });
	}
	if (!calls.len)
		return;
	u64_entries__rank(&calls);
	printf("Costliest calls of %s (%" PRIu64 " samples with callees)\n\n",
	       annotation->subject.name, annotation->inclusive.samples);
	for (size_t i = 0; i < MIN(calls.len, SUMMARY_LINES); i++)
		print_call(printer, &annotation->listing.items[calls.items[i].key]);
	putchar('\n');
}

/* Only the source has this column, since scripts read the instructions as perf lays them out. */
static void print_inclusive(const struct printer *printer, const struct weight *weight)
{
	if (!printer->has_inclusive_column)
		return;
	if (weight && weight->samples)
		print_figure(printer, weight, inclusive_percent(printer, weight), printer->width);
	else
		printf("%*s", printer->width, "");
}

static void print_heading(const struct printer *printer)
{
	const struct annotation *annotation = printer->annotation;
	const struct annotation_style *style = printer->style;
	const char *unit = style->show_period  ? "Period" :
			   style->show_samples ? "Samples" :
						 "Percent";
	int length = printer->has_inclusive_column ? printf("%*s", printer->width, "Total") : 0;

	length += printf("%*s |\tSource code%s of %s for %s (%" PRIu64
			 " samples, percent: %s %s)\n",
			 printer->width, unit, printer->shows_source ? "" : " & Disassembly",
			 annotation->dso_name, printer->event->name, annotation->weight.samples,
			 style->global ? "global" : "local", style->by_hits ? "hits" : "period");

	while (length--)
		putchar('-');
	putchar('\n');
}

static void print_instruction(const struct printer *printer, const struct listing_line *line)
{
	print_share(printer, &line->weight);
	printf("   %s%" PRIx64 ":%s %s", console__colour(COLOUR_MAGENTA), line->address,
	       console__colour(COLOUR_NONE), line->text);
	if (printer->style->print_lines && line->file &&
	    self_percent(printer, &line->weight) >= HOT_PERCENT)
		printf(" // %s:%u", file_name(printer, line->file), line->line);
	if (!listing_line__has_calls(line))
		return;
	fputs("  # ", stdout);
	print_figure(printer, &line->inclusive, inclusive_percent(printer, &line->inclusive), 0);
	printf("%s with callees",
	       printer->style->show_period || printer->style->show_samples ? "" : "%");
}

static void print_text(const struct printer *printer, const struct listing_line *line)
{
	print_share(printer, NULL);
	printf(" %s", console__colour(line->kind == LISTING_LABEL ? COLOUR_BOLD : COLOUR_BLUE));
	if (line->kind == LISTING_SOURCE && !line->missing)
		printf("%-6u ", line->line);
	printf("%s%s%s", line->text, line->kind == LISTING_LABEL ? ":" : "",
	       console__colour(COLOUR_NONE));
}

static void print_listing(const struct printer *printer)
{
	const struct listing_line *above = NULL;

	vec__for_each(line, &printer->annotation->listing) {
		if (line->kind == LISTING_SOURCE && printer->style->no_source)
			continue;
		(line->kind == LISTING_INSTRUCTION ? print_instruction : print_text)(printer, line);
		if (listing_line__shows_origin(line, above))
			printf("  [%s]", line->origin);
		putchar('\n');
		above = line;
	}
}

static void print_source(const struct printer *printer)
{
	const struct source_line *above = NULL;

	vec__for_each(line, &printer->annotation->source) {
		if (!above || above->file != line->file) {
			print_inclusive(printer, NULL);
			print_share(printer, NULL);
			printf(" %s%s: %s%s\n", console__colour(COLOUR_BOLD),
			       above ? "inlined" : printer->annotation->subject.name, line->file,
			       console__colour(COLOUR_NONE));
		} else if (line->line != above->line + 1) {
			print_inclusive(printer, NULL);
			print_share(printer, NULL);
			puts(" ...");
		}
		print_inclusive(printer, &line->inclusive);
		print_share(printer, line->has_code ? &line->total : NULL);
		printf(" %-6u %s\n", line->line, line->text ?: "");
		above = line;
	}
}

void annotation__print(const struct annotation *annotation, const struct profile_event *event,
		       const struct annotation_style *style)
{
	bool shows_source = !annotation->listing.len ||
			    (style->source_first && annotation->source.len);
	struct printer printer = { annotation,	 style,
				   event,	 style->show_period ? PERIOD_WIDTH : SHARE_WIDTH,
				   shows_source, shows_source && annotation->has_calls };

	print_summary(&printer);
	print_costliest_calls(&printer);
	print_heading(&printer);
	if (shows_source)
		print_source(&printer);
	else
		print_listing(&printer);
	putchar('\n');
}
