#include "util/profile/sort.h"

#include "util/base/parse.h"
#include "util/base/text.h"

static const struct task *task_of(const struct sort_subject *subject)
{
	return &subject->profile->tasks.items[subject->tally.task];
}

static const struct site *site_of(const struct sort_subject *subject)
{
	return profile__site(subject->profile, subject->site);
}

static const struct function *function_of(const struct sort_subject *subject)
{
	return profile__function(subject->profile, site_of(subject)->function);
}

static uint64_t identify_comm(const struct sort_subject *subject)
{
	return (uintptr_t)task_of(subject)->comm;
}

static void format_comm(const struct sort_subject *subject, struct strbuf *out)
{
	strbuf__puts(out, task_of(subject)->comm);
}

static uint64_t identify_thread(const struct sort_subject *subject)
{
	return task_of(subject)->tid;
}

static void format_thread(const struct sort_subject *subject, struct strbuf *out)
{
	strbuf__printf(out, "%7d:%s", (int)task_of(subject)->tid, task_of(subject)->comm);
}

static uint64_t identify_process(const struct sort_subject *subject)
{
	return task_of(subject)->pid;
}

static void format_process(const struct sort_subject *subject, struct strbuf *out)
{
	const struct profile *profile = subject->profile;
	const uint64_t *leader = u64_map__find(&profile->leaders, task_of(subject)->pid);
	const struct task *named = leader ? &profile->tasks.items[*leader] : task_of(subject);

	strbuf__printf(out, "%7d:%s", (int)named->pid, named->comm);
}

static uint64_t identify_cpu(const struct sort_subject *subject)
{
	return subject->tally.cpu;
}

static void format_cpu(const struct sort_subject *subject, struct strbuf *out)
{
	strbuf__printf(out, "%03d", (int)subject->tally.cpu);
}

/* By name, so that the JIT code or the rebuilt versions of one program stay together. */
static uint64_t identify_dso(const struct sort_subject *subject)
{
	return (uintptr_t)function_of(subject)->dso_name;
}

static void format_dso(const struct sort_subject *subject, struct strbuf *out)
{
	strbuf__puts(out, function_of(subject)->dso_name);
}

static uint64_t identify_symbol(const struct sort_subject *subject)
{
	return site_of(subject)->function;
}

static void format_symbol(const struct sort_subject *subject, struct strbuf *out)
{
	const struct function *function = function_of(subject);
	const char level[] = { '[', function->level, ']', ' ' };

	strbuf__add(out, level, sizeof(level));
	strbuf__puts(out, function->name);
	strbuf__puts(out, function__suffix(function));
}

/* Code with no lines falls back on its function. The top bit keeps the two kinds apart. */
static uint64_t identify_srcline(const struct sort_subject *subject)
{
	const struct site *site = site_of(subject);

	if (!site->file)
		return site->function;
	return hash__pair((uintptr_t)site->file, site->line) | UINT64_C(1) << 63;
}

static void format_srcline(const struct sort_subject *subject, struct strbuf *out)
{
	const struct site *site = site_of(subject);
	const struct function *function = function_of(subject);

	if (site->file)
		strbuf__printf(out, "%s:%u", text__basename(site->file), site->line);
	else
		strbuf__printf(out, "%s[%s]", function->dso_name, function->name);
}

static uint64_t identify_srcfile(const struct sort_subject *subject)
{
	return (uintptr_t)site_of(subject)->file;
}

static void format_srcfile(const struct sort_subject *subject, struct strbuf *out)
{
	strbuf__puts(out, text__basename(site_of(subject)->file ?: "[unknown]"));
}

static const char *parent_name(const struct sort_subject *subject)
{
	if (subject->parent == NO_HANDLE)
		return "[other]";
	return profile__function(subject->profile, subject->parent)->name;
}

static uint64_t identify_parent(const struct sort_subject *subject)
{
	return (uintptr_t)parent_name(subject);
}

static void format_parent(const struct sort_subject *subject, struct strbuf *out)
{
	strbuf__puts(out, parent_name(subject));
}

static uint64_t identify_trace(const struct sort_subject *subject)
{
	return subject->tally.trace;
}

static void format_trace(const struct sort_subject *subject, struct strbuf *out)
{
	if (subject->tally.trace == NO_HANDLE)
		strbuf__puts(out, "N/A");
	else
		strbuf__puts(out, intern_table__string(&subject->profile->strings,
						       subject->tally.trace));
}

/* As in perf, "pid" is the thread, and "tgid" the process. */
static const struct sort_key keys[] = {
	{ "comm", "Command", 0, false, identify_comm, format_comm },
	{ "pid", "    Pid:Command", 0, false, identify_thread, format_thread },
	{ "tid", "    Tid:Command", 0, false, identify_thread, format_thread },
	{ "tgid", "   Tgid:Command", 0, false, identify_process, format_process },
	{ "cpu", "CPU", PROFILE_CPUS, false, identify_cpu, format_cpu },
	{ "dso", "Shared Object", 0, true, identify_dso, format_dso },
	{ "symbol", "Symbol", 0, true, identify_symbol, format_symbol },
	{ "srcline", "Source:Line", PROFILE_LINES, true, identify_srcline, format_srcline },
	{ "srcfile", "Source File", PROFILE_LINES, true, identify_srcfile, format_srcfile },
	{ "parent", "Parent symbol", PROFILE_STACKS, false, identify_parent, format_parent },
	{ "trace", "Trace output", PROFILE_TRACES, false, identify_trace, format_trace },
};

_Static_assert(ARRAY_SIZE(keys) <= SORT_KEYS_MAX, "an order can hold every key");

const struct sort_key *sort_keys(size_t *count)
{
	*count = ARRAY_SIZE(keys);
	return keys;
}

static struct error *find_key(const char *name, const struct sort_key **found)
{
	SCOPED(strbuf) struct strbuf choices = { 0 };
	struct suggestion suggestion = { .typed = name };

	strbuf__puts(&choices, "the keys are");
	array__for_each(key, keys) {
		if (!strncasecmp(key->name, name, strlen(name))) {
			*found = key;
			return NULL;
		}
		suggestion__consider(&suggestion, key->name);
		strbuf__printf(&choices, "%s %s", key == keys ? "" : ",", key->name);
	}
	return suggestion__error(&suggestion, "sort key", strbuf__text(&choices));
}

struct error *sort_order__parse(struct sort_order *order, const char *text)
{
	SCOPED(words) struct words names = { 0 };

	words__split(&names, text, ", ");
	if (!names.len)
		return error__new("no sort key given");
	vec__for_each(name, &names) {
		const struct sort_key *key = NULL;
		size_t at = 0;

		/* Rows are always ordered by overhead, and perf's users often say so. */
		if (!strcmp(*name, "overhead"))
			continue;
		TRY(find_key(*name, &key));
		while (at < order->count && order->keys[at] != key)
			at++;
		if (at == order->count)
			order->keys[order->count++] = key;
	}
	return NULL;
}

size_t sort_order__position(const struct sort_order *order, const char *name)
{
	size_t at = 0;

	while (at < order->count && strcmp(order->keys[at]->name, name))
		at++;
	return at;
}

int sort_order__detail(const struct sort_order *order)
{
	int detail = 0;

	for (size_t i = 0; i < order->count; i++)
		detail |= order->keys[i]->detail;
	return detail;
}
