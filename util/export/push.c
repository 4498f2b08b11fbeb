#include "util/export/push.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/utsname.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/export/otlp.h"
#include "util/profile/reading.h"
#include "util/profile/watched.h"

#define OTLP_PATH "/v1development/profiles"
#define HEADERS_VARIABLE "PROFILER_PUSH_HEADERS"
#define KEY_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

enum { LARGEST_HEADER_FILE = 1 << 16 };

/* Symbols are kept from one recording to the next, until this many more dsos have come. */
enum { MOST_NEW_DSOS = 8 };

struct pusher {
	char *url;
	bool is_otlp;
	struct profile_labels labels; /* the service's name is among them */
	struct outbox *outbox;
	struct feedback *feedback;

	struct symbol_config symbol_config;
	struct srcline_config srcline_config;
	struct dsos *dsos;
	struct srcline_chain *srclines;
	uint32_t first_dsos;
};

/* Errors do not repeat the URL, in case there is a secret in it. */
static struct error *set_url(struct pusher *pusher, const char *url)
{
	if (!text__starts_with(url, "http://") && !text__starts_with(url, "https://"))
		return error__new("the URL must start with http:// or https://");

	const char *host = strstr(url, "//") + 2, *path = host + strcspn(host, "/");
	size_t length = strlen(url);

	if (strpbrk(url, "@?#"))
		return error__new("the URL may have no password or query, as others can see it; "
				  "give credentials with --push-headers");
	if (host == path || strpbrk(url, " \t\r\n"))
		return error__new("the URL needs a host, and may have no blanks");
	while (url[length - 1] == '/')
		length--;

	AUTO_FREE char *trimmed = mem__strndup(url, length);

	pusher->is_otlp = text__ends_with(trimmed, OTLP_PATH);
	pusher->url = pusher->is_otlp || text__ends_with(trimmed, "/ingest") ?
			      TAKE(trimmed) :
			      mem__printf("%s/ingest", trimmed);
	return NULL;
}

static const char *find_label(const struct pusher *pusher, const char *key)
{
	vec__for_each(label, &pusher->labels)
		if (!strcmp(label->key, key))
			return label->value;
	return NULL;
}

static struct error *add_label(struct pusher *pusher, const char *text)
{
	size_t length = strspn(text, KEY_LETTERS);
	SCOPED(strbuf) struct strbuf value = { 0 };

	if (!length || isdigit(*text) || text[length] != '=' || !text[length + 1])
		return error__new("the label '%s' is not KEY=VALUE, with a key of letters, digits, "
				  "dots and underscores",
				  text);
	if (!pusher->is_otlp && strpbrk(text, "{},"))
		return error__new("the label '%s' has a comma or a brace, which Pyroscope cannot "
				  "take; give one --label for each",
				  text);

	AUTO_FREE char *key = text__starts_with(text, "service.name=") ?
				      mem__strdup(SERVICE_LABEL) :
				      mem__strndup(text, length);

	if (find_label(pusher, key))
		return error__new("the label '%s' is given twice", key);
	text__escape(&value, text + length + 1);
	vec__push(&pusher->labels, (struct profile_label){ TAKE(key), strbuf__take(&value) });
	return NULL;
}

static void add_default_label(struct pusher *pusher, const char *key, const char *value)
{
	if (find_label(pusher, key))
		return;

	char *plain = mem__strdup(value);

	for (char *at = plain; *at; at++)
		if (!strchr(KEY_LETTERS "-", *at))
			*at = '_';
	vec__push(&pusher->labels, (struct profile_label){ mem__strdup(key), plain });
}

static struct error *read_headers(const char *path, struct words *headers)
{
	SCOPED(strbuf) struct strbuf text = { 0 };

	if (path)
		TRY(file__read(path, LARGEST_HEADER_FILE, &text));
	else
		strbuf__puts(&text, getenv(HEADERS_VARIABLE) ?: "");
	words__split(headers, text__after_bom(strbuf__text(&text)), "\r\n");
	vec__for_each(header, headers)
		if (**header == ':' || (*header)[strspn(*header, KEY_LETTERS "-")] != ':')
			return error__new("each line of %s must be a header, such as "
					  "'Authorization: Bearer TOKEN'",
					  path ?: HEADERS_VARIABLE);
	return NULL;
}

struct error *pusher__new(const struct push_options *options, struct feedback *feedback,
			  struct pusher **result)
{
	AUTO(pusher) struct pusher *pusher = NEW(struct pusher);
	SCOPED(words) struct words headers = { 0 };
	struct utsname host;

	pusher->feedback = feedback;
	pusher->srcline_config.no_dwarf = !options->uses_dwarf;
	TRY(set_url(pusher, options->url));
	vec__for_each(label, &options->labels)
		TRY(add_label(pusher, *label));
	uname(&host);
	add_default_label(pusher, SERVICE_LABEL, options->service ?: host.nodename);
	add_default_label(pusher, pusher->is_otlp ? "host.name" : "hostname", host.nodename);
	TRY(read_headers(options->header_file, &headers));
	words__split(&headers,
		     pusher->is_otlp ?
			     "Content-Type: application/x-protobuf,Content-Encoding: gzip" :
			     "Content-Type: application/octet-stream",
		     ",");
	TRY(outbox__new(&headers, feedback, &pusher->outbox));
	*result = TAKE(pusher);
	return NULL;
}

