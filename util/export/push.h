/* Sends each finished recording, as a profile with names, to Pyroscope or to an OTLP receiver. */
#pragma once

#include "util/export/outbox.h"

struct push_options {
	const char *url;
	struct string_vec labels; /* KEY=VALUE */
	const char *header_file; /* or NULL */
	bool uses_dwarf; /* for lines and inlines, at the cost of holding it in memory */
	const char *service; /* unless a label names it */
};

struct pusher;

struct error *pusher__new(const struct push_options *options, struct feedback *feedback,
			  struct pusher **result);
void pusher__free(struct pusher *pusher);
DEFINE_AUTO(pusher);

/* Reads the recording now, and never waits for the server. A failure is a warning. */
void pusher__add(struct pusher *pusher, const char *path);

struct outbox_totals pusher__finish(struct pusher *pusher);
