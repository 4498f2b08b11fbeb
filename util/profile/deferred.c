#include "util/profile/deferred.h"

#include "util/data/stream.h"
#include "util/profile/chain.h"
#include "util/profile/stack-reader.h"

enum {
	/* Of records. Stacks then take about a millisecond, and their pages are still resident. */
	MOST_BYTES = 2 << 20,
	MOST_SNAPSHOTS = 256,
	CACHE_BITS = 15,
	ANY_AGE = 0,
};

struct deferred_stack {
	uint64_t ip;
	const uint64_t *chain;
	uint32_t chain_length;
	uint32_t sample; /* in the batch */
	uint16_t snapshot;
	uint8_t cpumode;
	bool is_copy; /* the chain is to be unwound from the next of the copies */
};

/* One that CFI alone did not unwind. */
struct hard_stack {
	const struct deferred_stack *stack;
	const struct record *copy;
};

/* Programs map memory all the time, which leaves the frames in their code as they were. */
struct cached_frame {
	uint64_t address;
	uint64_t space; /* the code's version, and how to take the address; 0 if unused */
	uint32_t age; /* which version of the maps since then; ANY_AGE for a frame in code */
	uint32_t handle;
};

struct cache_miss {
	struct cached_frame key;
	uint32_t position; /* in the batch's handles */
};

struct deferred {
	struct batch *batch;
	size_t most_frames;

	VEC(struct deferred_stack) stacks;
	VEC(struct record) copies;
	size_t bytes;
	VEC(struct snapshot) snapshots;
	struct u64_map snapshot_numbers; /* by the version of the user's maps */
	uint16_t last_snapshot;

	struct unwinder *unwinder; /* made for the first copy */
	struct unwinder **shared_unwinder;
	VEC(struct hard_stack) hard_stacks;
	struct snapshot *maps; /* of the stack that is being read */
	struct cached_frame *cache;
	VEC(struct cache_miss) misses;
	VEC(struct frame) missed_frames;
	struct u32_vec missed_handles;
	struct sampled_dsos sampled_dsos;
};

struct deferred *deferred__new(struct batch *batch, size_t most_frames,
			       struct unwinder **shared_unwinder)
{
	struct deferred *deferred = NEW(struct deferred);

	deferred->batch = batch;
	deferred->most_frames = most_frames;
	deferred->shared_unwinder = shared_unwinder;
	return deferred;
}

void deferred__free(struct deferred *deferred)
{
	if (!deferred)
		return;
	deferred__clear(deferred);
	unwinder__free(deferred->unwinder);
	vec__free(&deferred->stacks);
	vec__free(&deferred->copies);
	vec__free(&deferred->hard_stacks);
	vec__free(&deferred->snapshots);
	vec__free(&deferred->misses);
	vec__free(&deferred->missed_frames);
	vec__free(&deferred->missed_handles);
	vec__free(&deferred->sampled_dsos);
	free(deferred->cache);
	free(deferred);
}

static inline bool is_current(const struct deferred *deferred, size_t snapshot,
			      const struct sample_context *context)
{
	return snapshot__is_of(&deferred->snapshots.items[snapshot], context->thread->maps,
			       context->kernel_maps);
}

static NOINLINE uint16_t find_snapshot(struct deferred *deferred,
				       const struct sample_context *context)
{
	uint64_t *number = u64_map__at(&deferred->snapshot_numbers, context->thread->maps->version);

	if (!*number || !is_current(deferred, *number - 1, context)) {
		snapshot__take(vec__add(&deferred->snapshots), context->thread->maps,
			       context->kernel_maps);
		*number = deferred->snapshots.len;
	}
	return *number - 1;
}

bool deferred__add(struct deferred *deferred, const struct sample_context *context)
{
	const struct record *record = context->record;
	struct callchain chain = callchain__of(record);
	bool is_copy = record->sample.user_regs_abi && deferred->most_frames > 1;

	if (unlikely(!deferred->snapshots.len ||
		     !is_current(deferred, deferred->last_snapshot, context)))
		deferred->last_snapshot = find_snapshot(deferred, context);
	*vec__add(&deferred->stacks) = (struct deferred_stack){
		record->sample.ip,
		chain.entries,
		chain.length,
		deferred->batch->samples.len - 1,
		deferred->last_snapshot,
		record->cpumode,
		is_copy,
	};
	if (unlikely(is_copy)) {
		vec__push(&deferred->copies, *record);
		if (!deferred->unwinder)
			deferred->unwinder = machine__new_unwinder(context->machine);
		if (!*deferred->shared_unwinder)
			*deferred->shared_unwinder = machine__new_unwinder(context->machine);
	}
	deferred->bytes += record->bytes->size;
	return deferred->bytes >= MOST_BYTES || deferred->snapshots.len >= MOST_SNAPSHOTS;
}

