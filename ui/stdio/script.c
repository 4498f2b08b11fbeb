/* There are millions of lines, so each frame's text is made once, and numbers avoid printf(). */
#include "ui/stdio/script.h"

#include "ui/stdio/script-extras.h"
#include "ui/stdio/script-frames.h"
#include "ui/stdio/script-hardware.h"
#include "util/base/pool.h"
#include "util/base/worker.h"
#include "util/profile/own-code.h"

enum {
	FRAMES_NAMED_TOGETHER = 1 << 15,
	BRANCH_STACKS_HELD = 1 << 10,
	RECORDS_HELD = 1 << 14,
	OUTPUT_SIZE = 1 << 16,
	ADDRESS_WIDTH = 16,
	COMM_WIDTH = 16,
};

struct held_sample {
	uint32_t event, task, values, cpu;
	uint32_t first_frame, depth;
	bool has_stack;
	uint64_t time, period, addr, weight, data_source;
	const char *trace, *before_time, *before_ip, *ending; /* each may be NULL */
};

/* A record that is not a sample. It is printed before the held sample number @position. */
struct held_record {
	size_t position;
	struct task task;
	uint32_t event, cpu;
	uint64_t time;
	const char *text;
};

struct script {
	struct profile *profile;
	const struct script_style *style;
	const struct filter *filter;
	int detail;
	bool has_extras;

	VEC(struct held_sample) samples;
	VEC(struct held_record) records;
	struct pool *pool;
	struct batch batch;
	struct u64_vec addresses;
	struct arena traces;

	struct frame_writer writer;
	struct u32_vec fields; /* by event */
	size_t event_width;
	VEC(struct frame_text) frame_texts;
	uint64_t time_origin; /* of relative times; 0 before the first */
	struct strbuf out, scratch;
};

struct script *script__new(struct profile *profile, const struct script_style *style,
			   const struct filter *filter, int detail)
{
	struct script *script = NEW(struct script);

	script->profile = script->batch.profile = script->writer.profile = profile;
	script->writer.last_functions = &style->last_functions;
	script->pool = pool__new();
	script->style = style;
	script->filter = filter;
	script->detail = detail;
	script->has_extras = script_fields__ask_for(&style->fields, EXTRA_FIELDS);
	return script;
}

void script__free(struct script *script)
{
	if (!script)
		return;
	pool__free(script->pool);
	vec__free(&script->samples);
	vec__free(&script->records);
	batch__deinit(&script->batch);
	vec__free(&script->addresses);
	arena__deinit(&script->traces);
	vec__free(&script->fields);
	vec__free(&script->frame_texts);
	frame_writer__deinit(&script->writer);
	strbuf__deinit(&script->out);
	strbuf__deinit(&script->scratch);
	free(script);
}

/* As "%*lu", or in base 16 as "%16lx", with @fill in place of blanks. */
static ALWAYS_INLINE void put_number(struct strbuf *out, uint64_t number, unsigned int base,
				     size_t width, char fill)
{
	enum { LONGEST = 24 };
	size_t length = width;
	uint64_t beyond = number;

	/* With constant arguments, these are one division and a few stores. */
#pragma GCC unroll 16
	for (size_t i = 0; i < width; i++)
		beyond /= base;
	for (; unlikely(beyond); beyond /= base)
		length++;
	vec__reserve(out, out->len + LONGEST);

	char *field = memset(out->items + out->len, fill, LONGEST);

	out->len += length;
	do
		field[--length] = "0123456789abcdef"[number % base];
	while (number /= base);
}

static void put_id(struct strbuf *out, uint32_t id)
{
	if (likely(id <= INT32_MAX))
		put_number(out, id, 10, 7, ' ');
	else
		strbuf__printf(out, "%7d", (int)id);
}

static void put_right_aligned(struct strbuf *out, const char *text, size_t width)
{
	size_t length = strlen(text);

	if (length < width)
		strbuf__repeat(out, ' ', width - length);
	strbuf__add(out, text, length);
}

