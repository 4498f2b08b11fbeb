/* There are millions of lines, so each frame's text is made once, and numbers avoid printf(). */
#include "ui/stdio/script.h"

#include <inttypes.h>

#include "ui/stdio/script-hardware.h"
#include "util/base/text.h"
#include "util/profile/own-code.h"
#include "util/symbol/demangle.h"
#include "util/symbol/kinds.h"

enum {
	FRAMES_NAMED_TOGETHER = 1 << 15,
	BRANCH_STACKS_HELD = 1 << 10,
	OUTPUT_SIZE = 1 << 16,
	/* Not a field: for a stack copy, perf gives a caller's address as that of its call. */
	UNWOUND = 1 << 30,
	PLACE_FIELDS = FIELD_SYM | FIELD_SYMOFF | FIELD_DSO | FIELD_SRCLINE | UNWOUND,
	ADDRESS_WIDTH = 16,
	COMM_WIDTH = 16,
};

struct held_sample {
	uint32_t event, task, values, cpu;
	uint32_t first_frame, depth;
	bool has_stack;
	uint64_t time, period, addr, weight, data_source;
	const char *trace, *branches;
};

/* What follows a frame's address. With inlines it is several lines, and a tab starts each next one.
 */
struct frame_text {
	const char *text;
	uint32_t length;
	uint32_t fields; /* for which it was made */
	bool has_inlines, steps_back;
	bool is_line; /* its address is a line, as in Python */
};

struct script {
	struct profile *profile;
	const struct script_style *style;
	const struct filter *filter;
	int detail;

	VEC(struct held_sample) samples;
	struct batch batch;
	struct u64_vec addresses;
	struct arena traces;

	const struct naming *naming;
	struct u32_vec fields; /* by event */
	size_t event_width;
	VEC(struct frame_text) frame_texts;
	struct arena texts;
	struct strbuf out, scratch;
};

struct script *script__new(struct profile *profile, const struct script_style *style,
			   const struct filter *filter, int detail)
{
	struct script *script = NEW(struct script);

	script->profile = script->batch.profile = profile;
	script->style = style;
	script->filter = filter;
	script->detail = detail;
	return script;
}

void script__free(struct script *script)
{
	if (!script)
		return;
	vec__free(&script->samples);
	batch__deinit(&script->batch);
	vec__free(&script->addresses);
	arena__deinit(&script->traces);
	vec__free(&script->fields);
	vec__free(&script->frame_texts);
	arena__deinit(&script->texts);
	strbuf__deinit(&script->out);
	strbuf__deinit(&script->scratch);
	free(script);
}

