#include "ui/stdio/counts.h"

#include <inttypes.h>
#include <math.h>

#include "util/base/json.h"
#include "util/base/text.h"
#include "util/event/name.h"

enum { VALUE_WIDTH = 18, NAME_WIDTH = 32, METRIC_WIDTH = 35, PART_WIDTH = 10, THREAD_WIDTH = 23 };

/* A figure that is worked out from the count. */
struct derived_figure {
	double value;
	const char *unit; /* NULL if there is none */
	int decimals;
};

/* One counter as every layout shows it. */
struct line {
	const struct counter *counter;
	char value[64];
	const char *unit, *name;
	double running_percent, error_percent;
	struct derived_figure metric;
};

static const struct ratio {
	const char *part, *whole;
	double factor;
	const char *unit;
} ratios[] = {
	{ "instructions", "cycles", 1, "insn per cycle" },
	{ "branch-misses", "branches", 100, "% of all branches" },
	{ "cache-misses", "cache-references", 100, "% of all cache refs" },
	{ "stalled-cycles-frontend", "cycles", 100, "% frontend cycles idle" },
	{ "stalled-cycles-backend", "cycles", 100, "% backend cycles idle" },
	{ "L1-dcache-load-misses", "L1-dcache-loads", 100, "% of all L1-dcache accesses" },
	{ "LLC-load-misses", "LLC-loads", 100, "% of all LL-cache accesses" },
};

static bool is_event(const struct counter *counter, const char *name)
{
	const struct generic_event *event = generic_event__find(name);

	return counter->evsel->attr.type == event->type &&
	       counter->evsel->attr.config == event->config;
}

/* The count of the event @name where @counter counts, or 0. Clocks ignore privilege levels. */
static double count_beside(const struct counts *counts, const struct counter *counter,
			   const char *name)
{
	const struct perf_event_attr *own = &counter->evsel->attr;

	vec__for_each(other, &counts->counters) {
		const struct perf_event_attr *attr = &other->evsel->attr;
		bool same_levels = attr->exclude_user == own->exclude_user &&
				   attr->exclude_kernel == own->exclude_kernel;

		if (other->part == counter->part && other->core == counter->core &&
		    is_event(other, name) && (same_levels || event_attr__is_clock(attr)))
			return other->count.value;
	}
	return 0;
}

static struct derived_figure rate(double per_second)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	size_t step = 0;

	for (; per_second >= 1000 && step + 1 < ARRAY_SIZE(units); step++)
		per_second /= 1000;
	return (struct derived_figure){ per_second, units[step], 3 };
}

static struct derived_figure metric_of(const struct counts *counts, const struct counter *counter)
{
	double count = counter->count.value, whole;
	double clock = count_beside(counts, counter, "task-clock");

	if (counter->evsel->own_time)
		return (struct derived_figure){ 0 };
	if (event_attr__is_clock(&counter->evsel->attr))
		return (struct derived_figure){ count / NSEC_PER_SEC / counts->elapsed.value,
						"CPUs utilized", 3 };
	array__for_each(ratio, ratios)
		if (is_event(counter, ratio->part) &&
		    (whole = count_beside(counts, counter, ratio->whole)) > 0)
			return (struct derived_figure){ ratio->factor * count / whole, ratio->unit,
							2 };
	if (counter->core)
		clock = counter->time_enabled.value;
	else if (clock <= 0)
		clock = count_beside(counts, counter, "cpu-clock");
	if (clock <= 0)
		return (struct derived_figure){ 0 };
	if (is_event(counter, "cycles"))
		return (struct derived_figure){ count / clock, "GHz", 3 };
	return rate(count * NSEC_PER_SEC / clock);
}

static double error_percent(const struct mean *mean)
{
	return mean->value > 0 ? 100 * mean__error(mean) / mean->value : 0;
}

/* On one kind of core, "cycles:u" is "cpu_atom/cycles/u", as -e takes it. */
static const char *name_of(const struct counter *counter, struct strbuf *scratch)
{
	const struct evsel *evsel = counter->evsel;
	int length = (int)strcspn(evsel->name, ":");
	const char *modifiers = evsel->name + length + (evsel->name[length] == ':');

	if (!counter->core || (evsel->cpus.len && (evsel->name_given || strchr(evsel->name, '/') ||
						   strstr(evsel->name, "::"))))
		return text__printable(scratch, evsel->name);

	AUTO_FREE char *name = mem__printf("%s/%.*s/%s", counter->core->pmu, length, evsel->name,
					   modifiers);

	strbuf__clear(scratch);
	text__escape(scratch, name);
	return strbuf__text(scratch);
}

