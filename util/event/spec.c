#include "util/event/spec.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>

#include "util/base/text.h"
#include "util/event/name.h"
#include "util/event/pmu.h"
#include "util/event/tracepoint.h"
#include "util/event/vendor.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define BLANKS " \t\r\n"
#define SEE_LIST "see 'profiler list'"

enum { MOST_PRECISE = 3 };

/* The pieces of "head:tail/terms/modifiers". Those that are absent are NULL. */
struct event_text {
	const char *whole;
	char *head, *tail, *terms, *modifiers;
};

static struct error *apply_modifiers(struct evsel *evsel, const char *modifiers)
{
	struct perf_event_attr *attr = &evsel->attr;
	size_t known = strspn(modifiers, "ukhpPGHIDe"), precision = attr->precise_ip;

	if (modifiers[known])
		return error__new(
			"the modifier '%c' is not supported; we have u, k, h, p, P, G, H, "
			"I, D and e",
			modifiers[known]);
	if (strpbrk(modifiers, "ukh")) {
		if (!evsel->levels_given)
			attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = true;
		evsel->levels_given = true;
		attr->exclude_user &= !strchr(modifiers, 'u');
		attr->exclude_kernel &= !strchr(modifiers, 'k');
		attr->exclude_hv &= !strchr(modifiers, 'h');
	}
	if (strpbrk(modifiers, "GH")) {
		attr->exclude_guest = !strchr(modifiers, 'G');
		attr->exclude_host = !strchr(modifiers, 'H');
	}
	attr->exclude_idle |= !!strchr(modifiers, 'I');
	attr->pinned |= !!strchr(modifiers, 'D');
	attr->exclusive |= !!strchr(modifiers, 'e');
	evsel->most_precise |= !!strchr(modifiers, 'P');

	for (const char *letter = modifiers; *letter; letter++)
		precision += *letter == 'p';
	if (precision > MOST_PRECISE)
		return error__new("'ppp' is the highest precision");
	attr->precise_ip = evsel->most_precise ? MOST_PRECISE : precision;
	return NULL;
}

/* @pmu is NULL for an event that has only the terms that all have. */
static struct error *apply_term(const struct evlist *evlist, const char *pmu, struct evsel *evsel,
				char *text)
{
	const char *term = strsep(&text, "=");
	uint64_t value = 1;

	if (!strcmp(term, "name") && text && *text) {
		free(evsel->name);
		evsel->name = mem__strdup(text);
		evsel->name_given = true;
		return NULL;
	}
	if (!strcmp(term, "period") || !strcmp(term, "freq")) {
		TRY(parse__number(text ?: "", INT64_MAX, &value));
		evsel->attr.freq = !strcmp(term, "freq");
		evsel->attr.sample_period = value;
		evsel->rate_given = true;
		return value ? NULL : error__new("%s must be at least 1", term);
	}
	if (!strcmp(term, "call-graph")) {
		evsel->no_stacks = true;
		return text && !strcmp(text, "no") ?
			       NULL :
			       error__new(
				       "all stacks are taken one way: give that to --call-graph, and call-graph=no to the events that need none");
	}
	if (!pmu)
		return error__new(
			"the term '%s' is not supported here; we have period, freq and name", term);
	if (text)
		TRY(parse__number(text, UINT64_MAX, &value));
	return pmu__apply_term(evlist->pmu_directory, pmu, term, value, evsel);
}

static struct error *refine(const struct evlist *evlist, const char *pmu, struct evsel *evsel,
			    const struct event_text *text)
{
	SCOPED(words) struct words terms = { 0 };
	uint32_t type = evsel->attr.type;

	/* As in perf, the cores' counters leave out guests unless :G asks for them. */
	evsel->attr.exclude_guest = type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE ||
				    type == PERF_TYPE_RAW;
	words__split(&terms, text->terms ?: "", ",");
	vec__for_each(term, &terms)
		TRY(apply_term(evlist, pmu, evsel, *term));
	return apply_modifiers(evsel, text->modifiers ?: "");
}

