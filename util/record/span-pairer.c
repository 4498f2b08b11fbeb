#include "util/record/span-pairer.h"

enum {
	/* Calls that were left unseen, as by longjmp, stay open until their frame is used again. */
	MOST_OPEN_SPANS = 1 << 14,
	MOST_PIECES = 1000, /* as many as fit in a sample */
};

struct span_owner {
	/* Oldest first. Those past @open are closed, and keep their buffers for the next. */
	VEC(struct open_span) spans;
	size_t open;
};

static void span_owner__deinit(struct span_owner *owner)
{
	vec__for_each(span, &owner->spans) {
		strbuf__deinit(&span->raw);
		vec__free(&span->pieces);
	}
	vec__free(&owner->spans);
}

static uint64_t key_of(const struct record *record, uint64_t task)
{
	return task ? hash__pair(record->pid, task) | UINT64_C(1) << 63 : record->tid;
}

static struct span_owner *find_owner(const struct span_pairer *pairer, uint64_t key)
{
	const uint64_t *number = u64_map__find(&pairer->numbers, key);

	return number ? &pairer->owners.items[*number] : NULL;
}

static struct span_owner *add_owner(struct span_pairer *pairer, uint64_t key)
{
	*u64_map__at(&pairer->numbers, key) = pairer->owners.len;
	return vec__extend(&pairer->owners, 1);
}

static void pause_span(struct open_span *span, uint64_t time)
{
	if (span->pieces.len && !vec__last(&span->pieces)->end)
		vec__last(&span->pieces)->end = time;
}

static void resume_span(struct open_span *span, const struct record *record)
{
	pause_span(span, record->time);
	if (span->pieces.len < MOST_PIECES)
		vec__push(&span->pieces, (struct span_piece){ record->tid, record->time, 0 });
}

static void close_span(struct span_pairer *pairer, struct span_owner *owner, struct open_span *span,
		       const struct record *end, enum span_ending ending)
{
	if (end)
		pause_span(span, end->time);
	pairer->sink(pairer->context, span, end, ending);

	struct open_span *last = &owner->spans.items[--owner->open];

	if (span == last)
		return;

	struct open_span closed = *span;

	memmove(span, span + 1, (last - span) * sizeof(*span));
	*last = closed;
}

static void drop_spans(struct span_pairer *pairer, struct span_owner *owner)
{
	while (owner && owner->open)
		close_span(pairer, owner, &owner->spans.items[owner->open - 1], NULL, ENDING_USUAL);
}

/* The open span at @depth. Deeper ones are passed over: they were left, or are a fiber's. */
static struct open_span *find_span(const struct span_owner *owner, uint64_t depth)
{
	for (size_t i = owner->open; i-- && owner->spans.items[i].depth >= depth;)
		if (owner->spans.items[i].depth == depth)
			return &owner->spans.items[i];
	return NULL;
}

/* The stack of a fiber that ran since may lie above. */
static struct open_span *find_span_anywhere(const struct span_owner *owner, uint64_t depth)
{
	for (size_t i = owner->open; i--;)
		if (owner->spans.items[i].depth == depth)
			return &owner->spans.items[i];
	return NULL;
}

static void open_span(struct span_pairer *pairer, struct span_owner *owner,
		      const struct record *record, const struct span_fields *fields,
		      struct open_span call)
{
	struct open_span *span = find_span(owner, call.depth);

	if (span && fields->role == SPAN_START_OR_LOOP && span->caller == call.caller)
		return;
	if (span || owner->open == MOST_OPEN_SPANS)
		close_span(pairer, owner, span ?: owner->spans.items, NULL, ENDING_USUAL);
	if (owner->open == owner->spans.len)
		vec__extend(&owner->spans, 1);
	span = &owner->spans.items[owner->open++];
	call.raw = span->raw;
	call.pieces = span->pieces;
	*span = call;
	span->raw.len = span->pieces.len = 0;
	strbuf__add(&span->raw, record->sample.raw, record->sample.raw_size);
	if (fields->task) {
		*u64_map__at(&pairer->running, record->tid) = key_of(record, fields->task);
		resume_span(span, record);
	}
}