static struct line line_of(const struct counts *counts, const struct counter *counter,
			   struct strbuf *scratch)
{
	const struct evsel *evsel = counter->evsel;
	bool is_clock = event_attr__is_clock(&evsel->attr);
	double enabled = counter->time_enabled.value;
	struct line line = {
		.counter = counter,
		.unit = is_clock    ? "msec" :
			evsel->unit ?:
				      "",
		.name = name_of(counter, scratch),
		.running_percent = enabled > 0 ? 100 * counter->time_running.value / enabled : 100,
		.error_percent = error_percent(&counter->count),
	};

	if (counter->time_running.value == 0) {
		snprintf(line.value, sizeof(line.value), "<not %s>",
			 evsel->unsupported ? "supported" : "counted");
		return line;
	}
	snprintf(line.value, sizeof(line.value), "%.*f", is_clock || evsel->scale < 1 ? 2 : 0,
		 counter->count.value / (is_clock ? NSEC_PER_MSEC : 1));
	line.metric = metric_of(counts, counter);
	return line;
}

static void add_with_thousands(struct strbuf *out, const char *number)
{
	size_t digits = strspn(number, "0123456789");

	for (size_t i = 0; i < digits; i++) {
		if (i && (digits - i) % 3 == 0)
			strbuf__putc(out, ',');
		strbuf__putc(out, number[i]);
	}
	strbuf__puts(out, number + digits);
}

/* How the counts are divided. An event that counts in no part, or not at all, has none. */
static enum breakdown breakdown_of(const struct counts *counts)
{
	vec__for_each(counter, &counts->counters)
		if (counter->part)
			return counter->part->kind;
	return BREAKDOWN_NONE;
}

static void add_part(struct strbuf *text, const struct counted_part *part,
		     const struct counts *counts)
{
	enum breakdown kind = breakdown_of(counts);

	if (!kind)
		return;
	text__pad(text, part ? part->label : "",
		  kind == BREAKDOWN_THREAD ? THREAD_WIDTH : PART_WIDTH);
	strbuf__putc(text, ' ');
	if (breakdown__sums_cpus(kind))
		strbuf__printf(text, "%4.0zu ", part ? part->members.len : 0);
}

static void print_aligned(const struct counts_page *page, const struct counts *counts,
			  const struct line *line)
{
	SCOPED(strbuf) struct strbuf text = { 0 }, value = { 0 }, metric = { 0 };

	if (counts->is_interval)
		strbuf__printf(&text, "%16.9f ", counts->since_start);
	add_part(&text, line->counter->part, counts);
	if (page->thousands)
		add_with_thousands(&value, line->value);
	else
		strbuf__puts(&value, line->value);
	strbuf__printf(&text, "%*s %-4s ", VALUE_WIDTH, strbuf__text(&value), line->unit);
	text__pad(&text, line->name, NAME_WIDTH);
	if (line->metric.unit)
		strbuf__printf(&metric, " # %8.*f%s%s", line->metric.decimals, line->metric.value,
			       line->metric.unit[0] == '%' ? "" : " ", line->metric.unit);
	text__pad(&text, strbuf__text(&metric), METRIC_WIDTH);
	if (line->counter->count.count > 1 && line->counter->time_running.value > 0)
		strbuf__printf(&text, "  ( +-%6.2f%% )", line->error_percent);
	if (line->running_percent < 100)
		strbuf__printf(&text, "  (%.2f%%)", line->running_percent);
	while (*vec__last(&text) == ' ')
		text.len--;
	fprintf(page->out, "%s\n", strbuf__text(&text));
}

static void print_separated(const struct counts_page *page, const struct counts *counts,
			    const struct line *line)
{
	const char *gap = page->separator, *unit = line->metric.unit ?: "";
	const struct counted_part *part = line->counter->part;
	FILE *out = page->out;

	if (counts->is_interval)
		fprintf(out, "%.9f%s", counts->since_start, gap);
	else if (page->intervals && !page->bare_summary)
		fprintf(out, "summary%s", gap);
	if (breakdown_of(counts))
		fprintf(out, "%s%s", part ? part->label : "", gap);
	if (breakdown__sums_cpus(breakdown_of(counts)))
		fprintf(out, "%zu%s", part ? part->members.len : 0, gap);
	fprintf(out, "%s%s%s%s%s%s", line->value, gap, line->unit, gap, line->name, gap);
	if (counts->elapsed.count > 1)
		fprintf(out, "%.2f%%%s", line->error_percent, gap);
	fprintf(out, "%.0f%s%.2f%s", line->counter->time_running.value, gap, line->running_percent,
		gap);
	if (*unit)
		fprintf(out, "%.*f", line->metric.decimals, line->metric.value);
	fprintf(out, "%s%s\n", gap, unit + strspn(unit, "% "));
}

