#include "util/data/joiner.h"

#include "util/base/scanner.h"
#include "util/data/layout.h"

/* A thread that stays in the kernel for longer than this loses its user frames. */
enum { MOST_WAITING_BYTES = 64 << 20 };

struct piece {
	struct record record;
	void *copy; /* of the record's bytes, if it had to wait */
	struct u64_vec chain; /* if the call chain is not the record's own */
};

struct pieces VEC_MEMBERS(struct piece);

struct joiner {
	const struct header *header;
	struct pieces ready;
	size_t next_ready;
	uint64_t next_counter; /* of the piece at @next_ready */
	struct record member;

	VEC(struct pieces) waiting;
	struct u64_map waiting_by_tid;
	size_t waiting_bytes;

	struct u64_map last_counts; /* by id */
	uint64_t lost_as_they_went, lost_in_totals;
};

static void pieces__clear(struct pieces *pieces)
{
	vec__for_each(piece, pieces) {
		free(piece->copy);
		vec__free(&piece->chain);
	}
	pieces->len = 0;
}

struct joiner *joiner__new(const struct header *header)
{
	struct joiner *joiner = NEW(struct joiner);

	joiner->header = header;
	return joiner;
}

void joiner__free(struct joiner *joiner)
{
	if (!joiner)
		return;
	joiner__flush(joiner);
	pieces__clear(&joiner->ready);
	vec__free(&joiner->ready);
	vec__free(&joiner->waiting);
	u64_map__deinit(&joiner->waiting_by_tid);
	u64_map__deinit(&joiner->last_counts);
	free(joiner);
}

static void use_own_chain(struct piece *piece)
{
	piece->record.sample.callchain = piece->chain.items;
	piece->record.sample.callchain_length = piece->chain.len;
}

/* Frees a thread's samples. Those that asked under @cookie get @user as their user frames. */
static void stop_waiting(struct joiner *joiner, struct pieces *pieces, uint64_t cookie,
			 struct scanner user)
{
	vec__for_each(piece, pieces) {
		const struct sample *sample = &piece->record.sample;
		bool answered = user.left &&
				sample->callchain[sample->callchain_length - 1] == cookie;

		vec__append(&piece->chain, sample->callchain, sample->callchain_length - 2);
		vec__push(&piece->chain, PERF_CONTEXT_USER);
		if (answered)
			vec__append(&piece->chain, user.next, user.left / sizeof(uint64_t));
		else
			vec__push(&piece->chain, CALLCHAIN_TRUNCATED);
		use_own_chain(piece);
		joiner->waiting_bytes -= piece->record.bytes->size + sizeof(*piece);
		vec__push(&joiner->ready, *piece);
	}
	vec__free(pieces);
}

void joiner__flush(struct joiner *joiner)
{
	vec__for_each(pieces, &joiner->waiting)
		stop_waiting(joiner, pieces, 0, (struct scanner){ 0 });
}

static struct pieces *waiting_in(struct joiner *joiner, uint32_t tid)
{
	uint32_t index = u64_map__number(&joiner->waiting_by_tid, tid);

	return index < joiner->waiting.len ? &joiner->waiting.items[index] :
					     vec__extend(&joiner->waiting, 1);
}

static void wait_for_chain(struct joiner *joiner, const struct record *record)
{
	struct piece piece = { .copy = mem__dup(record->bytes, record->bytes->size) };

	/* The copy parses as the original did. */
	error__free(record__parse(&piece.record, joiner->header, piece.copy));
	vec__push(waiting_in(joiner, record->tid), piece);
	joiner->waiting_bytes += record->bytes->size + sizeof(piece);
	if (joiner->waiting_bytes > MOST_WAITING_BYTES)
		joiner__flush(joiner);
}

static void deliver_chain(struct joiner *joiner, const struct record *record)
{
	struct scanner in = { .next = (const uint8_t *)(record->bytes + 1),
			      .left = record->bytes->size - sizeof(*record->bytes) };
	uint64_t cookie = scanner__u64(&in);
	uint64_t depth = scanner__u64(&in);

	stop_waiting(joiner, waiting_in(joiner, record->tid), cookie,
		     scanner__part(&in, MIN(depth, UINT16_MAX) * sizeof(uint64_t)));
}