/* For frame number @index of the batch. Those that follow are fetched meanwhile. */
static inline const struct frame_text *text_of(struct script *script, size_t index,
					       unsigned int fields)
{
	const struct u32_vec *frames = &script->batch.handles;
	struct frame_text *texts = script->frame_texts.items, *known = &texts[frames->items[index]];

	if (index + SLOTS_AHEAD < frames->len) {
		__builtin_prefetch(&texts[frames->items[index + SLOTS_AHEAD]]);
		__builtin_prefetch(texts[frames->items[index + ITEMS_AHEAD]].text);
	}
	if (unlikely(!known->text || known->fields != (fields & PLACE_FIELDS)))
		*known = frame_writer__describe(&script->writer, frames->items[index],
						fields & PLACE_FIELDS);
	return known;
}

static ALWAYS_INLINE void put_address(struct strbuf *out, const struct frame_text *frame,
				      uint64_t address)
{
	if (frame->is_line)
		put_number(out, address, 10, ADDRESS_WIDTH, ' ');
	else
		put_number(out, address, 16, ADDRESS_WIDTH, ' ');
}

static bool is_own(const struct script *script, uint32_t index)
{
	return naming__is_own(script->writer.naming, script->profile,
			      script->batch.handles.items[index]);
}

/* As profile__keep_own_code(). */
static bool is_kept(const struct script *script, const struct held_sample *sample, uint32_t index)
{
	if (is_own(script, index) || script->batch.handles.items[index] == FRAME_TRUNCATED)
		return true;
	for (uint32_t i = 0; index == sample->first_frame && i < sample->depth; i++)
		if (is_own(script, index + i))
			return false;
	return index == sample->first_frame;
}

static void put_stack(struct script *script, const struct held_sample *sample, unsigned int fields)
{
	struct strbuf *out = &script->out;
	bool own_code = dsos__config(script->profile->dsos)->own_code;

	strbuf__putc(out, '\n');
	for (uint32_t i = sample->first_frame; i < sample->first_frame + sample->depth; i++) {
		if (own_code && !is_kept(script, sample, i))
			continue;

		const struct frame_text *frame = text_of(script, i, fields);
		const char *end = frame->text + frame->length;

		for (const char *line = frame->text, *next; line <= end; line = next + 1) {
			next = frame->has_inlines ? strchrnul(line, '\t') : end;
			strbuf__putc(out, '\t');
			put_address(out, frame, script->addresses.items[i] - frame->steps_back);
			strbuf__add(out, line, next - line);
		}
		strbuf__putc(out, '\n');
		if (frame->ends_stack)
			break;
	}
}

/* One line has room for one name, so it gets that of the function that holds the code. */
static void put_place(struct script *script, const struct held_sample *sample, unsigned int fields)
{
	const struct frame_text *frame = text_of(script, sample->first_frame, fields);

	strbuf__putc(&script->out, ' ');
	put_address(&script->out, frame, script->addresses.items[sample->first_frame]);
	strbuf__puts(&script->out,
		     frame->has_inlines ? strrchr(frame->text, '\t') + 1 : frame->text);
}

static void put_task(struct strbuf *out, const struct task *task, uint32_t cpu, unsigned int fields,
		     bool aligned)
{
	if (fields & FIELD_COMM) {
		put_right_aligned(out, task->comm, aligned ? COMM_WIDTH : 0);
		strbuf__putc(out, ' ');
	}
	if (fields & FIELD_PID && fields & FIELD_TID) {
		strbuf__printf(out, "%7d/%-7d ", (int)task->pid, (int)task->tid);
	} else if (fields & (FIELD_PID | FIELD_TID)) {
		put_id(out, fields & FIELD_PID ? task->pid : task->tid);
		strbuf__putc(out, ' ');
	}
	if (fields & FIELD_CPU) {
		strbuf__putc(out, '[');
		put_number(out, cpu, 10, 3, '0');
		strbuf__puts(out, "] ");
	}
}

static uint64_t relative_time(struct script *script, uint64_t time)
{
	uint64_t origin = script->time_origin ?: time;

	script->time_origin = script->style->time_from_previous ? time : origin;
	return time - MIN(time, origin);
}