static void switch_task(struct span_pairer *pairer, const struct record *record, uint64_t task)
{
	uint64_t *running = u64_map__at(&pairer->running, record->tid);
	struct span_owner *old = *running ? find_owner(pairer, *running) : NULL;
	struct span_owner *next = task ? find_owner(pairer, key_of(record, task)) : NULL;

	for (size_t i = 0; old && i < old->open; i++)
		if (vec__last(&old->spans.items[i].pieces)->tid == record->tid)
			pause_span(&old->spans.items[i], record->time);
	for (size_t i = 0; next && i < next->open; i++)
		resume_span(&next->spans.items[i], record);
	*running = task ? key_of(record, task) : 0;
}

static bool sees_return_to(const struct span_definition *definition, uint64_t address)
{
	vec__for_each(site, &definition->return_sites)
		if (*site == address)
			return true;
	return false;
}

static void end_span(struct span_pairer *pairer, struct span_owner *owner,
		     const struct record *record, const struct span_fields *fields,
		     struct open_span call)
{
	const struct span_definition *definition = pairer->definition;
	bool is_tail_call = fields->role == SPAN_TAIL_CALL ||
			    fields->role == SPAN_START_AND_TAIL_CALL;

	if (fields->role == SPAN_RETURN_SITE) {
		call.depth += definition->call_depth;
		call.caller = call.ip;
	}
	if (is_tail_call && sees_return_to(definition, call.caller - (call.ip - fields->address)))
		return;

	struct open_span *span = find_span_anywhere(owner, call.depth);

	if (span && span->caller == call.caller)
		close_span(pairer, owner, span, record,
			   is_tail_call ? ENDING_TAIL_CALL : ENDING_USUAL);
	else if (fields->role == SPAN_END)
		pairer->sink(pairer->context, NULL, record, ENDING_USUAL);
}

void span_pairer__take(struct span_pairer *pairer, const struct record *record,
		       const struct span_fields *fields)
{
	const struct span_definition *definition = pairer->definition;

	if (fields->role == SPAN_SWITCH) {
		switch_task(pairer, record, fields->task);
		return;
	}

	uint64_t key = key_of(record, fields->task);
	struct span_owner *owner = find_owner(pairer, key) ?: add_owner(pairer, key);
	struct open_span call = {
		.pid = record->pid,
		.tid = record->tid,
		.input = record->event,
		.cpumode = record->cpumode,
		.abi = record->sample.user_regs_abi,
		.time = record->time,
		.ip = record->sample.ip - fields->skipped,
		.depth = definition->is_call ? fields->stack_top - fields->stack_pointer : 0,
		.caller = fields->caller & definition->caller_mask,
	};

	if (fields->role == SPAN_START || fields->role == SPAN_START_OR_LOOP) {
		open_span(pairer, owner, record, fields, call);
	} else if (fields->role == SPAN_START_AND_END || fields->role == SPAN_START_AND_TAIL_CALL) {
		open_span(pairer, owner, record, fields, call);
		end_span(pairer, owner, record, fields, call);
	} else if (fields->role == SPAN_CATCH) {
		while (owner->open && owner->spans.items[owner->open - 1].depth >= call.depth)
			close_span(pairer, owner, &owner->spans.items[owner->open - 1], record,
				   ENDING_EXCEPTION);
	} else {
		end_span(pairer, owner, record, fields, call);
	}
}

void span_pairer__drop_thread(struct span_pairer *pairer, uint32_t tid)
{
	drop_spans(pairer, find_owner(pairer, tid));
}

void span_pairer__drop_all(struct span_pairer *pairer)
{
	vec__for_each(owner, &pairer->owners)
		drop_spans(pairer, owner);
}

void span_pairer__trim(struct span_pairer *pairer)
{
	struct span_pairer kept = { pairer->definition, pairer->sink, .context = pairer->context };

	vec__for_each(entry, &pairer->numbers.entries) {
		struct span_owner *owner = &pairer->owners.items[entry->value];

		if (owner->open) {
			*add_owner(&kept, entry->key) = *owner;
			*owner = (struct span_owner){ 0 };
		}
	}
	vec__for_each(entry, &pairer->running.entries)
		if (entry->value)
			*u64_map__at(&kept.running, entry->key) = entry->value;
	span_pairer__deinit(pairer);
	*pairer = kept;
}

void span_pairer__deinit(struct span_pairer *pairer)
{
	vec__for_each(owner, &pairer->owners)
		span_owner__deinit(owner);
	vec__free(&pairer->owners);
	u64_map__deinit(&pairer->numbers);
	u64_map__deinit(&pairer->running);
}
