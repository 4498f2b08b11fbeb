#include "util/profile/cost.h"

#include <math.h>

/* Standard deviations within which 99.9% of a normal distribution lies. */
#define NOISE_DEVIATIONS 3.29
/* Caches, clock speeds and neighbours move the same work by this much, however well sampled. */
#define LEAST_CHANGE 0.05

/*
 * A sampled block adds at most the square of the interval to the variance of the bytes: a larger
 * one weighs more, but its being picked was less a matter of chance.
 */
static double draws_behind_bytes(const struct table *table, const struct weight *weight)
{
	uint64_t interval = table->profile->events.items[table->view.event].attr.sample_period;
	double intervals = (double)weight->period / (double)MAX(interval, 1);

	return fmax(intervals * intervals / (double)MAX(weight->samples, 1), 1);
}

/*
 * A count of n random samples has a standard deviation of the root of n. Durations are measured,
 * not drawn, so a single long one is as sure as if a clock had sampled it each millisecond.
 */
static double draws_behind(const struct table *table, const struct weight *weight)
{
	if (table->metric->unit == UNIT_BYTES)
		return draws_behind_bytes(table, weight);

	uint64_t ticks = table->metric->is_duration ? weight->period / NSEC_PER_MSEC : 0;

	return (double)MAX(MAX(weight->samples, ticks), 1);
}

void cost__add(struct cost *cost, const struct table *table, const struct weight *weight,
	       bool per_second)
{
	double amount = (double)table__value(table, weight);

	if (per_second)
		amount *= (double)NSEC_PER_SEC / (double)MAX(table->profile->watched_time, 1);
	weight__add(&cost->weight, weight);
	cost->sum += amount;
	cost->sum_of_squares += amount * amount;
	cost->sampling_variance += amount * amount / draws_behind(table, weight);
}

/* NOISE_DEVIATIONS for a deviation that is itself an estimate: Student's t at 99.9%. */
static double deviations_for(uint32_t freedom)
{
	static const double few[] = {
		636.6, 31.60, 12.92, 8.61, 6.87, 5.96, 5.41, 5.04, 4.78, 4.59
	};

	return freedom <= ARRAY_SIZE(few) ? few[freedom - 1] : NOISE_DEVIATIONS + 12.7 / freedom;
}

/* The sum of the runs' squared distances from their mean, less what sampling accounts for. */
static double unexplained_scatter(const struct cost *cost)
{
	return cost->sum_of_squares - cost->sum * cost__mean(cost) -
	       cost->sampling_variance * (cost->runs - 1) / cost->runs;
}

double cost__noise(const struct cost *before, const struct cost *after)
{
	uint32_t freedom = before->runs + after->runs - 2;
	double sampling = before->sampling_variance / pow(before->runs, 2) +
			  after->sampling_variance / pow(after->runs, 2);
	double square = pow(NOISE_DEVIATIONS, 2) * sampling;

	if (freedom) {
		double between_runs =
			fmax(unexplained_scatter(before) + unexplained_scatter(after), 0) / freedom;

		square += pow(deviations_for(freedom), 2) * between_runs *
			  (1.0 / before->runs + 1.0 / after->runs);
	}
	return fmax(sqrt(square), LEAST_CHANGE * cost__mean(before));
}

int cost__verdict(const struct cost *before, const struct cost *after)
{
	double change = cost__mean(after) - cost__mean(before);

	return fabs(change) > cost__noise(before, after) ? COMPARE(change, 0) : 0;
}

/* What its own samples say of a share's variance. It is large where a few carry much weight. */
static double variance_of_share(struct share share)
{
	double part = share.percent / 100;
	uint64_t others = share.of_samples - share.samples;

	if (!share.samples || !others)
		return 0;
	return pow(part * (1 - part), 2) * (1.0 / (double)share.samples + 1.0 / (double)others);
}

/* A two-proportion test, less half a sample on each side so that tiny counts prove nothing. */
bool share__differs(struct share before, struct share after)
{
	if (!before.of_samples || !after.of_samples)
		return false;

	double pooled = (double)(before.samples + after.samples) /
			(double)(before.of_samples + after.of_samples);
	double reciprocals = 1.0 / (double)before.of_samples + 1.0 / (double)after.of_samples;
	double change = fabs(after.percent - before.percent) / 100 - reciprocals / 2;
	double variance = MAX(pooled * (1 - pooled) * reciprocals,
			      variance_of_share(before) + variance_of_share(after));

	return change > NOISE_DEVIATIONS * sqrt(variance);
}
