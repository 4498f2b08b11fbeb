#include "util/profile/monitor.h"

#include "util/profile/decay.h"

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
	uint64_t changes; /* to the machine, not counting what was there at the start */
	uint32_t first_dsos;
};

static void count_batch(struct monitor *monitor)
{
	batch__count(&monitor->batch);
	batch__clear(&monitor->batch);
}

static struct error *take_record(void *context, const struct record *record)
{
	struct monitor *monitor = context;

	intake__count(monitor->intake, record, &monitor->batch);
	monitor->changes += record->kind != RECORD_SAMPLE;
	return NULL;
}

static void end_generation(struct monitor *monitor)
{
	batch__deinit(&monitor->batch);
	monitor->batch = (struct batch){ 0 };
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

/* A hash of its name; 0 unless @frame is in named code that a JIT made. */
static uint64_t jit_name(const struct profile *profile, const struct frame *frame)
{
	struct dso *dso = profile__dso(profile, frame->dso);
	const struct symbol *symbol = NULL;

	if (dso && dso__kind(dso) == DSO_JIT)
		symbol = dso__find_symbol(dso, dso__address(dso, frame->offset));
	return symbol ? hash__bytes(symbol->name, strlen(symbol->name)) : 0;
}

static void note_jit_names(const struct profile *profile, struct u64_vec *names)
{
	vec__for_each(frame, &profile->frames)
		vec__push(names, jit_name(profile, frame));
}

/* Returns whether any frame has lost the name that it had @before. */
static bool mark_replaced_code(struct profile *profile, const struct u64_vec *before)
{
	bool any = false;

	for (size_t i = 0; i < before->len; i++) {
		struct frame *frame = &profile->frames.items[i];

		if (before->items[i] && before->items[i] != jit_name(profile, frame)) {
			frame->offset = JIT_REPLACED_CODE;
			any = true;
		}
	}
	return any;
}

void monitor__reload_jits(struct monitor *monitor, struct profile *taken)
{
	AUTO_VEC struct u64_vec in_taken = { 0 }, in_kept = { 0 };

	note_jit_names(taken, &in_taken);
	note_jit_names(monitor->profile, &in_kept);
	dsos__forget_stale_jits(taken->dsos);
	mark_replaced_code(taken, &in_taken);
	/* Samples find their frames by a hash of the offset, which only a copy has right again. */
	if (mark_replaced_code(monitor->profile, &in_kept))
		profile__free(monitor__take(monitor, 1));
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
