#include "util/export/calls-chrome.h"

#include "util/base/json.h"
#include "util/calls/walk.h"

struct chrome_writer {
	const struct trace *trace;
	FILE *out;
	struct json *json;
	struct strbuf text;
};

static void chrome_writer__deinit(struct chrome_writer *writer)
{
	json__free(writer->json);
	strbuf__deinit(&writer->text);
}

static void begin_event(struct json *json, const char *phase, const char *name, uint64_t time,
			const struct traced_thread *thread)
{
	json__begin_object(json, NULL);
	json__double(json, "ts", (double)time / NSEC_PER_USEC);
	json__string(json, "ph", phase);
	json__integer(json, "pid", thread->pid);
	json__integer(json, "tid", thread->tid);
	json__string(json, "name", name);
}

static void write_detail(struct json *json, const char *key, const char *value)
{
	json__begin_object(json, "args");
	json__string(json, key, value);
	json__end_object(json);
}

static void write_name(struct json *json, const char *what, const struct traced_thread *thread)
{
	begin_event(json, "M", what, 0, thread);
	write_detail(json, "name", thread->comm);
	json__end_object(json);
}

static bool write_step(void *context, const struct call_step *step)
{
	struct chrome_writer *writer = context;
	const struct traced_function *function = step->function;
	bool enters = step->kind == STEP_ENTER;

	begin_event(writer->json, enters ? "B" : "E", function->known_as.name, step->time,
		    step->thread);
	strbuf__clear(&writer->text);
	if (step->values && enters && function->argument_count) {
		strbuf__putc(&writer->text, '(');
		trace__format_arguments(writer->trace, function, step->values, &writer->text);
		strbuf__putc(&writer->text, ')');
		write_detail(writer->json, "arguments", strbuf__text(&writer->text));
	} else if (step->values && !enters) {
		trace__format_value(writer->trace, function->result, step->values, &writer->text);
		write_detail(writer->json, "retval", strbuf__text(&writer->text));
	}
	json__end_object(writer->json);
	return !ferror_unlocked(writer->out);
}

struct error *calls__write_chrome(const struct trace *trace, struct call_filter *filter, FILE *out)
{
	SCOPED(chrome_writer) struct chrome_writer writer = { trace, out, .json = json__new(out) };

	json__begin_object(writer.json, NULL);
	json__string(writer.json, "displayTimeUnit", "ns");
	json__begin_array(writer.json, "traceEvents");
	vec__for_each(thread, &trace->threads) {
		if (thread->tid == thread->pid)
			write_name(writer.json, "process_name", thread);
		write_name(writer.json, "thread_name", thread);
	}
	TRY(trace__walk(trace, filter, write_step, &writer));
	json__end_array(writer.json);
	json__end_object(writer.json);
	fputc('\n', out);
	return NULL;
}
