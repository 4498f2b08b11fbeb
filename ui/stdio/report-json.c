#include "ui/stdio/report-json.h"

#include "util/profile/columns.h"
#include "util/profile/gaps.h"

void table__describe_json(const struct table *table, struct json *json)
{
	json__string(json, "name", table->profile->events.items[table->view.event].name);
	json__string(json, "metric", table->metric->name);
	json__string(json, "unit", unit__name(table->metric->unit));
	json__begin_array(json, "keys");
	for (size_t i = 0; i < table->view.order.count; i++)
		json__string(json, NULL, table->view.order.keys[i]->name);
	json__end_array(json);
}

static void write_count(struct json *json, const char *key, uint64_t count)
{
	struct cell cell = cell__amount(count, UNIT_COUNT);

	cell__write_json(&cell, key, json);
}

static void write_rows(const struct table *table, double percent_limit, struct json *json)
{
	AUTO_VEC struct columns columns = { 0 };

	table__add_all_columns(table, &columns);
	json__begin_array(json, "rows");
	vec__for_each(handle, &table->ranking) {
		struct table_line line = table__line(table, &table->rows.items[*handle]);

		if (table__percent(table, &line.ranked) >= percent_limit)
			columns__write_json(&columns, &line, NULL, json);
	}
	json__end_array(json);
}

static void write_gaps(struct profile *profile, const struct view *view, struct json *json)
{
	SCOPED(gaps)
	struct gaps gaps = profile__event_gaps(profile, view->event, view__naming_detail(view));

	json__begin_array(json, "gaps");
	vec__for_each(gap, &gaps) {
		json__begin_object(json, NULL);
		json__double(json, "percent", gap->percent);
		json__string(json, "text", gap->text);
		json__end_object(json);
	}
	json__end_array(json);
}

uint64_t report__print_json(struct profile *profile, const struct view *view,
			    const struct u32_vec *events, double percent_limit)
{
	AUTO(json) struct json *json = json__new(stdout);
	uint64_t passed = 0;

	json__begin_object(json, NULL);
	json__integer(json, "version", REPORT_JSON_VERSION);
	write_count(json, "lost_samples", profile->lost_samples);
	json__begin_array(json, "events");
	vec__for_each(event, events) {
		struct view of_event = view__of_event(*view, profile, *event);
		AUTO(table) struct table *table = table__new(profile, &of_event);

		json__begin_object(json, NULL);
		table__describe_json(table, json);
		write_count(json, "samples", table->whole.samples);
		write_count(json, "total", table__value(table, &table->whole));
		write_rows(table, percent_limit, json);
		write_gaps(profile, &of_event, json);
		json__end_object(json);
		passed += table->passed.samples;
	}
	json__end_array(json);
	json__end_object(json);
	putchar('\n');
	return passed;
}