/* As "%*lu", or in base 16 as "%16lx", with @fill in place of blanks. */
static ALWAYS_INLINE void put_number(struct strbuf *out, uint64_t number, unsigned int base,
				     size_t width, char fill)
{
	size_t length = width;

	for (uint64_t rest = number, digits = 0; base != 16 && rest; rest /= base)
		if (++digits > length)
			length = digits;

	char *field = memset(vec__extend(out, length), fill, length);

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

static inline bool steps_back(const struct frame *frame, unsigned int fields)
{
	return fields & UNWOUND && frame->is_return && !frame__is_truncation(frame) &&
	       frame->cpumode == PERF_RECORD_MISC_USER;
}

static void put_symbol(struct script *script, const struct frame *frame,
		       const struct function *function, const struct function *outer,
		       unsigned int fields)
{
	struct dso *dso = profile__dso(script->profile, frame->dso);
	struct strbuf *out = &script->scratch;

	const struct symbol *symbol = outer->mangled ?
					      profile__symbol_at(script->profile, frame, outer) :
					      NULL;
	const char *name = function->mangled || function->kind == FUNCTION_MARK ? function->name :
										  "[unknown]";
	bool has_offset = fields & FIELD_SYMOFF && symbol && !dso__traits(dso)->is_source;

	/* An offset counts from the part that it is in, so that part is named. */
	if (has_offset && function == outer && symbol->name[name__whole_length(symbol->name)] &&
	    !dso__traits(dso)->generated)
		name = profile__keep(script->profile, dso__demangle(dso, symbol->name));
	strbuf__printf(out, " %s", name);
	if (has_offset)
		strbuf__printf(out, "+0x%" PRIx64,
			       dso__address(dso, frame->offset) + frame->is_return -
				       steps_back(frame, fields) - symbol->start);
}

static void describe_site(struct script *script, uint32_t handle, uint32_t level,
			  unsigned int fields)
{
	struct profile *profile = script->profile;
	const struct frame *frame = &profile->frames.items[handle];
	struct frame_sites sites = script->naming->frames.items[handle];
	const struct site *site = profile__site(profile, sites.sites[level]);
	const struct site *outer = profile__site(profile, sites.sites[sites.count - 1]);
	const struct function *function = profile__function(profile, site->function);
	struct dso *dso = profile__dso(profile, frame->dso);
	struct strbuf *out = &script->scratch;

	if (fields & FIELD_SYM)
		put_symbol(script, frame, function, profile__function(profile, outer->function),
			   fields);
	if (fields & FIELD_DSO && !function->inlined)
		strbuf__printf(out, " (%s)",
			       profile__keep(profile, dso ? dso__path(dso) : "[unknown]"));
	strbuf__puts(out, function__suffix(function));
	if (fields & FIELD_SRCLINE && site->file)
		strbuf__printf(out, "\n  %s:%u", profile__short_path(profile, site->file),
			       site->line);
	else if (fields & FIELD_SRCLINE && dso)
		strbuf__printf(out, "\n  %s[%" PRIx64 "]", function->dso_name,
			       dso__address(dso, frame->offset));
}

static struct frame_text describe(struct script *script, uint32_t frame, unsigned int fields)
{
	uint32_t count = script->naming->frames.items[frame].count;
	struct dso *dso = profile__dso(script->profile, script->profile->frames.items[frame].dso);
	struct strbuf *text = &script->scratch;

	strbuf__clear(text);
	for (uint32_t level = 0; level < count; level++) {
		strbuf__puts(text, level ? "\n\t" : "");
		describe_site(script, frame, level, fields);
	}
	return (struct frame_text){ arena__strdup(&script->texts, strbuf__text(text)),
				    text->len,
				    fields,
				    count > 1,
				    steps_back(&script->profile->frames.items[frame], fields),
				    dso && dso__traits(dso)->is_source };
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
		*known = describe(script, frames->items[index], fields & PLACE_FIELDS);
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
	return naming__is_own(script->naming, script->profile, script->batch.handles.items[index]);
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

static void put_task(struct script *script, const struct held_sample *sample, unsigned int fields)
{
	const struct task *task = &script->profile->tasks.items[sample->task];
	struct strbuf *out = &script->out;

	if (fields & FIELD_COMM) {
		put_right_aligned(out, task->comm,
				  sample->has_stack && fields & FIELD_IP ? 0 : COMM_WIDTH);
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
		put_number(out, sample->cpu, 10, 3, '0');
		strbuf__puts(out, "] ");
	}
}

static void put_time(struct script *script, uint64_t time)
{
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
	put_task(script, sample, fields);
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
	if (fields & FIELD_IP)
		(sample->has_stack ? put_stack : put_place)(script, sample, fields);
	if (sample->branches)
		strbuf__puts(out, sample->branches);
	strbuf__putc(out, '\n');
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
	struct frame_sites leaf = script->naming->frames.items[frame];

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

void script__flush(struct script *script)
{
	learn_events(script);
	batch__count(&script->batch);
	script->naming = profile__naming(script->profile, script->detail);
	vec__extend(&script->frame_texts, script->naming->frames.len - script->frame_texts.len);
	vec__for_each(sample, &script->samples) {
		if (passes(script, sample))
			put_sample(script, sample);
		if (script->out.len >= OUTPUT_SIZE)
			write_out(script);
	}
	write_out(script);
	batch__clear(&script->batch);
	script->samples.len = script->addresses.len = 0;
	arena__deinit(&script->traces);
}

/* They are described at once, while the maps are as they were. */
static const char *describe_branches(struct script *script, const struct profile_sample *sample)
{
	learn_events(script);
	strbuf__clear(&script->scratch);
	script__put_branches(sample->context, script->fields.items[sample->event],
			     &script->scratch);
	return arena__strdup(&script->traces, strbuf__text(&script->scratch));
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
		.branches = record->sample.branch_count ? describe_branches(script, sample) : NULL,
		.trace = trace ? arena__strdup(&script->traces, trace) : NULL,
	};

	vec__push(&script->samples, held);
	vec__append(&script->addresses, sample->addresses, sample->depth);
	batch__add(&script->batch, sample); /* the tallies only serve to sum up what is missing */
	if (script->addresses.len >= FRAMES_NAMED_TOGETHER ||
	    (held.branches && script->samples.len >= BRANCH_STACKS_HELD))
		script__flush(script);
}
