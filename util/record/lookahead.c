#include "util/record/lookahead.h"

#include "util/base/pool.h"
#include "util/unwind/unwind.h"

/* The records that a thread takes at a time: enough to be worth waking it. */
enum { SLICE_SIZE = 64 };

struct early_chain {
	const uint64_t *registers; /* the sample's; NULL if it has no chain */
	uint64_t maps_version;
	uint32_t start, length; /* in the slice's words; its stack pointers come next */
};

struct slice {
	struct early_chain chains[SLICE_SIZE];
	struct u64_vec words;
	struct chain_room room;
};

struct lookahead {
	struct pool *pool;
	struct lookahead_job job;
	VEC(struct slice) slices;
};

struct lookahead *lookahead__new(void)
{
	struct lookahead *lookahead = NEW(struct lookahead);

	lookahead->pool = pool__new();
	return lookahead;
}

void lookahead__free(struct lookahead *lookahead)
{
	if (!lookahead)
		return;
	pool__free(lookahead->pool);
	vec__for_each(slice, &lookahead->slices) {
		vec__free(&slice->words);
		chain_room__deinit(&slice->room);
	}
	vec__free(&lookahead->slices);
	free(lookahead);
}

static struct early_chain try_record(const struct lookahead_job *job, const struct record *record,
				     struct slice *slice)
{
	struct chain_room *room = &slice->room;
	uint32_t start = slice->words.len;
	uint64_t maps_version;

	if (!job->wants(job->context, record) ||
	    !machine__try_unwind(job->machine, record, room, &maps_version))
		return (struct early_chain){ 0 };
	vec__append(&slice->words, room->entries.items, room->entries.len);
	vec__append(&slice->words, room->stack_pointers.items, room->stack_pointers.len);
	return (struct early_chain){ record->sample.user_regs, maps_version, start,
				     room->entries.len };
}

static void unwind_slice(void *context, size_t index)
{
	struct lookahead *lookahead = context;
	const struct lookahead_job *job = &lookahead->job;
	struct slice *slice = &lookahead->slices.items[index];
	size_t first = index * SLICE_SIZE;

	slice->words.len = 0;
	for (size_t i = 0; i < MIN(job->count - first, SLICE_SIZE); i++)
		slice->chains[i] = try_record(job, &job->records[first + i], slice);
}

void lookahead__run(struct lookahead *lookahead, const struct lookahead_job *job, size_t threads)
{
	size_t slices = howmany(job->count, SLICE_SIZE);

	lookahead->job = (struct lookahead_job){ 0 };
	if (threads == 1 || slices == 1)
		return;
	lookahead->job = *job;
	if (slices > lookahead->slices.len)
		vec__extend(&lookahead->slices, slices - lookahead->slices.len);
	pool__run(lookahead->pool, threads, slices, unwind_slice, lookahead);
}

bool lookahead__take(const struct lookahead *lookahead, const struct record *record,
		     const struct thread *thread, struct callchain *chain)
{
	size_t index = ((uintptr_t)record - (uintptr_t)lookahead->job.records) / sizeof(*record);

	if (index >= lookahead->job.count)
		return false;

	const struct slice *slice = &lookahead->slices.items[index / SLICE_SIZE];
	const struct early_chain *early = &slice->chains[index % SLICE_SIZE];

	if (!early->registers || early->registers != record->sample.user_regs ||
	    early->maps_version != thread->maps->version)
		return false;

	const uint64_t *entries = slice->words.items + early->start;

	*chain = (struct callchain){ entries, early->length, entries + early->length };
	return true;
}
