/* `report --spans`: how long the recorded spans took. */
#pragma once

#include "builtin/session.h"

struct spans_request {
	bool wanted;
	unsigned int most_listed;
};

/* For a struct spans_request. */
option_parser option__spans;

/* @session is open. @separator may be NULL. */
struct error *session__report_spans(struct session *session, const struct spans_request *request,
				    bool json, const char *separator);
