#include "util/profile/waits.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "util/data/extras.h"
#include "util/event/made-up.h"
#include "util/profile/sample-context.h"
#include "util/profile/selection.h"
#include "util/profile/stack-reader.h"

/* Where a thread waits for work to come, or for another to finish. As fnmatch() takes them. */
static const char *const idle_functions[] = {
	"__*_sys_epoll_*wait*",	 "__*_sys_*poll",
	"do_restart_poll",	 "__*_sys_*select*",
	"__*_sys_accept*",	 "__*_sys_rt_sigtimedwait",
	"__*_sys_rt_sigsuspend", "__*_sys_pause",
	"__*_sys_wait4",	 "__*_sys_waitid",
	"*pthread_cond_*wait*",	 "*pthread_*join*",
	"*Condvar::wait*",	 "runtime.stopm",
	"runtime.sysmon",	 NULL,
};

/* A program may build its locks on those, as PostgreSQL does on epoll. */
static const char *const locking_functions[] = { "*Lock*", "lock*", "*[_:.]lock*", "*rwlock*",
						 NULL };

static const char *const states[MADE_UP_EVENT_COUNT] = {
	[MADE_UP_ON_CPU] = "running",
	[MADE_UP_RUNQUEUE] = "runnable",
	[MADE_UP_OFF_CPU] = "blocked",
};

void wait_names__deinit(struct wait_names *names)
{
	profile__free(names->scratch);
	intern_table__deinit(&names->frames);
	vec__free(&names->stack);
	u64_map__deinit(&names->wakers);
	u64_map__deinit(&names->waker_stacks);
	u64_map__deinit(&names->locks);
	u64_map__deinit(&names->idle_stacks);
	arena__deinit(&names->arena);
}

static const char *state_of(const struct recorded_event *event)
{
	return states[event_attr__made_up(&event->attr, event->name)];
}

bool waits__is_stretch(UNUSED const struct attribute *attribute, const struct recorded_event *event)
{
	return state_of(event);
}

bool waits__is_blocked(UNUSED const struct attribute *attribute, const struct recorded_event *event)
{
	return state_of(event) == states[MADE_UP_OFF_CPU];
}

bool waits__read_state(struct sample_context *context, struct attribute_value *value)
{
	value->text = state_of(&context->header->events.items[context->record->event]);
	return true;
}

typedef void describer(struct sample_context *context, struct strbuf *out);

/* What @describe says, which it is asked only once for each @key. */
static const char *remembered(struct sample_context *context, struct u64_map *texts, uint64_t key,
			      describer *describe)
{
	uint64_t *text = u64_map__at(texts, key);

	if (!*text) {
		strbuf__clear(&context->text);
		describe(context, &context->text);
		*text = (uintptr_t)arena__strdup(&context->waits.arena,
						 strbuf__text(&context->text));
	}
	return (const char *)(uintptr_t)*text;
}

static struct profile *scratch_of(struct sample_context *context)
{
	struct wait_names *names = &context->waits;
	const struct profile *profile = context->profile;

	if (!names->scratch) {
		names->scratch = profile__new(profile->dsos, profile->srclines, PROFILE_STACKS,
					      profile->feedback);
		vec__for_each(frame, &names->scratch->frames)
			intern_table__add(&names->frames, frame, sizeof(*frame));
	}
	return names->scratch;
}

/* Fills @functions with those of @frames, innermost first, as handles in the scratch profile. */
static void name_frames(struct sample_context *context, const struct frame *frames, size_t depth,
			int detail, struct u32_vec *functions)
{
	struct wait_names *names = &context->waits;
	struct profile *scratch = scratch_of(context);

	names->stack.len = 0;
	for (const struct frame *frame = frames; frame < frames + depth; frame++) {
		vec__push(&names->stack, intern_table__add(&names->frames, frame, sizeof(*frame)));
		if (*vec__last(&names->stack) == scratch->frames.len)
			vec__push(&scratch->frames, *frame);
	}

	const struct naming *naming = profile__naming(scratch, detail);

	vec__for_each(frame, &names->stack) {
		struct frame_sites sites = naming->frames.items[*frame];

		for (uint32_t i = 0; i < sites.count; i++)
			vec__push(functions, profile__site(scratch, sites.sites[i])->function);
	}
}

static struct extra waker_of(const struct sample_context *context)
{
	return sample__extra(&context->record->sample, EXTRA_WAKER);
}

/* The name of an interrupt or another program; or NULL. */
static const char *external_waker(const struct sample_context *context)
{
	struct extra name = sample__extra(&context->record->sample, EXTRA_WAKER_NAME);

	return name.size && memchr(name.words, '\0', name.size) ? (const char *)name.words : NULL;
}

/* NULL unless it is one of those that were recorded. */
static const struct thread *waking_thread(const struct sample_context *context)
{
	struct extra waker = waker_of(context);

	if (waker.size < sizeof(uint64_t) || external_waker(context))
		return NULL;
	return machine__thread(context->machine, waker.words[0] >> 32, (uint32_t)waker.words[0]);
}

