#include "util/trace/signature.h"

#include <event-parse.h>
#include <inttypes.h>
#include <tracefs.h>

#include "util/base/text.h"
#include "util/calls/signature.h"

/* Where a dynamic field's word keeps the place and the length of its contents. */
enum { PLACE_MASK = 0xffff, LENGTH_SHIFT = 16 };

/* The few whose tracepoints are named after the kernel's function, and not after the call. */
static const char *const kernel_names[][2] = {
	{ "stat", "newstat" },	 { "fstat", "newfstat" },      { "lstat", "newlstat" },
	{ "uname", "newuname" }, { "sendfile", "sendfile64" }, { "umount2", "umount" },
};

/* The first row that fits an argument gives its letter, as in a prototype of util/calls. */
static const struct argument_style {
	const char *call, *name, *type; /* NULL fits any */
	char letter;
} styles[] = {
	{ "openat", "flags", NULL, 'O' },    { "open", "flags", NULL, 'O' },
	{ "mmap", "flags", NULL, 'M' },	     { "futex", "op", NULL, 'F' },
	{ NULL, "prot", NULL, 'P' },	     { NULL, "whence", NULL, 'W' },
	{ NULL, "sig", "int", 'S' },	     { NULL, "dfd", NULL, 'D' },
	{ NULL, "olddfd", NULL, 'D' },	     { NULL, "newdfd", NULL, 'D' },
	{ NULL, "fd", NULL, 'i' },	     { NULL, "addr", NULL, 'p' },
	{ NULL, "start", NULL, 'p' },	     { NULL, "brk", NULL, 'p' },
	{ NULL, NULL, "umode_t", 'o' },	     { NULL, NULL, "int", 'i' },
	{ NULL, NULL, "pid_t", 'i' },	     { NULL, NULL, "clockid_t", 'i' },
	{ NULL, NULL, "__s32", 'i' },	     { NULL, NULL, "key_t", 'i' },
	{ NULL, NULL, "unsigned int", 'u' }, { NULL, NULL, "unsigned", 'u' },
	{ NULL, NULL, "u32", 'u' },	     { NULL, NULL, "__u32", 'u' },
	{ NULL, NULL, "uid_t", 'u' },	     { NULL, NULL, "gid_t", 'u' },
	{ NULL, NULL, "size_t", 'z' },	     { NULL, NULL, "long", 'l' },
	{ NULL, NULL, "off_t", 'l' },	     { NULL, NULL, "loff_t", 'l' },
	{ NULL, "len", NULL, 'z' },	     { NULL, "off", NULL, 'z' },
	{ NULL, NULL, NULL, 'p' },
};

void syscall_signatures__deinit(struct syscall_signatures *signatures)
{
	if (signatures->tep)
		tep_free(signatures->tep);
	u64_map__deinit(&signatures->events);
}

static uint64_t load_event(struct syscall_signatures *signatures, struct syscall_id id)
{
	struct syscall_name typed = syscall_id__name(id);
	const char *name = typed.text;
	int size = 0;

	array__for_each(names, kernel_names)
		if (!strcmp(typed.text, (*names)[0]))
			name = (*names)[1];

	AUTO_FREE char *event = mem__printf("sys_enter_%s", name);
	AUTO_FREE char *format = tracefs_event_file_read(NULL, "syscalls", event, "format", &size);

	if (!format)
		return 0;
	tep_set_loglevel(TEP_LOG_NONE);
	signatures->tep = signatures->tep ?: mem__check(tep_alloc());
	/* The fields are there even if the way to print them is beyond the library. */
	tep_parse_event(signatures->tep, format, size, "syscalls");

	const struct tep_event *parsed = tep_find_event_by_name(signatures->tep, "syscalls", event);

	return parsed && parsed->format.fields ? parsed->id : 0;
}

/* NULL if the kernel does not describe the call. It never does those of 32-bit processes. */
static struct tep_event *event_of(struct syscall_signatures *signatures, struct syscall_id id)
{
	if (id.is_compat)
		return NULL;
	if (!u64_map__find(&signatures->events, id.number)) {
		uint64_t loaded = load_event(signatures, id);

		*u64_map__at(&signatures->events, id.number) = loaded;
	}

	uint64_t event = *u64_map__at(&signatures->events, id.number);

	return event ? tep_find_event(signatures->tep, (int)event) : NULL;
}