static struct error *add_plain(struct evlist *evlist, const struct event_text *text, uint32_t type,
			       uint64_t config)
{
	return refine(evlist, NULL, evlist__add(evlist, mem__strdup(text->whole), type, config),
		      text);
}

/* @event is one that @pmu names, or NULL if the terms say it all. */
static struct error *add_from_pmu(struct evlist *evlist, const struct event_text *text,
				  const char *pmu, const char *event)
{
	struct evsel *evsel = evlist__add(evlist, mem__strdup(text->whole), 0, 0);

	TRY(pmu__configure(evlist->pmu_directory, pmu, evsel));
	if (event)
		TRY(pmu__apply_term(evlist->pmu_directory, pmu, event, 1, evsel));
	return refine(evlist, pmu, evsel, text);
}

/* Adds the event from each PMU that has one of this name. */
static struct error *add_named_by_pmus(struct evlist *evlist, const struct event_text *text)
{
	SCOPED(words) struct words pmus = { 0 };

	pmu__list(evlist->pmu_directory, &pmus);
	vec__for_each(pmu, &pmus) {
		SCOPED(words) struct words events = { 0 };

		pmu__list_events(evlist->pmu_directory, *pmu, &events);
		if (words__contain(&events, text->head))
			TRY(add_from_pmu(evlist, text, *pmu, text->head));
	}
	return NULL;
}

static struct error *unknown_tracepoint(const struct evlist *evlist, const struct event_text *text)
{
	SCOPED(tracepoints) struct tracepoints siblings = { 0 };
	struct suggestion suggestion = { .typed = text->tail };

	TRY(tracepoints__find(&siblings, evlist->tracing_directory, text->head, "*"));
	vec__for_each(sibling, &siblings)
		suggestion__consider(&suggestion, sibling->name);
	if (!suggestion.best)
		return error__new("no such event or tracepoint; " SEE_LIST);
	return suggestion__error(&suggestion, "tracepoint", SEE_LIST);
}

static struct error *add_tracepoints(struct evlist *evlist, const struct event_text *text)
{
	SCOPED(tracepoints) struct tracepoints found = { 0 };

	TRY(tracepoints__find(&found, evlist->tracing_directory, text->head, text->tail));
	/* A marker gets its probe once the target is known; see util/probe/target-probes.h. */
	if (!found.len && text__starts_with(text->head, "sdt_") && !text->terms)
		return refine(evlist, NULL,
			      evlist__add(evlist, mem__printf("%s:%s", text->head, text->tail),
					  PERF_TYPE_TRACEPOINT, 0),
			      text);
	if (!found.len)
		return unknown_tracepoint(evlist, text);
	vec__for_each(tracepoint, &found) {
		char *name = mem__printf("%s:%s", tracepoint->system, tracepoint->name);
		struct evsel *evsel = evlist__add(evlist, name, PERF_TYPE_TRACEPOINT,
						  tracepoint->id);

		evsel->tracepoint = mem__printf("%s/%s", tracepoint->system, tracepoint->name);
		TRY(refine(evlist, NULL, evsel, text));
	}
	return NULL;
}

static struct error *unknown_event(const char *name)
{
	struct suggestion suggestion = { .typed = name };

	for (const struct generic_event *event = generic_events; event->name; event++)
		suggestion__consider(&suggestion, event->name);
	return suggestion__error(&suggestion, "event", SEE_LIST);
}

static bool is_raw_code(const char *name)
{
	size_t digits = name[0] == 'r' ? strspn(name + 1, HEX_DIGITS) : 0;

	return digits && digits <= 2 * sizeof(uint64_t) && !name[1 + digits];
}

/* A probe may be named in those letters, as "peek" is. */
static bool are_modifiers(const struct evlist *evlist, const struct event_text *text)
{
	SCOPED(tracepoints) struct tracepoints found = { 0 };

	if (text->tail[strspn(text->tail, "ukhpPGHIDeSWb")] ||
	    text__starts_with(text->head, "sdt_"))
		return false;
	if (!generic_event__find(text->head) && !is_raw_code(text->head))
		error__free(tracepoints__find(&found, evlist->tracing_directory, text->head,
					      text->tail));
	return !found.len;
}

