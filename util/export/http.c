#include "util/export/http.h"

#include <build-config.h>
#include <ctype.h>

void http__escape(struct strbuf *out, const char *text)
{
	for (const unsigned char *at = (const unsigned char *)text; *at; at++)
		strbuf__printf(out, *at < 0x80 && isalnum(*at) ? "%c" : "%%%02X", *at);
}

#if HAVE_PUSH

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>

#include "util/base/clock.h"

#define LONGEST_REQUEST_SECONDS 30L

struct http_client {
	__typeof__(curl_easy_init) *easy_init;
	__typeof__(curl_easy_setopt) *easy_setopt;
	__typeof__(curl_easy_perform) *easy_perform;
	__typeof__(curl_easy_getinfo) *easy_getinfo;
	__typeof__(curl_easy_strerror) *easy_strerror;
	__typeof__(curl_easy_cleanup) *easy_cleanup;
	__typeof__(curl_slist_append) *slist_append;
	__typeof__(curl_slist_free_all) *slist_free_all;

	CURL *curl;
	struct curl_slist *headers;
};

static bool load_library(struct http_client *client)
{
	void *handle = dlopen("libcurl.so.4", RTLD_NOW);

#define LOAD(name) (client->name = dlsym(handle, "curl_" #name))
	return handle && LOAD(easy_init) && LOAD(easy_setopt) && LOAD(easy_perform) &&
	       LOAD(easy_getinfo) && LOAD(easy_strerror) && LOAD(easy_cleanup) &&
	       LOAD(slist_append) && LOAD(slist_free_all);
#undef LOAD
}

static size_t discard(UNUSED char *bytes, size_t size, size_t count, UNUSED void *context)
{
	return size * count;
}

static int is_too_late(void *deadline, UNUSED curl_off_t to_receive, UNUSED curl_off_t received,
		       UNUSED curl_off_t to_send, UNUSED curl_off_t sent)
{
	return clock__now() > *(const _Atomic uint64_t *)deadline;
}

#define SET(option, value) client->easy_setopt(client->curl, CURLOPT_##option, value)

struct error *http_client__new(const struct words *headers, const _Atomic uint64_t *deadline,
			       struct http_client **result)
{
	AUTO_FREE struct http_client *client = NEW(struct http_client);
	const char *authorities = getenv("SSL_CERT_FILE");

	if (!load_library(client))
		return error__new("%s; install libcurl", dlerror());
	client->curl = mem__check(client->easy_init());
	vec__for_each(header, headers)
		client->headers = mem__check(client->slist_append(client->headers, *header));
	SET(HTTPHEADER, client->headers);
	SET(USERAGENT, "profiler");
	SET(NOSIGNAL, 1L);
	SET(TIMEOUT, LONGEST_REQUEST_SECONDS);
	SET(WRITEFUNCTION, discard);
	SET(XFERINFOFUNCTION, is_too_late);
	SET(XFERINFODATA, deadline);
	SET(NOPROGRESS, 0L);
	if (authorities && *authorities)
		SET(CAINFO, authorities);
	*result = TAKE(client);
	return NULL;
}

void http_client__free(struct http_client *client)
{
	if (!client)
		return;
	client->easy_cleanup(client->curl);
	client->slist_free_all(client->headers);
	free(client);
}

struct error *http_client__post(struct http_client *client, const char *url,
				const struct strbuf *body, struct http_reply *reply)
{
	curl_off_t seconds = 0;

	SET(URL, url);
	SET(POSTFIELDS, body->items);
	SET(POSTFIELDSIZE_LARGE, (curl_off_t)body->len);

	CURLcode code = client->easy_perform(client->curl);

	if (code == CURLE_ABORTED_BY_CALLBACK)
		code = CURLE_OPERATION_TIMEDOUT;
	if (code)
		return error__new("%s", client->easy_strerror(code));
	client->easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &reply->status);
	client->easy_getinfo(client->curl, CURLINFO_RETRY_AFTER, &seconds);
	reply->retry_after = (uint64_t)MIN(MAX(seconds, 0), INT32_MAX) * NSEC_PER_SEC;
	return NULL;
}

#else

struct error *http_client__new(UNUSED const struct words *headers,
			       UNUSED const _Atomic uint64_t *deadline,
			       UNUSED struct http_client **result)
{
	return error__new("this profiler was built without libcurl's headers");
}

void http_client__free(UNUSED struct http_client *client)
{
}

struct error *http_client__post(UNUSED struct http_client *client, UNUSED const char *url,
				UNUSED const struct strbuf *body, UNUSED struct http_reply *reply)
{
	abort();
}

#endif