/* The field in which the kernel puts a copy of what the argument @field points to; or NULL. */
static const struct tep_format_field *copy_of(struct tep_event *event,
					      const struct tep_format_field *field)
{
	AUTO_FREE char *name = mem__printf("__%s_val", field->name);

	/* What is written is data, and need not be text. */
	return strcmp(field->name, "buf") ? tep_find_field(event, name) : NULL;
}

/* The first field is the call's number. */
#define for_each_argument(field, event)                                           \
	for (const struct tep_format_field *field = (event)->format.fields->next; \
	     field && !(field->flags & TEP_FIELD_IS_DYNAMIC); field = field->next)

char *syscall_signatures__event_with_strings(struct syscall_signatures *signatures,
					     struct syscall_id id)
{
	struct tep_event *event = event_of(signatures, id);

	if (event)
		for_each_argument(field, event) if (copy_of(event, field)) return mem__printf(
			"syscalls:%s", event->name);
	return NULL;
}

static bool read_word(const struct strbuf *data, const struct tep_format_field *field,
		      uint64_t *word)
{
	*word = 0;
	if (field->size > (int)sizeof(*word) || (size_t)field->offset + field->size > data->len)
		return false;
	memcpy(word, data->items + field->offset, field->size);
	return true;
}

/* Fails unless the details are of this very call, and the kernel could read the string. */
static bool add_string(struct tep_event *event, const struct tep_format_field *field,
		       uint64_t pointer, const struct syscall *call, struct strbuf *out)
{
	const struct strbuf *data = call->details;
	const struct tep_format_field *copy = data && data->len ? copy_of(event, field) : NULL;
	uint64_t number, given, place;

	if (!copy || !read_word(data, event->format.fields, &number) ||
	    number != (uint64_t)call->id.number || !read_word(data, field, &given) ||
	    given != pointer || !read_word(data, copy, &place))
		return false;

	size_t start = place & PLACE_MASK, length = place >> LENGTH_SHIFT;

	if (!length || start + length > data->len)
		return false;

	AUTO_FREE char *text = mem__strndup(data->items + start, length);

	strbuf__putc(out, '"');
	text__escape(out, text);
	strbuf__putc(out, '"');
	return true;
}

static bool fits(const char *wanted, const char *text)
{
	return !wanted || !strcmp(wanted, text);
}

static void add_value(const char *call, const struct tep_format_field *field, uint64_t word,
		      struct strbuf *out)
{
	const char *type = field->type +
			   (text__starts_with(field->type, "const ") ? strlen("const ") : 0);
	const struct argument_style *style = styles;
	struct value_type value;

	while (!fits(style->call, call) || !fits(style->name, field->name) ||
	       !fits(style->type, type))
		style++;
	value = value_type__of_letter(strchr(type, '*') ? 'p' : style->letter);
	value__format(&value, (const uint8_t *)&word, out);
	vec__free(&value.enumerators);
}

void syscall_signatures__format_arguments(struct syscall_signatures *signatures,
					  const struct syscall *call, struct strbuf *out)
{
	struct tep_event *event = event_of(signatures, call->id);
	struct syscall_name name = syscall_id__name(call->id);
	size_t count = 0;

	if (!event) {
		array__for_each(word, call->arguments)
			strbuf__printf(out, "%s%#" PRIx64, count++ ? ", " : "", *word);
		return;
	}
	for_each_argument(field, event)
	{
		if (count == SYSCALL_ARGUMENTS)
			return;
		strbuf__printf(out, "%s%s: ", count ? ", " : "", field->name);
		if (!add_string(event, field, call->arguments[count], call, out))
			add_value(name.text, field, call->arguments[count], out);
		count++;
	}
}

void syscall__format_result(const struct syscall *call, struct strbuf *out)
{
	static const char *const giving_addresses[] = { "brk", "mmap", "mmap2", "mremap", "shmat" };
	const char *error = syscall__failed(call->result) ? errno__name(-call->result) : NULL;
	bool is_address = false;

	array__for_each(name, giving_addresses)
		is_address |= !strcmp(*name, syscall_id__name(call->id).text) &&
			      !syscall__failed(call->result);
	if (!call->has_end)
		strbuf__putc(out, '?');
	else if (error && text__starts_with(error, "ERESTART"))
		strbuf__printf(out, "-1 %s (Interrupted by a signal)", error);
	else if (error)
		strbuf__printf(out, "-1 %s (%s)", error, strerror((int)-call->result));
	else if (is_address)
		strbuf__printf(out, "%#" PRIx64,
			       call->id.is_compat ? (uint32_t)call->result :
						    (uint64_t)call->result);
	else
		strbuf__printf(out, "%" PRId64, call->result);
}