/* Cuts @copy, a copy of @whole, into pieces. */
static struct error *event_text__split(struct event_text *text, const struct evlist *evlist,
				       const char *whole, char *copy)
{
	char *name = strsep(&copy, "/");

	*text = (struct event_text){ .whole = whole, .terms = strsep(&copy, "/") };
	if (text->terms && !copy)
		return error__new("the terms lack their closing '/'");
	text->head = strsep(&name, ":");
	text->tail = strsep(&name, ":");
	if (text->tail && !name && are_modifiers(evlist, text))
		name = TAKE(text->tail);
	if (name && copy)
		return error__new("modifiers go after the terms");
	text->modifiers = copy ? copy + (*copy == ':') : name;
	return NULL;
}

/* @rest is "ADDRESS[/LENGTH][:ACCESS][:MODIFIERS]". */
static struct error *add_breakpoint(struct evlist *evlist, const char *whole, char *rest)
{
	char *length = strsep(&rest, ":");
	const char *address = strsep(&length, "/");
	const char *access = rest && *rest && strchr("rwx", *rest) ? strsep(&rest, ":") : "rw";
	struct evsel *evsel = evlist__add(evlist, mem__strdup(whole), PERF_TYPE_BREAKPOINT, 0);
	uint64_t at, size = strchr(access, 'x') ? sizeof(long) : HW_BREAKPOINT_LEN_4;

	if (access[strspn(access, "rwx")])
		return error__new("a breakpoint's access is r, w, rw or x, and not '%s'", access);
	TRY(parse__number(address, UINT64_MAX, &at));
	if (length)
		TRY(parse__number(length, HW_BREAKPOINT_LEN_8, &size));
	evsel->attr.bp_addr = at;
	evsel->attr.bp_len = size;
	evsel->attr.bp_type = (strchr(access, 'r') ? HW_BREAKPOINT_R : 0) |
			      (strchr(access, 'w') ? HW_BREAKPOINT_W : 0) |
			      (strchr(access, 'x') ? HW_BREAKPOINT_X : 0);
	return apply_modifiers(evsel, rest ?: "");
}

struct error *evlist__add_vendor_event(struct evlist *evlist, const char *name)
{
	struct perf_event_attr attr = { 0 };

	TRY(vendor_event__encode(name, &attr));

	struct evsel *evsel = evlist__add(evlist, mem__strdup(name), attr.type, attr.config);

	evsel->attr.config1 = attr.config1;
	evsel->attr.config2 = attr.config2;
	evsel->attr.exclude_guest = true;
	return apply_modifiers(evsel, attr.exclude_kernel ? "u" : attr.exclude_user ? "k" : "");
}

/* perf's tables spell these as "inst_retired.any_p", which libpfm4 takes too. */
static struct error *add_by_vendor(struct evlist *evlist, const struct event_text *text)
{
	AUTO(error) struct error *error = evlist__add_vendor_event(evlist, text->head);

	if (!error) {
		struct evsel *evsel = vec__last(&evlist->events);

		free(evsel->name);
		evsel->name = mem__strdup(text->whole);
		return apply_modifiers(evsel, text->modifiers ?: "");
	}
	if (error__code(error) != ENOENT)
		return TAKE(error);
	return strpbrk(text->head, "._") ? error__advise(unknown_event(text->head), "%.*s",
							 (int)strcspn(error__message(error), ":"),
							 error__message(error)) :
					   unknown_event(text->head);
}

static enum own_time own_time_named(const char *name)
{
	static const char *const names[] = { [OWN_TIME_ELAPSED] = "duration_time",
					     [OWN_TIME_USER] = "user_time",
					     [OWN_TIME_SYSTEM] = "system_time" };

	for (size_t time = OWN_TIME_ELAPSED; time < ARRAY_SIZE(names); time++)
		if (!strcmp(names[time], name))
			return time;
	return OWN_TIME_NONE;
}