bool deferred__add_alike(struct deferred *deferred, const struct sample_context *context,
			 const struct plain_layout *layout, uint32_t chain_limit,
			 struct record_span *span)
{
	struct batch *batch = deferred->batch;
	struct profile *profile = batch->profile;
	const struct pending_sample model = *vec__last(&batch->samples);
	const struct plain_layout words = *layout;
	struct record_span rest = *span;
	struct weight total = { 0 };
	struct plain_sample sample;

	for (size_t size;
	     batch->samples.len < BATCH_SAMPLES &&
	     (size = plain_sample__read(&sample, rest, &words, context->record->bytes)) &&
	     sample.chain_length < chain_limit && cpumode__is_host(sample.cpumode);
	     rest.next += size) {
		struct callchain chain = callchain__in_mode(sample.chain, sample.chain_length,
							    sample.cpumode);
		struct pending_sample *pending = vec__add(&batch->samples);

		__builtin_prefetch(rest.next + READ_AHEAD);
		*pending = model;
		pending->tally.weight = (struct weight){ 1, sample.period, sample.period };
		weight__add(&total, &(struct weight){ 1, sample.period, sample.period });
		if (profile->detail & PROFILE_TIMES)
			profile__place_in_time(profile, pending, sample.time);
		else
			profile__extend_time(profile, sample.time, sample.time);
		*vec__add(&deferred->stacks) = (struct deferred_stack){
			sample.ip,
			chain.entries,
			chain.length,
			batch->samples.len - 1,
			deferred->last_snapshot,
			sample.cpumode,
			false,
		};
	}
	weight__add(&profile->events.items[model.tally.key.event].total, &total);
	*span = rest;
	return batch->samples.len >= BATCH_SAMPLES;
}

static inline struct cached_frame key_of(const struct snapshot *maps, struct chain_link link)
{
	bool is_user = link.cpumode == PERF_RECORD_MISC_USER;
	uint64_t version = is_user ? maps->user.code_version : kernel_maps__version(&maps->kernel);

	return (struct cached_frame){ link.address,
				      (version + 1) << 4 | link.cpumode << 1 | link.is_return,
				      is_user ? maps->user.version - version + 1 : 1, NO_HANDLE };
}

static inline struct cached_frame *cache_slot(const struct deferred *deferred,
					      struct cached_frame key)
{
	const uint64_t golden = 0x9e3779b97f4a7c15;

	return &deferred->cache[(key.address + (key.space << 24)) * golden >> (64 - CACHE_BITS)];
}

static inline bool holds(const struct cached_frame *slot, struct cached_frame key)
{
	return slot->address == key.address && slot->space == key.space &&
	       (slot->age == ANY_AGE || slot->age == key.age);
}

/* Where a frame goes when another takes its slot. */
static inline struct cached_frame *second_slot(const struct deferred *deferred,
					       const struct cached_frame *first)
{
	return &deferred->cache[(first - deferred->cache) ^ 1];
}

/* Returns NO_HANDLE for a frame that is still to be entered. */
static NOINLINE uint32_t look_further(struct deferred *deferred, uint64_t address, uint8_t cpumode,
				      bool is_return)
{
	struct chain_link link = { address, cpumode, is_return, false };
	struct cached_frame key = key_of(deferred->maps, link);
	const struct cached_frame *second = second_slot(deferred, cache_slot(deferred, key));

	if (holds(second, key))
		return second->handle;

	const struct map *map = snapshot__find(deferred->maps, cpumode, address - is_return);

	if (map && dso__kind(map->dso) != DSO_MEMORY)
		key.age = ANY_AGE;
	*vec__add(&deferred->misses) = (struct cache_miss){ key, deferred->batch->handles.len };
	*vec__add(&deferred->missed_frames) = sampled_dsos__frame(&deferred->sampled_dsos, map,
								  link, 0);
	return NO_HANDLE;
}

static ALWAYS_INLINE void look_up(void *context, struct chain_link link)
{
	struct deferred *deferred = context;
	struct cached_frame key = key_of(deferred->maps, link);
	const struct cached_frame *cached = cache_slot(deferred, key);
	uint32_t handle = cached->handle;

	if (unlikely(link.is_truncation))
		handle = FRAME_TRUNCATED;
	else if (unlikely(!holds(cached, key)))
		handle = look_further(deferred, link.address, link.cpumode, link.is_return);
	vec__push(&deferred->batch->handles, handle);
}

