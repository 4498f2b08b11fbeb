/* The options that choose and shape the columns of a report in text. */
#pragma once

#include "builtin/session.h"
#include "ui/stdio/report.h"

/* A group for a struct report_style. */
extern const struct option_spec layout_options[];
option_parser option__fields;

/*
 * Completes @view as session__complete_view() does. If @style has fields, their keys come first,
 * and there are no default ones.
 */
struct error *session__complete_layout(struct session *session, struct view *view,
				       struct report_style *style, const char *default_keys);

void report_style__free_layout(struct report_style *style);
