/*
 * Requests that wait for a server, and the thread that sends them in order. Adding one never waits:
 * past a limit, the oldest are dropped. A failure that may pass is tried again, ever less often.
 */
#pragma once

#include "util/base/feedback.h"
#include "util/export/http.h"

struct outbox;

struct outbox_totals {
	uint64_t sent, dropped;
};

/* @feedback hears when sending starts to fail, or fails in a new way. */
struct error *outbox__new(const struct words *headers, struct feedback *feedback,
			  struct outbox **result);
void outbox__free(struct outbox *outbox);
DEFINE_AUTO(outbox);

/* Takes @url, and the contents of @body. */
void outbox__add(struct outbox *outbox, char *url, struct strbuf *body);

/* Gives what is left a few seconds, and drops the rest. */
struct outbox_totals outbox__finish(struct outbox *outbox);