static inline struct chain_link sampled_link(const struct deferred_stack *stack)
{
	return (struct chain_link){ stack->ip, .cpumode = stack->cpumode };
}

/* Sampled addresses vary the most, so they are the least likely to be in the CPU's own cache. */
static ALWAYS_INLINE void prefetch(const struct deferred *deferred,
				   const struct deferred_stack *stack)
{
	__builtin_prefetch(cache_slot(deferred, key_of(&deferred->snapshots.items[stack->snapshot],
						       sampled_link(stack))));
	if (deferred->most_frames > 1 && stack->chain_length) {
		__builtin_prefetch(stack->chain);
		__builtin_prefetch(&stack->chain[stack->chain_length - 1]);
	}
}

static ALWAYS_INLINE void look_up_all(struct deferred *deferred, const struct deferred_stack *stack,
				      struct callchain chain)
{
	struct batch *batch = deferred->batch;
	struct pending_sample *sample = &batch->samples.items[stack->sample];

	deferred->maps = &deferred->snapshots.items[stack->snapshot];
	sample->first_frame = batch->handles.len;
	chain__visit(sampled_link(stack), chain, deferred->most_frames, look_up, deferred);
	sample->depth = batch->handles.len - sample->first_frame;
}

static struct maps *user_maps(const struct deferred *deferred, const struct deferred_stack *stack)
{
	return &deferred->snapshots.items[stack->snapshot].user;
}

static ALWAYS_INLINE void prefetch_link(void *context, struct chain_link link)
{
	const struct deferred *deferred = context;

	__builtin_prefetch(cache_slot(deferred, key_of(deferred->maps, link)));
}

static NOINLINE void unwind(struct deferred *deferred, const struct deferred_stack *stack,
			    const struct record *copy)
{
	struct callchain chain;

	if (!unwinder__follow_cfi(deferred->unwinder, user_maps(deferred, stack), copy, &chain)) {
		vec__push(&deferred->hard_stacks, (struct hard_stack){ stack, copy });
		return;
	}
	deferred->maps = &deferred->snapshots.items[stack->snapshot];
	chain__visit(sampled_link(stack), chain, deferred->most_frames, prefetch_link, deferred);
	look_up_all(deferred, stack, chain);
}

void deferred__read(struct deferred *deferred)
{
	const struct record *copy = deferred->copies.items;

	if (deferred->stacks.len && !deferred->cache)
		deferred->cache = mem__zalloc_table(1 << CACHE_BITS, sizeof(*deferred->cache));
	for (size_t i = 0, count = deferred->stacks.len; i < count; i++) {
		const struct deferred_stack *stack = &deferred->stacks.items[i];

		if (i + ITEMS_AHEAD < count)
			prefetch(deferred, stack + ITEMS_AHEAD);
		if (unlikely(stack->is_copy))
			unwind(deferred, stack, copy++);
		else
			look_up_all(deferred, stack,
				    (struct callchain){ stack->chain, stack->chain_length, NULL });
	}
}

void deferred__enter_frames(struct deferred *deferred)
{
	vec__for_each(hard, &deferred->hard_stacks)
		look_up_all(deferred, hard->stack,
			    unwinder__callchain(*deferred->shared_unwinder,
						user_maps(deferred, hard->stack), hard->copy,
						NULL));

	size_t count = deferred->misses.len;
	uint32_t *handles = vec__extend(&deferred->missed_handles, count);

	profile__frames(deferred->batch->profile, deferred->missed_frames.items, count, handles);
	for (size_t i = 0; i < count; i++) {
		struct cache_miss *miss = &deferred->misses.items[i];
		struct cached_frame *slot = cache_slot(deferred, miss->key);

		deferred->batch->handles.items[miss->position] = miss->key.handle = handles[i];
		if (!holds(slot, miss->key) && slot->space)
			*second_slot(deferred, slot) = *slot;
		*slot = miss->key;
	}
}

void deferred__clear(struct deferred *deferred)
{
	vec__for_each(snapshot, &deferred->snapshots)
		snapshot__deinit(snapshot);
	u64_map__deinit(&deferred->snapshot_numbers);
	deferred->stacks.len = deferred->copies.len = deferred->snapshots.len = 0;
	deferred->misses.len = deferred->missed_frames.len = deferred->missed_handles.len = 0;
	deferred->hard_stacks.len = deferred->bytes = 0;
}
