#include "ui/stdio/annotation.h"

#include <inttypes.h>

#include "ui/stdio/console.h"
#include "util/base/text.h"

enum { SUMMARY_LINES = 10, SHARE_WIDTH = 8, PERIOD_WIDTH = 12 };

#define HOT_PERCENT 0.5

struct printer {
	const struct annotation *annotation;
	const struct annotation_style *style;
	int width; /* of the first column */
};

static const char *file_name(const struct printer *printer, const char *path)
{
	return printer->style->full_paths ? path : text__basename(path);
}

/* A NULL @weight leaves the column empty. */
static void print_share(const struct printer *printer, const struct weight *weight)
{
	if (!weight) {
		printf("%*s :", printer->width, "");
		return;
	}

	double percent = annotation__percent(printer->annotation, weight);

	fputs(console__colour(console__heat(percent)), stdout);
	if (printer->style->show_period)
		printf("%*" PRIu64, printer->width, weight->period);
	else if (printer->style->show_samples)
		printf("%*" PRIu64, printer->width, weight->samples);
	else
		printf("%*.2f", printer->width, percent);
	printf("%s :", console__colour(COLOUR_NONE));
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
		double percent = annotation__percent(annotation, &line->self);

		if (i && percent < HOT_PERCENT)
			break;
		printf("%s%8.2f%s %s:%u%s%s\n", console__colour(console__heat(percent)), percent,
		       console__colour(COLOUR_NONE), file_name(printer, line->file), line->line,
		       text ? "  " : "", text ? text + strspn(text, " ") : "");
	}
	putchar('\n');
}

static void print_heading(const struct printer *printer, const char *event)
{
	const struct annotation *annotation = printer->annotation;
	const struct annotation_style *style = printer->style;
	const char *unit = style->show_period  ? "Period" :
			   style->show_samples ? "Samples" :
						 "Percent";
	bool disassembles = !style->source_first && annotation->listing.len;
	int length = printf("%*s |\tSource code%s of %s for %s (%" PRIu64
			    " samples, percent: local period)\n",
			    printer->width, unit, disassembles ? " & Disassembly" : "",
			    annotation->dso_name, event, annotation->weight.samples);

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
	    annotation__percent(printer->annotation, &line->weight) >= HOT_PERCENT)
		printf(" // %s:%u", file_name(printer, line->file), line->line);
	putchar('\n');
}

static void print_listing(const struct printer *printer)
{
	vec__for_each(line, &printer->annotation->listing) {
		if (line->kind == LISTING_INSTRUCTION) {
			print_instruction(printer, line);
		} else if (line->kind == LISTING_LABEL) {
			print_share(printer, NULL);
			printf(" %s%s:%s\n", console__colour(COLOUR_BOLD), line->text,
			       console__colour(COLOUR_NONE));
		} else if (line->missing && !printer->style->no_source) {
			print_share(printer, NULL);
			printf(" %s%s%s\n", console__colour(COLOUR_BLUE), line->text,
			       console__colour(COLOUR_NONE));
		} else if (!printer->style->no_source) {
			print_share(printer, NULL);
			printf(" %s%-6u %s%s\n", console__colour(COLOUR_BLUE), line->line,
			       line->text, console__colour(COLOUR_NONE));
		}
	}
}

static void print_source(const struct printer *printer)
{
	const struct source_line *above = NULL;

	vec__for_each(line, &printer->annotation->source) {
		if (!above || above->file != line->file) {
			print_share(printer, NULL);
			printf(" %s%s: %s%s\n", console__colour(COLOUR_BOLD),
			       above ? "inlined" : printer->annotation->subject.name, line->file,
			       console__colour(COLOUR_NONE));
		} else if (line->line != above->line + 1) {
			print_share(printer, NULL);
			puts(" ...");
		}
		print_share(printer, line->has_code ? &line->total : NULL);
		printf(" %-6u %s\n", line->line, line->text ?: "");
		above = line;
	}
}

void annotation__print(const struct annotation *annotation, const char *event,
		       const struct annotation_style *style)
{
	struct printer printer = { annotation, style,
				   style->show_period ? PERIOD_WIDTH : SHARE_WIDTH };

	print_summary(&printer);
	print_heading(&printer, event);
	if (!annotation->listing.len || (style->source_first && annotation->source.len))
		print_source(&printer);
	else
		print_listing(&printer);
	putchar('\n');
}
