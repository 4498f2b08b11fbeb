/* POST through libcurl, which is opened only when a client is made. One thread at a time. */
#pragma once

#include <stdatomic.h>

#include "util/base/parse.h"
#include "util/base/strbuf.h"

struct http_client;

/*
 * Each request carries @headers, as "Name: value". Certificates are verified, by $SSL_CERT_FILE if
 * that is set, and redirects are not followed. A request ends early once clock__now() has passed
 * *@deadline, which another thread may change.
 */
struct error *http_client__new(const struct words *headers, const _Atomic uint64_t *deadline,
			       struct http_client **result);
void http_client__free(struct http_client *client);

struct http_reply {
	long status;
	uint64_t retry_after; /* in nanoseconds; 0 if the server does not say */
};

/* Fails only if there is no reply. The error holds nothing of @url or the headers. */
struct error *http_client__post(struct http_client *client, const char *url,
				const struct strbuf *body, struct http_reply *reply);

/* Appends @text as a value in a URL's query. */
void http__escape(struct strbuf *out, const char *text);
