#include "builtin/report-layout.h"

enum { WIDEST_COLUMN = 4096 };

struct error *option__fields(void *field, const char *value)
{
	struct words *fields = field;

	words__split(fields, value, ", ");
	return fields->len ? NULL : error__new("no field given");
}

static struct error *parse_widths(void *field, const char *value)
{
	SCOPED(words) struct words widths = { 0 };
	uint64_t number;

	words__split(&widths, value, ", ");
	vec__for_each(width, &widths) {
		TRY(parse__number(*width, WIDEST_COLUMN, &number));
		vec__push((struct u32_vec *)field, number);
	}
	return NULL;
}

#define ARG(...) OPTION_FIELD(struct report_style, __VA_ARGS__)

const struct option_spec layout_options[] = {
	{ 0, "fields", "LIST", "the columns: overhead, overhead_children, sample, period, and keys",
	  ARG(fields, option__fields) },
	{ 'w', "column-widths", "LIST", "the least width of each column", ARG(widths, parse_widths),
	  .rare = true },
	{ 0 },
};

/* Returns the name of the column that perf calls @field, or NULL if that is no figure. */
static const char *take_figure(const char *field, struct view *view, struct report_style *style,
			       bool allows_children)
{
	if (!strcmp(field, "overhead"))
		return "self_percent";
	if (!strcmp(field, "overhead_children")) {
		view->children = allows_children;
		return "children_percent";
	}
	if (!strcmp(field, "sample") || !strcmp(field, "samples")) {
		style->show_samples = true;
		return "samples";
	}
	if (!strcmp(field, "period")) {
		style->show_period = true;
		return "period";
	}
	return NULL;
}

static struct error *take_fields(const struct session *session, struct view *view,
				 struct report_style *style)
{
	bool allows_children = view->children;

	view->children = false;
	vec__for_each(field, &style->fields) {
		const char *figure = take_figure(*field, view, style, allows_children);
		size_t known = view->order.count;

		if (figure)
			vec__push(&style->columns, figure);
		else
			TRY(sort_order__parse(&view->order, *field, &session->fields));
		while (known < view->order.count)
			vec__push(&style->columns, view->order.keys[known++]->name);
	}
	return NULL;
}

struct error *session__complete_layout(struct session *session, struct view *view,
				       struct report_style *style, const char *default_keys)
{
	if (style->fields.len && style->hierarchy)
		return error__new("--fields does not go with --hierarchy");
	if (style->fields.len)
		TRY(error__wrap(take_fields(session, view, style), "--fields"));
	return session__complete_view(session, view, default_keys);
}

void report_style__free_layout(struct report_style *style)
{
	words__deinit(&style->fields);
	vec__free(&style->columns);
	vec__free(&style->widths);
}
