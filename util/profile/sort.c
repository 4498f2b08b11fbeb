#include "util/profile/sort.h"

#include "util/base/parse.h"
#include "util/base/text.h"
#include "util/profile/trace-fields.h"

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

static struct cell value_of_thread(const struct sort_subject *subject)
{
	return cell__integer((int)task_of(subject)->tid);
}

static uint64_t identify_process(const struct sort_subject *subject)
{
	return task_of(subject)->pid;
}

static void format_process(const struct sort_subject *subject, struct strbuf *out)
{
	strbuf__printf(out, "%7d:%s", (int)task_of(subject)->pid,
		       profile__process_name(subject->profile, task_of(subject)));
}

static struct cell value_of_process(const struct sort_subject *subject)
{
	return cell__integer((int)task_of(subject)->pid);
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

static struct cell value_of_symbol(const struct sort_subject *subject)
{
	return cell__text(function_of(subject)->name);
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
		strbuf__printf(out, "%s:%u", profile__shown_path(subject->profile, site->file),
			       site->line);
	else
		strbuf__printf(out, "%s[%s]", function->dso_name, function->name);
}

static uint64_t identify_srcfile(const struct sort_subject *subject)
{
	return (uintptr_t)site_of(subject)->file;
}

static void format_srcfile(const struct sort_subject *subject, struct strbuf *out)
{
	const char *file = site_of(subject)->file;

	strbuf__puts(out, file ? profile__shown_path(subject->profile, file) : "[unknown]");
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

/* As in perf, "pid" is the thread, and "tgid" the process. Attributes bring more keys. */
static const struct sort_key keys[] = {
	{ "comm", "Command", KEY_COMMAND, 0, identify_comm, format_comm, NULL },
	{ "pid", "    Pid:Command", KEY_THREAD, 0, identify_thread, format_thread,
	  value_of_thread },
	{ "tid", "    Tid:Command", KEY_THREAD, 0, identify_thread, format_thread,
	  value_of_thread },
	{ "tgid", "   Tgid:Command", KEY_PROCESS, 0, identify_process, format_process,
	  value_of_process },
	{ "dso", "Shared Object", KEY_DSO, 0, identify_dso, format_dso, NULL },
	{ "symbol", "Symbol", KEY_FUNCTION, 0, identify_symbol, format_symbol, value_of_symbol },
	{ "srcline", "Source:Line", KEY_LINE, PROFILE_LINES, identify_srcline, format_srcline,
	  NULL },
	{ "srcfile", "Source File", KEY_FILE, PROFILE_LINES, identify_srcfile, format_srcfile,
	  NULL },
	{ "parent", "Parent symbol", KEY_PARENT, PROFILE_STACKS, identify_parent, format_parent,
	  NULL },
};

static const struct attribute_value *value_under(const struct sort_key *key,
						 const struct sort_subject *subject)
{
	return profile__value(subject->profile, &subject->tally, sort_key__attribute(key));
}

/*
 * For an attribute that holds a frame: turns @key into the one that names it, and @subject into
 * that frame's site, in @room. Naming it may add to the profile's names, but changes nothing that
 * they hold.
 */
static void turn_to_held_frame(const struct sort_key **key, const struct sort_subject **subject,
			       struct sort_subject *room)
{
	const struct attribute *attribute = sort_key__attribute(*key);
	const struct attribute_value *value = attribute->shown_as ? value_under(*key, *subject) :
								    NULL;

	if (!value)
		return;
	for (*key = keys; strcmp((*key)->name, attribute->shown_as);)
		++*key;
	*room = **subject;
	room->site = profile__naming((struct profile *)room->profile, (*key)->detail)
			     ->frames.items[value->number]
			     .sites[0];
	*subject = room;
}

uint64_t sort_key__identify(const struct sort_key *key, const struct sort_subject *subject)
{
	struct sort_subject held;

	if (key->kind == KEY_ATTRIBUTE)
		turn_to_held_frame(&key, &subject, &held);
	if (key->identify)
		return key->identify(subject);

	const struct attribute_value *value = value_under(key, subject);

	/* Equal texts are one pointer. */
	return value ? hash__pair((uintptr_t)value->text + 1, value->number) : 0;
}

void sort_key__format(const struct sort_key *key, const struct sort_subject *subject,
		      struct strbuf *out)
{
	struct sort_subject held;

	if (key->kind == KEY_ATTRIBUTE)
		turn_to_held_frame(&key, &subject, &held);
	if (key->format)
		key->format(subject, out);
	else
		attribute_value__format(value_under(key, subject), out);
}

struct cell sort_key__cell(const struct sort_key *key, const struct sort_subject *subject,
			   struct strbuf *scratch)
{
	struct sort_subject held;

	if (key->kind == KEY_ATTRIBUTE)
		turn_to_held_frame(&key, &subject, &held);

	const struct attribute_value *value = key->format ? NULL : value_under(key, subject);

	if (value && value->text && !key->value)
		return (struct cell){ CELL_TEXT, .text = value->text, .shown = value->text };
	strbuf__clear(scratch);
	if (key->format)
		key->format(subject, scratch);
	else
		attribute_value__format(value, scratch);

	const char *shown = strbuf__text(scratch);

	if (key->value) {
		struct cell cell = key->value(subject);

		return (struct cell){ cell.kind, .amount = cell.amount, .unit = cell.unit,
				      .shown = shown };
	}
	if (key->format)
		return (struct cell){ CELL_TEXT, .text = shown, .shown = shown };
	if (value)
		return (struct cell){ CELL_INTEGER, .integer = value->number, .shown = shown };
	return (struct cell){ CELL_NONE, .shown = shown };
}

struct sort_keys sort_keys__all(void)
{
	struct sort_keys all = { 0 };
	size_t count;
	const struct attribute *attributes = attribute__all(&count);

	array__for_each(key, keys)
		vec__push(&all, key);
	for (size_t i = 0; i < count; i++)
		vec__push(&all, &attributes[i].key);
	return all;
}

void sort_keys__describe(struct strbuf *out)
{
	AUTO_VEC struct sort_keys all = sort_keys__all();

	vec__for_each(key, &all)
		strbuf__printf(out, "%s, ", (*key)->name);
	strbuf__puts(out, "or a tracepoint's EVENT.FIELD");
}

/* Adds the first of @all whose name agrees with @typed in so many characters, if there is one. */
static bool add_key(const struct sort_keys *all, const char *typed, size_t length,
		    struct sort_keys *found)
{
	vec__for_each(key, all) {
		if (!strncasecmp((*key)->name, typed, length)) {
			vec__push(found, *key);
			return true;
		}
	}
	return false;
}

/* A whole name, be it a field's, comes before a longer one that starts with it. */
struct error *sort_keys__find(const char *typed, const struct trace_fields *fields,
			      struct sort_keys *found)
{
	AUTO_VEC struct sort_keys all = sort_keys__all();
	AUTO_VEC struct attribute_list named = { 0 };
	SCOPED(strbuf) struct strbuf choices = { 0 };
	struct suggestion suggestion = { .typed = typed };

	if (add_key(&all, typed, SIZE_MAX, found))
		return NULL;
	if (fields)
		TRY(trace_fields__find(fields, typed, &named));
	vec__for_each(attribute, &named)
		vec__push(found, &(*attribute)->key);
	if (named.len || add_key(&all, typed, strlen(typed), found))
		return NULL;
	vec__for_each(key, &all)
		suggestion__consider(&suggestion, (*key)->name);
	strbuf__puts(&choices, "the keys are ");
	sort_keys__describe(&choices);
	return suggestion__error(&suggestion, "sort key", strbuf__text(&choices));
}

struct error *sort_order__parse(struct sort_order *order, const char *text,
				const struct trace_fields *fields)
{
	SCOPED(words) struct words names = { 0 };
	AUTO_VEC struct sort_keys found = { 0 };

	words__split(&names, text, ", ");
	if (!names.len)
		return error__new("no sort key given");
	/* Rows are always ordered by overhead, and perf's users often say so. */
	vec__for_each(name, &names)
		if (strcmp(*name, "overhead"))
			TRY(sort_keys__find(*name, fields, &found));
	vec__for_each(key, &found) {
		if (sort_order__position(order, *key) < order->count)
			continue;
		if (order->count == SORT_ORDER_MAX)
			return error__new("a table can have at most %d keys", SORT_ORDER_MAX);
		order->keys[order->count++] = *key;
	}
	return NULL;
}

size_t sort_order__position(const struct sort_order *order, const struct sort_key *key)
{
	size_t at = 0;

	while (at < order->count && order->keys[at] != key)
		at++;
	return at;
}

bool sort_order__has(const struct sort_order *order, enum key_kind kind)
{
	for (size_t i = 0; i < order->count; i++)
		if (order->keys[i]->kind == kind)
			return true;
	return false;
}

int sort_order__detail(const struct sort_order *order)
{
	int detail = 0;

	for (size_t i = 0; i < order->count; i++)
		detail |= order->keys[i]->detail;
	return detail;
}