/* To the kernel it is an event that counts nothing, so it may stand in any group. */
static struct error *add_own_time(struct evlist *evlist, const char *name)
{
	if (!evlist->allows_own_times)
		return error__new("%s cannot be sampled; it is for 'profiler stat'", name);

	struct evsel *evsel = evlist__add(evlist, mem__strdup(name), PERF_TYPE_SOFTWARE,
					  PERF_COUNT_SW_DUMMY);

	evsel->own_time = own_time_named(name);
	evsel->unit = mem__strdup("ns");
	evsel->name_given = true;
	return apply_modifiers(evsel, "u");
}

static struct error *add_event(struct evlist *evlist, const char *whole)
{
	AUTO_FREE char *copy = mem__strdup(whole);
	size_t before = evlist->events.len;
	struct event_text text;

	if (text__starts_with(whole, "mem:"))
		return add_breakpoint(evlist, whole, copy + strlen("mem:"));
	if (own_time_named(whole))
		return add_own_time(evlist, whole);
	TRY(event_text__split(&text, evlist, whole, copy));

	const struct generic_event *generic = generic_event__find(text.head);

	if (generic && text.tail && text.modifiers)
		return error__new("modifiers go together after one colon, as in :uk");
	if (generic && text.tail)
		text.modifiers = text.tail;
	if (generic)
		return add_plain(evlist, &text, generic->type, generic->config);
	if (text.tail)
		return add_tracepoints(evlist, &text);
	if (is_raw_code(text.head))
		return add_plain(evlist, &text, PERF_TYPE_RAW, strtoull(text.head + 1, NULL, 16));
	TRY(add_named_by_pmus(evlist, &text));
	if (evlist->events.len > before)
		return NULL;
	return text.terms ? add_from_pmu(evlist, &text, text.head, NULL) :
			    add_by_vendor(evlist, &text);
}

/* Adds the event at @cursor, which ends at a comma or a brace outside its terms. */
static struct error *parse_event(struct evlist *evlist, const char **cursor)
{
	const char *start = *cursor + strspn(*cursor, BLANKS), *end = start;

	for (bool in_terms = false; *end && (in_terms || !strchr(",{}" BLANKS, *end)); end++)
		in_terms ^= *end == '/' && !text__starts_with(start, "mem:");
	*cursor = end + strspn(end, BLANKS);
	if (end == start)
		return error__new("an event's name is missing");

	AUTO_FREE char *text = mem__strndup(start, end - start);
	struct error *error = add_event(evlist, text);

	return strpbrk(text, ":/") ? error__wrap(error, "%s", text) : error;
}

/* @cursor is at the opening brace. */
static struct error *parse_group(struct evlist *evlist, const char **cursor)
{
	size_t leader = evlist->events.len;

	do {
		++*cursor;
		TRY(parse_event(evlist, cursor));
	} while (**cursor == ',');
	if (**cursor != '}')
		return error__new("a group lacks its closing '}'");
	++*cursor;

	size_t length = **cursor == ':' ? strcspn(++*cursor, "," BLANKS) : 0;
	AUTO_FREE char *modifiers = mem__strndup(*cursor, length);

	*cursor += length;
	*cursor += strspn(*cursor, BLANKS);
	for (size_t i = leader; i < evlist->events.len; i++) {
		struct evsel *member = &evlist->events.items[i];

		member->leader = leader;
		TRY(apply_modifiers(member, modifiers));
		/* The kernel takes these from the leader, and refuses them on others. */
		if (i != leader)
			member->attr.pinned = member->attr.exclusive = false;
	}
	return NULL;
}

struct error *evlist__parse(struct evlist *evlist, const char *spec)
{
	evlist->latest = evlist->events.len;
	for (const char *cursor = spec;; cursor++) {
		cursor += strspn(cursor, BLANKS);
		TRY(*cursor == '{' ? parse_group(evlist, &cursor) : parse_event(evlist, &cursor));
		if (!*cursor)
			return NULL;
		if (*cursor != ',')
			return error__new("expected a comma before '%s'", cursor);
	}
}