static void forget_symbols(struct pusher *pusher)
{
	srcline_chain__free(TAKE(pusher->srclines));
	dsos__free(TAKE(pusher->dsos));
	pusher->first_dsos = 0;
}

void pusher__free(struct pusher *pusher)
{
	if (!pusher)
		return;
	outbox__free(pusher->outbox);
	forget_symbols(pusher);
	vec__for_each(label, &pusher->labels) {
		free(label->key);
		free(label->value);
	}
	vec__free(&pusher->labels);
	free(pusher->url);
	free(pusher);
}

/* The name is "SERVICE{KEY=VALUE,...}", and the times are in seconds. */
static char *ingest_url(const struct pusher *pusher, struct wall_span span)
{
	SCOPED(strbuf) struct strbuf name = { 0 }, url = { 0 };
	uint64_t from = span.start / NSEC_PER_SEC;
	const char *separator = "";

	strbuf__printf(&name, "%s{", find_label(pusher, SERVICE_LABEL));
	vec__for_each(label, &pusher->labels) {
		if (!strcmp(label->key, SERVICE_LABEL))
			continue;
		strbuf__printf(&name, "%s%s=%s", separator, label->key, label->value);
		separator = ",";
	}
	strbuf__putc(&name, '}');
	strbuf__printf(&url,
		       "%s?format=pprof&from=%" PRIu64 "&until=%" PRIu64 "&name=", pusher->url,
		       from, (uint64_t)MAX(span.end / NSEC_PER_SEC, from + 1));
	http__escape(&url, strbuf__text(&name));
	return strbuf__take(&url);
}

/* A pprof profile has one type of period, so each event is a request of its own. */
static void add_pprof(struct pusher *pusher, struct export_job job, uint32_t event)
{
	struct strbuf body = { 0 };
	FILE *out = mem__check(open_memstream(&body.items, &body.len));

	job.events = (struct u32_vec){ &event, 1, 1 };
	export__pprof(&job, out);
	fclose(out);
	outbox__add(pusher->outbox, ingest_url(pusher, job.recording.span), &body);
}

static struct error *add_profile(struct pusher *pusher, struct profile *profile,
				 const struct header *header)
{
	struct time_range watched = header__watched_range(header);
	AUTO_VEC struct u32_vec events = { 0 };
	struct strbuf body = { 0 };

	for (uint32_t event = 0; event < profile->events.len; event++)
		if (profile->events.items[event].total.samples &&
		    !profile->events.items[event].metric->on_request)
			vec__push(&events, event);

	SCOPED(filter) struct filter everything = { 0 };
	struct export_job job = {
		.profile = profile,
		.view = { .inlines = true, .filter = &everything },
		.events = events,
		.recording = { .header = header,
			       .span = header__wall_span(header, watched.start, watched.end) },
	};

	TRY(sort_order__parse(&job.view.order, "symbol", NULL));
	if (!pusher->is_otlp) {
		vec__for_each(event, &events)
			add_pprof(pusher, job, *event);
	} else if (events.len) {
		otlp__encode(&job, &pusher->labels, &body);
		outbox__add(pusher->outbox, mem__strdup(pusher->url), &body);
	}
	return NULL;
}

static struct error *add_recording(struct pusher *pusher, const char *path)
{
	AUTO(reader) struct reader *reader = NULL;

	TRY(reader__open(path, NULL, &reader));
	if (!pusher->dsos)
		pusher->dsos = dsos__new(&pusher->symbol_config, NULL);
	if (!pusher->srclines)
		TRY(srcline_chain__new(&pusher->srcline_config, NULL, &pusher->srclines));

	SCOPED(selection) struct selection selection = { 0 };
	AUTO(profile)
	struct profile *profile = profile__new(pusher->dsos, pusher->srclines,
					       PROFILE_STACKS | PROFILE_INLINES | PROFILE_LINES |
						       PROFILE_ATTRIBUTES,
					       NULL);

	TRY(profile__read(profile, reader, &selection));
	return add_profile(pusher, profile, reader__header(reader));
}

void pusher__add(struct pusher *pusher, const char *path)
{
	feedback__warn_of(pusher->feedback, error__wrap(add_recording(pusher, path), "--push"));

	uint32_t count = pusher->dsos ? dsos__count(pusher->dsos) : 0;

	pusher->first_dsos = pusher->first_dsos ?: count;
	if (count > pusher->first_dsos + MOST_NEW_DSOS)
		forget_symbols(pusher);
}

struct outbox_totals pusher__finish(struct pusher *pusher)
{
	return outbox__finish(pusher->outbox);
}