static void write_object(const struct counts_page *page, const struct counts *counts,
			 const struct line *line)
{
	AUTO(json) struct json *json = json__new(page->out);
	const struct counted_part *part = line->counter->part;

	json__begin_object(json, NULL);
	if (counts->is_interval)
		json__double(json, "interval", counts->since_start);
	if (part)
		json__string(json, breakdown__name(part->kind),
			     part->label + (part->kind == BREAKDOWN_CPU ? strlen("CPU") : 0));
	if (part && breakdown__sums_cpus(part->kind))
		json__integer(json, "counters", (int64_t)part->members.len);
	json__string(json, "counter-value", line->value);
	json__string(json, "unit", line->unit);
	json__string(json, "event", line->counter->core ? line->name : line->counter->evsel->name);
	if (counts->elapsed.count > 1)
		json__double(json, "variance", line->error_percent);
	json__integer(json, "event-runtime", llround(line->counter->time_running.value));
	json__double(json, "pcnt-running", line->running_percent);
	if (line->metric.unit) {
		json__double(json, "metric-value", line->metric.value);
		json__string(json, "metric-unit", line->metric.unit);
	}
	json__end_object(json);
}

static void print_json(const struct counts_page *page, const struct counts *counts,
		       const struct line *line)
{
	write_object(page, counts, line);
	fputc('\n', page->out);
}

static void print_interval_heading(const struct counts_page *page, const struct counts *counts)
{
	SCOPED(strbuf) struct strbuf text = { 0 };
	enum breakdown kind = breakdown_of(counts);
	AUTO_FREE char *name = mem__strdup(kind == BREAKDOWN_CPU ? "CPU" : breakdown__name(kind));

	add_part(&text, &(struct counted_part){ .label = name }, counts);
	fprintf(page->out, "%s#%15s %s%*s unit events\n", page->clears ? "\033[H\033[2J" : "",
		"time", strbuf__text(&text), VALUE_WIDTH, "counts");
}

static void print_heading(const struct counts_page *page, const struct counts *counts)
{
	if (counts->is_interval) {
		if (!page->begun || page->clears)
			print_interval_heading(page, counts);
		return;
	}
	fprintf(page->out, "\n Performance counter stats for %s", page->subject);
	if (counts->elapsed.count > 1)
		fprintf(page->out, " (%" PRIu64 " runs)", counts->elapsed.count);
	fputs(":\n\n", page->out);
}

static void print_runs(FILE *out, const struct counts *counts)
{
	fputs("\n          # Table of individual measurements:\n", out);
	vec__for_each(run, &counts->runs)
		fprintf(out, "%*.6f (%+.6f)\n", VALUE_WIDTH, *run, *run - counts->elapsed.value);
	fputs("\n          # Final result:", out);
}

static void print_times(FILE *out, const struct counts *counts)
{
	const struct mean *elapsed = &counts->elapsed;

	if (elapsed->count > 1)
		fprintf(out, "\n%*.6f +- %.6f seconds time elapsed  ( +-%6.2f%% )\n", VALUE_WIDTH,
			elapsed->value, mean__error(elapsed), error_percent(elapsed));
	else
		fprintf(out, "\n%*.9f seconds time elapsed\n", VALUE_WIDTH, elapsed->value);
	if (counts->user.count)
		fprintf(out, "\n%*.9f seconds user\n%*.9f seconds sys\n", VALUE_WIDTH,
			counts->user.value, VALUE_WIDTH, counts->system.value);
	fputc('\n', out);
}

void counts_page__print(struct counts_page *page, const struct counts *counts)
{
	SCOPED(strbuf) struct strbuf scratch = { 0 };
	bool for_people = !page->json && !page->separator;

	if (for_people)
		print_heading(page, counts);
	vec__for_each(counter, &counts->counters) {
		struct line line = line_of(counts, counter, &scratch);

		if (for_people)
			print_aligned(page, counts, &line);
		else if (page->json)
			print_json(page, counts, &line);
		else
			print_separated(page, counts, &line);
	}
	if (for_people && page->lists_runs)
		print_runs(page->out, counts);
	if (for_people && !counts->is_interval)
		print_times(page->out, counts);
	page->begun = true;
	fflush(page->out);
}