/* The kernel's frames and the sampled user address, then the calls that are still open. */
static void chain_from_branches(struct piece *piece)
{
	const struct sample *sample = &piece->record.sample;
	uint64_t innermost = piece->record.cpumode == PERF_RECORD_MISC_USER ?
				     sample->ip :
				     sample->branches[0].to;
	uint32_t at = 0;

	for (; at < sample->callchain_length && sample->callchain[at] != PERF_CONTEXT_USER; at++)
		vec__push(&piece->chain, sample->callchain[at]);
	vec__push(&piece->chain, PERF_CONTEXT_USER);
	vec__push(&piece->chain,
		  at + 1 < sample->callchain_length ? sample->callchain[at + 1] : innermost);
	for (uint32_t i = 0; i < sample->branch_count; i++)
		vec__push(&piece->chain, sample->branches[i].from + 1);
	use_own_chain(piece);
}

/* perf ends a recording with each event's total loss, which its LOST records told in part. */
static void count_loss_once(struct joiner *joiner, struct record *record)
{
	uint64_t before = MAX(joiner->lost_as_they_went, joiner->lost_in_totals);

	if (record->bytes->type == PERF_RECORD_LOST)
		joiner->lost_as_they_went += record->lost.count;
	else if (!record->time)
		joiner->lost_in_totals += record->lost.count;
	else
		return;
	record->lost.count = MAX(joiner->lost_as_they_went, joiner->lost_in_totals) - before;
}

void joiner__put(struct joiner *joiner, const struct record *record)
{
	const struct perf_event_attr *attr = &joiner->header->events.items[record->event].attr;
	bool is_sample = record->kind == RECORD_SAMPLE;
	struct piece piece = { .record = *record };

	if (is_sample && sample__is_deferred(&record->sample)) {
		wait_for_chain(joiner, record);
		return;
	}
	if (is_sample && record->sample.branch_count &&
	    attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		chain_from_branches(&piece);
	if (record->bytes->type == TYPE_DEFERRED_CALLCHAIN)
		deliver_chain(joiner, record);
	if (record->kind == RECORD_EXIT && joiner->waiting_bytes)
		stop_waiting(joiner, waiting_in(joiner, record->tid), 0, (struct scanner){ 0 });
	if (record->kind == RECORD_LOST)
		count_loss_once(joiner, &piece.record);
	vec__push(&joiner->ready, piece);
}

/* The next counter in @record's read that advanced, as a sample of its own event; or NULL. */
static const struct record *next_member(struct joiner *joiner, const struct record *record,
					const struct perf_event_attr *attr)
{
	uint64_t format = attr->read_format;
	bool group = format & PERF_FORMAT_GROUP;
	const uint64_t *counts = record->sample.counts;
	size_t times = read_format__time_words(format);

	while (joiner->next_counter < (group ? counts[0] : 1)) {
		size_t at = 1 + times + joiner->next_counter++ * read_format__counter_words(format);
		uint64_t value = counts[group ? at : 0], id = counts[group ? at + 1 : at];
		const uint64_t *event = u64_map__find(&joiner->header->event_by_id, id);
		/* An inherited counter keeps its id, but counts for each thread apart. */
		uint64_t *last = u64_map__at(&joiner->last_counts,
					     hash__pair(id, attr->inherit ? record->tid : 0));

		if (!event || value == *last)
			continue;
		joiner->member = *record;
		joiner->member.event = *event;
		joiner->member.id = id;
		/* A count falls only when a new thread has taken the tid. */
		joiner->member.sample.period = value > *last ? value - *last : value;
		*last = value;
		return &joiner->member;
	}
	return NULL;
}

const struct record *joiner__next(struct joiner *joiner)
{
	for (; joiner->next_ready < joiner->ready.len; joiner->next_ready++) {
		const struct record *record = &joiner->ready.items[joiner->next_ready].record;
		const struct perf_event_attr *attr =
			&joiner->header->events.items[record->event].attr;

		if (record->kind != RECORD_SAMPLE || !record->sample.counts ||
		    !(attr->read_format & PERF_FORMAT_ID)) {
			joiner->next_ready++;
			return record;
		}
		if ((record = next_member(joiner, record, attr)))
			return record;
		joiner->next_counter = 0;
	}
	pieces__clear(&joiner->ready);
	joiner->next_ready = 0;
	return NULL;
}
