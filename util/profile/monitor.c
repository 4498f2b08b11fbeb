#include "util/profile/monitor.h"

#include "util/profile/decay.h"
#include "util/symbol/jit-running.h"

enum { CHANGES_PER_GENERATION = 200000, NEW_DSOS_PER_GENERATION = 4000 };

struct monitor {
	struct monitor_options *options;
	struct feedback *feedback;
	struct sampler *sampler;

	/* These last for one of the sampler's generations. */
	struct srcline_chain *srclines;
	struct intake *intake;
	struct profile *profile;
	struct batch batch; /* samples that are not yet in @profile */
	struct u64_entries jit_frames; /* the index of each in @batch, and its sample's time */
	uint64_t changes; /* to the machine, not counting what was there at the start */
	uint32_t first_dsos;
};

static void count_batch(struct monitor *monitor)
{
	batch__count(&monitor->batch);
	batch__clear(&monitor->batch);
	monitor->jit_frames.len = 0;
}

/* NULL unless @frame is in code that a JIT made. */
static struct dso *jit_of(const struct monitor *monitor, const struct frame *frame)
{
	struct dso *dso = profile__dso(monitor->profile, frame->dso);

	return dso && dso__kind(dso) == DSO_JIT ? dso : NULL;
}

static struct error *take_record(void *context, const struct record *record)
{
	struct monitor *monitor = context;
	size_t first = monitor->batch.frames.len;

	intake__count(monitor->intake, record, &monitor->batch);
	for (size_t i = first; i < monitor->batch.frames.len; i++) {
		struct dso *jit = jit_of(monitor, &monitor->batch.frames.items[i]);

		if (jit) {
			dso__watch_running_jit(jit, record->time);
			vec__push(&monitor->jit_frames, (struct u64_entry){ i, record->time });
		}
	}
	monitor->changes += record->kind != RECORD_SAMPLE;
	return NULL;
}

static void end_generation(struct monitor *monitor)
{
	batch__deinit(&monitor->batch);
	monitor->batch = (struct batch){ 0 };
	vec__free(&monitor->jit_frames);
	intake__free(TAKE(monitor->intake));
	profile__free(TAKE(monitor->profile));
	srcline_chain__free(TAKE(monitor->srclines));
}

static struct error *begin_generation(struct monitor *monitor)
{
	const struct monitor_options *options = monitor->options;
	struct dsos *dsos = sampler__dsos(monitor->sampler);

	TRY(srcline_chain__new(&options->srclines, monitor->feedback, &monitor->srclines));
	monitor->profile = profile__new(dsos, monitor->srclines, options->detail,
					monitor->feedback);
	TRY(intake__new(monitor->profile, sampler__header(monitor->sampler), true,
			&options->selection, &monitor->intake));
	monitor->batch.profile = monitor->profile;
	TRY(sampler__read(monitor->sampler, (struct record_sink){ take_record, monitor }));
	monitor->changes = 0;
	monitor->first_dsos = dsos__count(dsos);
	return NULL;
}

struct error *monitor__new(struct monitor_options *options, const struct target *target,
			   struct feedback *feedback, struct monitor **monitor)
{
	AUTO(monitor) struct monitor *new = NEW(struct monitor);

	new->options = options;
	new->feedback = feedback;
	options->sampler.renewable = true;
	TRY(sampler__new(&options->sampler, target, feedback, &new->sampler));
	TRY(sampler__start(new->sampler));
	TRY(begin_generation(new));
	*monitor = TAKE(new);
	return NULL;
}

void monitor__free(struct monitor *monitor)
{
	if (!monitor)
		return;
	end_generation(monitor);
	sampler__free(monitor->sampler);
	free(monitor);
}

void monitor__connect(struct monitor *monitor, struct sampling_loop *loop)
{
	loop->sampler = monitor->sampler;
	loop->sink = (struct record_sink){ take_record, monitor };
}

struct profile *monitor__take(struct monitor *monitor, double kept)
{
	struct profile *taken = monitor->profile;

	count_batch(monitor);
	monitor->batch.profile = monitor->profile = profile__decayed(taken, kept);
	intake__redirect(monitor->intake, monitor->profile);
	return taken;
}

static void add_place(const struct monitor *monitor, struct frame *frame, uint64_t time,
		      struct jit_places *places)
{
	struct dso *jit = jit_of(monitor, frame);

	if (jit)
		vec__push(places, (struct jit_place){ jit, &frame->offset, time });
}

/* A frame that changes is not found by its hash, so it has a twin until the next decay. */
void monitor__follow_jits(struct monitor *monitor)
{
	AUTO_VEC struct jit_places places = { 0 };

	vec__for_each(frame, &monitor->profile->frames)
		add_place(monitor, frame, 0, &places);
	vec__for_each(entry, &monitor->jit_frames)
		add_place(monitor, &monitor->batch.frames.items[entry->key], entry->value, &places);
	dsos__follow_running_jits(monitor->profile->dsos, &places);
}

double monitor__growth(const struct monitor *monitor)
{
	uint32_t new_dsos = dsos__count(monitor->profile->dsos) - monitor->first_dsos;

	return MAX((double)monitor->changes / CHANGES_PER_GENERATION,
		   (double)new_dsos / NEW_DSOS_PER_GENERATION);
}

struct error *monitor__renew(struct monitor *monitor)
{
	end_generation(monitor);
	sampler__renew(monitor->sampler);
	return begin_generation(monitor);
}
