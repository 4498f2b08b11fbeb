/*
 * What a row, or a whole program, costs over one or more runs, and whether two costs really differ.
 *
 * A run of a command costs its total. A recording of something that was already running can be of
 * any length, so it costs its total for each second that it was watched.
 */
#pragma once

#include "util/profile/table.h"

struct cost {
	uint32_t runs;
	struct weight weight; /* of all runs together */
	double sum, sum_of_squares; /* of the runs' costs */
	double sampling_variance; /* of @sum */
};

/* Adds what @weight of @table costs. The caller counts the runs, as one may have nothing to add. */
void cost__add(struct cost *cost, const struct table *table, const struct weight *weight,
	       bool per_second);

/* The cost of one run. */
static inline struct cost table__cost(const struct table *table, const struct weight *weight,
				      bool per_second)
{
	struct cost cost = { .runs = 1 };

	cost__add(&cost, table, weight, per_second);
	return cost;
}

/* In the metric's unit. */
static inline double cost__mean(const struct cost *cost)
{
	return cost->runs ? cost->sum / cost->runs : 0;
}

/*
 * The change that chance would exceed once in a thousand. With one run on each side, that is the
 * luck of sampling; with more, also how much the runs differ among themselves.
 */
double cost__noise(const struct cost *before, const struct cost *after);

/* 1 if the cost grew beyond noise, -1 if it shrank, and else 0. */
int cost__verdict(const struct cost *before, const struct cost *after);

/* A part of a whole, as weight and as the number of samples behind that. */
struct share {
	double percent;
	uint64_t samples, of_samples;
};

/* Whether two shares differ by more than sampling alone makes them once in a thousand times. */
bool share__differs(struct share before, struct share after);