static void put_time(struct script *script, uint64_t time)
{
	if (script->style->time_from_first || script->style->time_from_previous)
		time = relative_time(script, time);
	put_number(&script->out, time / NSEC_PER_SEC, 10, 5, ' ');
	strbuf__putc(&script->out, '.');
	if (script->style->nanoseconds)
		put_number(&script->out, time % NSEC_PER_SEC, 10, 9, '0');
	else
		put_number(&script->out, time % NSEC_PER_SEC / NSEC_PER_USEC, 10, 6, '0');
	strbuf__puts(&script->out, ": ");
}

static void put_sample(struct script *script, const struct held_sample *sample)
{
	unsigned int fields = script->fields.items[sample->event];
	struct strbuf *out = &script->out;

	if (!(fields & ~UNWOUND))
		return;
	put_task(out, &script->profile->tasks.items[sample->task], sample->cpu, fields,
		 !sample->has_stack || !(fields & FIELD_IP));
	if (sample->before_time)
		strbuf__puts(out, sample->before_time);
	if (fields & FIELD_TIME)
		put_time(script, sample->time);
	if (fields & FIELD_PERIOD) {
		put_number(out, sample->period, 10, 10, ' ');
		strbuf__putc(out, ' ');
	}
	if (fields & FIELD_EVENT) {
		put_right_aligned(out, script->profile->events.items[sample->event].name,
				  script->event_width);
		strbuf__puts(out, ": ");
	}
	if (fields & FIELD_TRACE && sample->trace)
		strbuf__puts(out, sample->trace);
	if (fields & FIELD_ADDR)
		put_number(out, sample->addr, 16, ADDRESS_WIDTH, ' ');
	if (fields & FIELD_DATA_SRC)
		script__put_data_source(sample->data_source, out);
	if (fields & FIELD_WEIGHT)
		put_number(out, sample->weight, 10, ADDRESS_WIDTH, ' ');
	if (sample->before_ip)
		strbuf__puts(out, sample->before_ip);
	if (fields & FIELD_IP)
		(sample->has_stack ? put_stack : put_place)(script, sample, fields);
	if (sample->ending)
		strbuf__puts(out, sample->ending);
	strbuf__putc(out, '\n');
}

static void put_record(struct script *script, const struct held_record *record)
{
	unsigned int fields = record->event < script->fields.len ?
				      script->fields.items[record->event] :
				      0;

	put_task(&script->out, &record->task, record->cpu, fields, true);
	if (fields & FIELD_TIME)
		put_time(script, record->time);
	strbuf__printf(&script->out, "%s\n", record->text);
}

static bool passes(const struct script *script, const struct held_sample *sample)
{
	const struct profile *profile = script->profile;
	struct tally tally = { .key.task = sample->task, .key.values = sample->values };

	if (!filter__passes_tally(script->filter, profile, &tally))
		return false;
	if (!filter__picks_functions(script->filter))
		return true;

	uint32_t frame = script->batch.handles.items[sample->first_frame];
	struct frame_sites leaf = script->writer.naming->frames.items[frame];

	for (uint32_t level = 0; level < leaf.count; level++) {
		uint32_t function = profile__site(profile, leaf.sites[level])->function;

		if (filter__passes_function(script->filter, profile,
					    profile__function(profile, function)))
			return true;
	}
	return false;
}

static void learn_events(struct script *script)
{
	while (script->fields.len < script->profile->events.len) {
		const struct profile_event *event =
			&script->profile->events.items[script->fields.len];

		script->event_width = MAX(script->event_width, strlen(event->name));
		vec__push(&script->fields,
			  script_fields__of(&script->style->fields, &event->attr) |
				  (event->attr.sample_type & PERF_SAMPLE_STACK_USER ? UNWOUND : 0));
	}
}

static void write_out(struct script *script)
{
	if (script->out.len)
		fwrite(script->out.items, 1, script->out.len, stdout);
	strbuf__clear(&script->out);
}

