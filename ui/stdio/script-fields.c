#include "ui/stdio/script-fields.h"

#include "util/base/parse.h"

/* In the order of their bits. */
static const char *const field_names[] = {
	"comm",		  "pid",   "tid",     "cpu",	 "time",       "period",
	"event",	  "trace", "addr",    "weight",	 "ip",	       "sym",
	"symoff",	  "dso",   "srcline", "brstack", "brstacksym", "brstackoff",
	"data_src",	  "dsoff", "misc",    "tod",	 "ins_lat",    "cgroup",
	"iregs",	  "uregs", "insnlen", "insn",	 "phys_addr",  "data_page_size",
	"code_page_size",
};

static const struct {
	unsigned int fields;
	uint64_t sample_type; /* that holds them */
} optional_fields[] = {
	{ FIELD_CPU, PERF_SAMPLE_CPU },
	{ FIELD_TIME | FIELD_TOD, PERF_SAMPLE_TIME },
	{ FIELD_INS_LAT, PERF_SAMPLE_WEIGHT_STRUCT },
	{ FIELD_CGROUP, PERF_SAMPLE_CGROUP },
	{ FIELD_PHYS_ADDR, PERF_SAMPLE_PHYS_ADDR },
	{ FIELD_DATA_PAGE_SIZE, PERF_SAMPLE_DATA_PAGE_SIZE },
	{ FIELD_CODE_PAGE_SIZE, PERF_SAMPLE_CODE_PAGE_SIZE },
};

/* perf's other fields. Taking one away is no error. */
static const struct {
	const char *names, *advice;
} absent_fields[] = {
	{ "disasm srccode", "'profiler annotate' shows the instructions and their source" },
	{ "flags callindent ipc synth brstackinsn brstackinsnlen brstackdisasm",
	  "instruction traces need perf; brstack shows the sampled branches" },
	{ "retire_lat metric brcntr bpf-output machine_pid vcpu", "read this recording with perf" },
};

/* NULL unless @name is one of them. */
static const char *advice_for(const char *name)
{
	array__for_each(absent, absent_fields) {
		SCOPED(words) struct words names = { 0 };

		words__split(&names, absent->names, " ");
		if (words__contain(&names, name))
			return absent->advice;
	}
	return NULL;
}

static const char *const class_names[CLASS_COUNT] = { "hw", "sw", "trace", "raw" };

static struct error *choose(struct field_choice *choice, const char *list)
{
	SCOPED(words) struct words names = { 0 };
	size_t relative = 0;

	words__split(&names, list, ",");
	vec__for_each(name, &names)
		relative += **name == '+' || **name == '-';
	if (relative && relative < names.len)
		return error__new("give all fields with + or -, or none");
	if (!relative)
		*choice = (struct field_choice){ .replaces_defaults = true };
	vec__for_each(name, &names) {
		const char *advice = advice_for(*name + !!relative);
		size_t bit;

		if (advice && **name == '-')
			continue;
		if (advice)
			return error__new("perf's field '%s' is not supported; %s",
					  *name + !!relative, advice);
		TRY(parse__choice(*name + !!relative, field_names, ARRAY_SIZE(field_names), "field",
				  &bit));
		choice->removed &= ~(1U << bit);
		*(**name == '-' ? &choice->removed : &choice->added) |= 1U << bit;
	}
	return NULL;
}

struct error *script_fields__parse(struct script_fields *fields, const char *text)
{
	const char *colon = strchr(text, ':');

	if (!colon) {
		array__for_each(choice, fields->by_class)
			TRY(choose(choice, text));
		return NULL;
	}

	AUTO_FREE char *name = mem__strndup(text, colon - text);
	size_t class;

	TRY(parse__choice(name, class_names, CLASS_COUNT, "kind of event", &class));
	return choose(&fields->by_class[class], colon + 1);
}

void script_fields__describe(struct strbuf *out)
{
	array__for_each(name, field_names)
		strbuf__printf(out, "%s%s", out->len ? ", " : "", *name);
}

static enum event_class class_of(const struct perf_event_attr *attr)
{
	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
	case PERF_TYPE_HW_CACHE:
		return CLASS_HARDWARE;
	case PERF_TYPE_SOFTWARE:
		return CLASS_SOFTWARE;
	case PERF_TYPE_TRACEPOINT:
		return CLASS_TRACEPOINT;
	default:
		return CLASS_RAW;
	}
}

static unsigned int defaults(const struct perf_event_attr *attr)
{
	const unsigned int place = FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO;
	unsigned int fields = FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT;

	if (attr->type != PERF_TYPE_TRACEPOINT)
		return fields | FIELD_PERIOD | place;
	return fields | FIELD_TRACE | (attr->sample_type & PERF_SAMPLE_CALLCHAIN ? place : 0);
}

unsigned int script_fields__of(const struct script_fields *fields,
			       const struct perf_event_attr *attr)
{
	const struct field_choice *choice = &fields->by_class[class_of(attr)];
	unsigned int chosen = (choice->replaces_defaults ? 0 : defaults(attr)) | choice->added;

	array__for_each(optional, optional_fields)
		if (!(attr->sample_type & optional->sample_type))
			chosen &= ~optional->fields;
	if (attr->type != PERF_TYPE_TRACEPOINT)
		chosen &= ~FIELD_TRACE;
	return chosen & ~choice->removed;
}

bool script_fields__ask_for(const struct script_fields *fields, unsigned int any_of)
{
	array__for_each(choice, fields->by_class)
		if (choice->added & ~choice->removed & any_of)
			return true;
	return false;
}