/* The waker's chain is read as if it were that of a sample. */
static void name_waker_frames(struct sample_context *context, struct u32_vec *functions)
{
	struct extra waker = waker_of(context);
	uint32_t length = waker.size / sizeof(uint64_t) - 1;

	if (length < 2)
		return;

	struct record record = {
		.cpumode = PERF_RECORD_MISC_USER,
		.time = context->record->time,
		.sample = { .ip = waker.words[2],
			    .callchain = waker.words + 1,
			    .callchain_length = length },
	};
	struct sample_context of_waker = { scratch_of(context), context->selection,
					   context->header,	context->machine,
					   .record = &record,	.thread = waking_thread(context) };
	SCOPED(stack_reader) struct stack_reader reader = { .context = &of_waker };
	struct profile_sample sample;

	stack_reader__read(&reader, &sample);
	name_frames(context, sample.frames, sample.depth, PROFILE_INLINES, functions);
}

/* Without a function of the user's own, as in an interpreter, the thread says most. */
static void describe_waker(struct sample_context *context, struct strbuf *out)
{
	AUTO_VEC struct u32_vec functions = { 0 };

	name_waker_frames(context, &functions);
	vec__for_each(handle, &functions) {
		const struct function *function = profile__function(context->waits.scratch,
								    *handle);

		if (function->own) {
			strbuf__puts(out, function->name);
			return;
		}
	}
	strbuf__printf(out, "[%s]", waking_thread(context)->comm);
}

static void describe_waker_stack(struct sample_context *context, struct strbuf *out)
{
	AUTO_VEC struct u32_vec functions = { 0 };

	name_waker_frames(context, &functions);
	vec__for_each(handle, &functions)
		strbuf__printf(out, "%s%s", out->len ? " < " : "",
			       profile__function(context->waits.scratch, *handle)->name);
}

static bool read_outsider(struct sample_context *context, struct attribute_value *value)
{
	const char *name = external_waker(context);

	strbuf__clear(&context->text);
	strbuf__printf(&context->text, "[%s]", name ?: "");
	value->text = strbuf__text(&context->text);
	return name;
}

static bool read_waker_text(struct sample_context *context, struct u64_map *texts,
			    describer *describe, struct attribute_value *value)
{
	const struct thread *thread = waking_thread(context);
	struct extra waker = waker_of(context);

	if (!thread)
		return read_outsider(context, value);
	value->text = remembered(context, texts,
				 hash__mix(hash__bytes(waker.words, waker.size), thread->serial),
				 describe);
	return true;
}

bool waits__read_waker(struct sample_context *context, struct attribute_value *value)
{
	return read_waker_text(context, &context->waits.wakers, describe_waker, value);
}

bool waits__read_waker_stack(struct sample_context *context, struct attribute_value *value)
{
	return read_waker_text(context, &context->waits.waker_stacks, describe_waker_stack, value);
}

/* As the key "tid" shows a thread. */
bool waits__read_waker_thread(struct sample_context *context, struct attribute_value *value)
{
	struct extra waker = waker_of(context);

	if (waker.size < sizeof(uint64_t))
		return read_outsider(context, value);
	strbuf__clear(&context->text);
	strbuf__printf(&context->text, "%u:%s", (uint32_t)waker.words[0],
		       external_waker(context) ?: waking_thread(context)->comm);
	value->text = strbuf__text(&context->text);
	return true;
}

static uint64_t lock_of(const struct sample_context *context)
{
	return sample__number(&context->record->sample, EXTRA_LOCK, 0);
}

static void describe_lock(struct sample_context *context, struct strbuf *out)
{
	struct global_variable variable;

	if (!variable_index__find(&context->variables, context->thread->maps, lock_of(context),
				  &variable) ||
	    !variable.name)
		strbuf__printf(out, "%#" PRIx64, lock_of(context));
	else if (variable.offset)
		strbuf__printf(out, "%s+%#" PRIx64, variable.name, variable.offset);
	else
		strbuf__puts(out, variable.name);
}

bool waits__read_lock(struct sample_context *context, struct attribute_value *value)
{
	uint64_t lock = lock_of(context);

	if (lock)
		value->text = remembered(context, &context->waits.locks,
					 hash__pair(lock, context->thread->serial), describe_lock);
	return lock;
}

static bool matches(const char *const *patterns, const char *name)
{
	while (*patterns && fnmatch(*patterns, name, 0))
		patterns++;
	return *patterns;
}

/* None of the usual functions is ever only inlined, so they need no debug info. */
static bool judge_idleness(struct sample_context *context)
{
	const struct words *chosen = &context->selection->idle_functions;
	AUTO_VEC struct u32_vec functions = { 0 };
	bool idle = false;

	name_frames(context, context->frames, context->depth, chosen->len ? PROFILE_INLINES : 0,
		    &functions);
	vec__for_each(handle, &functions) {
		const struct function *function = profile__function(context->waits.scratch,
								    *handle);

		if (!chosen->len && function->level == '.' &&
		    matches(locking_functions, function->bare_name))
			return false;
		idle |= !chosen->len && matches(idle_functions, function->bare_name);
		vec__for_each(name, chosen)
			idle |= profile__function_answers_to(context->waits.scratch, function,
							     *name);
	}
	return idle;
}

bool sample_context__is_idle(struct sample_context *context)
{
	enum { UNJUDGED, BUSY, IDLE };

	if (!waits__is_blocked(NULL, &context->header->events.items[context->record->event]))
		return false;

	uint64_t *verdict = u64_map__at(&context->waits.idle_stacks,
					hash__bytes(context->frames,
						    context->depth * sizeof(*context->frames)));

	if (*verdict == UNJUDGED)
		*verdict = judge_idleness(context) ? IDLE : BUSY;
	return *verdict == IDLE;
}