static void print_held(struct script *script)
{
	script->writer.naming = profile__naming(script->profile, script->detail);
	vec__extend(&script->frame_texts,
		    script->writer.naming->frames.len - script->frame_texts.len);
	for (size_t i = 0, next = 0; i <= script->samples.len; i++) {
		while (next < script->records.len && script->records.items[next].position == i)
			put_record(script, &script->records.items[next++]);
		if (i < script->samples.len && passes(script, &script->samples.items[i]))
			put_sample(script, &script->samples.items[i]);
		if (script->out.len >= OUTPUT_SIZE)
			write_out(script);
	}
	write_out(script);
}

/* The calling thread takes the first job, so a closed pipe ends us as it ends any program. */
static void print_or_count(void *context, size_t job)
{
	struct script *script = context;

	if (job == 0)
		print_held(script);
	else
		batch__count_stacks(&script->batch);
}

void script__flush(struct script *script)
{
	learn_events(script);
	batch__reserve_handles(&script->batch);
	batch__enter_frames(&script->batch);
	pool__run(script->pool, workers__most(), 2, print_or_count, script);
	batch__clear(&script->batch);
	script->samples.len = script->records.len = script->addresses.len = 0;
	arena__deinit(&script->traces);
}

static const char *keep_scratch(struct script *script)
{
	const char *text = arena__strdup(&script->traces, strbuf__text(&script->scratch));

	strbuf__clear(&script->scratch);
	return text;
}

/* They are described at once, while the maps are as they were. */
static void describe_extras(struct script *script, const struct profile_sample *sample,
			    struct held_sample *held)
{
	learn_events(script);

	unsigned int fields = script->fields.items[sample->event];
	struct strbuf *text = &script->scratch;

	script__put_extras(sample->context, fields, BEFORE_TIME, text);
	held->before_time = keep_scratch(script);
	script__put_extras(sample->context, fields, BEFORE_IP, text);
	held->before_ip = keep_scratch(script);
	script__put_extras(sample->context, fields, BEFORE_BRANCHES, text);
	script__put_branches(sample->context, fields, text);
	script__put_extras(sample->context, fields, AT_END, text);
	held->ending = keep_scratch(script);
}

void script__add(struct script *script, const struct profile_sample *sample)
{
	const struct record *record = sample->context->record;
	const char *trace = sample_context__trace(sample->context);
	struct held_sample held = {
		.event = sample->event,
		.task = sample->task,
		.values = sample->values,
		.cpu = record->cpu,
		.first_frame = script->addresses.len,
		.depth = sample->depth,
		.has_stack = script->profile->events.items[sample->event].has_stacks,
		.time = sample->time,
		.period = sample->weight.period,
		.addr = record->sample.addr,
		.weight = record->sample.weight,
		.data_source = record->sample.data_source,
		.trace = trace ? arena__strdup(&script->traces, trace) : NULL,
	};

	if (record->sample.branch_count || script->has_extras)
		describe_extras(script, sample, &held);
	vec__push(&script->samples, held);
	vec__append(&script->addresses, sample->addresses, sample->depth);
	batch__add(&script->batch, sample); /* the tallies only serve to sum up what is missing */
	if (script->addresses.len >= FRAMES_NAMED_TOGETHER ||
	    (held.ending && script->samples.len >= BRANCH_STACKS_HELD))
		script__flush(script);
}

void script__add_record(void *context, const struct record *record, const char *comm)
{
	struct script *script = context;

	if (!shown_records__have(&script->style->records, record))
		return;

	/* A fork happens in the parent, and the kernel's maps are the idle task's. */
	bool is_fork = record->kind == RECORD_FORK, is_kernels = record->pid == RECORD_UNKNOWN;
	struct task task = {
		.pid = is_fork	  ? record->fork.parent_pid :
		       is_kernels ? 0 :
				    record->pid,
		.tid = is_fork	  ? record->fork.parent_tid :
		       is_kernels ? 0 :
				    record->tid,
		.comm = profile__keep(script->profile, is_kernels ? "swapper" : comm),
	};

	script__put_record(record, &script->scratch);
	vec__push(&script->records,
		  (struct held_record){ script->samples.len, task, record->event,
					record->cpu == RECORD_UNKNOWN ? 0 : record->cpu,
					record->time, keep_scratch(script) });
	if (script->records.len >= RECORDS_HELD)
		script__flush(script);
}
