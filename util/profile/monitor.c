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
	uint64_t changes; /* to the machine, not counting what was there at the start */
	uint32_t first_dsos;
};

static void end_generation(struct monitor *monitor)
{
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
	monitor__gather(monitor);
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

int monitor__fd(const struct monitor *monitor)
{
	return sampler__fd(monitor->sampler);
}

struct gathering {
	struct monitor *monitor;
	struct batch batch;
};

static struct error *gather_record(void *context, const struct record *record)
{
	struct gathering *gathering = context;
	const struct profile_sample *sample = intake__follow(gathering->monitor->intake, record);

	if (sample && batch__add(&gathering->batch, sample)) {
		batch__count(&gathering->batch);
		batch__clear(&gathering->batch);
	}
	gathering->monitor->changes += record->kind != RECORD_SAMPLE;
	return NULL;
}

void monitor__gather(struct monitor *monitor)
{
	struct gathering gathering = { monitor, { .profile = monitor->profile } };

	error__free(
		sampler__read(monitor->sampler, (struct record_sink){ gather_record, &gathering }));
	batch__count(&gathering.batch);
	batch__deinit(&gathering.batch);
}

void monitor__stop(struct monitor *monitor)
{
	sampler__stop(monitor->sampler);
	monitor__gather(monitor);
}

struct profile *monitor__take(struct monitor *monitor, double kept)
{
	struct profile *taken = monitor->profile;

	monitor->profile = profile__decayed(taken, kept);
	intake__redirect(monitor->intake, monitor->profile);
	return taken;
}

double monitor__wear(const struct monitor *monitor)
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
