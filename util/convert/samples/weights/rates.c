// SPDX-License-Identifier: GPL-2.0
/*
 * Between a server's system calls, time goes on cold caches and on other threads' locks, and says
 * little about how often code runs. The recorder therefore counts some instructions there with a
 * hardware breakpoint. This scales the traces until they agree with those rates, by the
 * Richardson-Lucy iteration. Only the proportions among the rates are used.
 */
#include "util/convert/samples/weights/batch.h"

#define ROUNDS 8
/* The weight of a trace's estimate, as a share of the evidence that an average trace gets. */
#define PRIOR_SHARE 0.06
/* An instruction needs this many measurements, and this many traces through it meanwhile. */
#define LEAST_MEASUREMENTS 3
#define LEAST_TRACES 2
/* No recording has this many instructions measured in one batch. It bounds the work. */
#define MAX_PROBES 4096
/* Measurements vary by at least this share, even if a few of them happen to agree. */
#define LEAST_NOISE 0.2

/* An instruction that was measured, at even intervals from @since to @until. */
struct probe {
	u64 place, since, until;
	double measurements, rate;
	double variance; /* of ->rate, which is their mean */
	double periods; /* of all the traces in that time */
	u32 traces; /* how many of those went through it */
	double executions,
		executions_meanwhile; /* according to the traces, in all and in that time */
};

/* The executions of a probe that one trace stands for. */
struct term {
	struct trace *trace;
	struct probe *probe;
	double executions;
};

struct rate_fit {
	struct batch *batch;
	VEC(struct probe) probes; /* sorted by place */
	VEC(struct term) terms; /* sorted by trace */
};

static int by_place_and_time(const void *left, const void *right)
{
	const struct batch_rate *a = left, *b = right;

	return compare(a->place, b->place) ?: compare(a->time, b->time);
}

static bool probe__spans(const struct probe *probe, const struct trace *trace)
{
	u64 margin = (probe->until - probe->since) / (2 * (probe->measurements - 1));

	return trace->time + margin >= probe->since && trace->time <= probe->until + margin;
}

static void rate_fit__list_probes(struct rate_fit *fit)
{
	const struct batch_rate *rates = fit->batch->rates.v;

	vec__sort(&fit->batch->rates, by_place_and_time);
	for (size_t first = 0, end = 0; first < fit->batch->rates.nr && fit->probes.nr < MAX_PROBES;
	     first = end) {
		struct probe probe = { .place = rates[first].place, .since = rates[first].time };
		double squares = 0;

		for (; end < fit->batch->rates.nr && rates[end].place == probe.place; end++) {
			probe.until = rates[end].time;
			probe.rate += rates[end].rate;
			squares += rates[end].rate * rates[end].rate;
		}
		probe.measurements = end - first;
		probe.rate /= probe.measurements;
		if (probe.measurements < LEAST_MEASUREMENTS || !probe.rate)
			continue;
		probe.variance = fmax(squares / probe.measurements - probe.rate * probe.rate,
				      pow(LEAST_NOISE * probe.rate, 2)) /
				 (probe.measurements - 1);
		vec__for_each(&fit->batch->traces, trace)
			probe.periods += probe__spans(&probe, trace) ? trace->period : 0;
		vec__push(&fit->probes, probe);
	}
}

static void rate_fit__list_terms(struct rate_fit *fit)
{
	const struct batch *batch = fit->batch;
	size_t *first_probes = xcalloc(batch->nr_ranges, sizeof(*first_probes));
	struct probe *end = fit->probes.v + fit->probes.nr;

	for (size_t i = 0; i < batch->nr_ranges; i++)
		first_probes[i] = vec__count_below(&fit->probes, place,
						   batch->ranges[i].start ?: UINT64_MAX);
	vec__for_each(&batch->traces, trace) {
		trace__for_each_visit(batch, trace, visit)
			for (struct probe *probe = fit->probes.v + first_probes[visit->range];
			     probe < end && probe->place <= batch->ranges[visit->range].from;
			     probe++)
				probe->executions += visit->executions;
		vec__for_each(&fit->probes, probe) {
			if (!probe->executions)
				continue;
			vec__push(&fit->terms, { trace, probe, probe->executions });
			probe->traces += probe__spans(probe, trace);
			probe->executions = 0;
		}
	}
	free(first_probes);
}

static void rate_fit__add_up(struct rate_fit *fit)
{
	vec__for_each(&fit->probes, probe)
		probe->executions = probe->executions_meanwhile = 0;
	vec__for_each(&fit->terms, term) {
		double executions = term->executions * term->trace->scale;

		term->probe->executions += executions;
		if (probe__spans(term->probe, term->trace))
			term->probe->executions_meanwhile += executions;
	}
}

/* Return the measured rate over the one that the traces give. */
static double probe__ratio(const struct probe *probe)
{
	return probe->rate * probe->periods / probe->executions_meanwhile;
}

/*
 * Move each rate towards what the traces give, by as much as the noise of the measurements explains
 * their differences. Traces that are right to begin with are then left nearly as they are.
 */
static void rate_fit__shrink(struct rate_fit *fit, double unit)
{
	double bias = 0, nr = 0;

	vec__for_each(&fit->probes, probe) {
		if (probe->traces < LEAST_TRACES)
			continue;
		bias += pow(log(probe__ratio(probe) / unit), 2) -
			probe->variance / pow(probe->rate, 2);
		nr++;
	}
	bias = fmax(bias / nr, 0);
	vec__for_each(&fit->probes, probe) {
		double noise = probe->variance / pow(probe->rate, 2);

		if (probe->traces >= LEAST_TRACES)
			probe->rate /= pow(probe__ratio(probe) / unit, noise / (noise + bias));
	}
}

/* Scale each trace by the mean ratio of the probes that it goes through, in the given @unit. */
static void rate_fit__step(struct rate_fit *fit, double unit, double prior)
{
	const struct term *term = fit->terms.v, *end = term + fit->terms.nr;

	while (term < end) {
		struct trace *trace = term->trace;
		double evidence = prior, sum = prior / trace->scale;

		for (; term < end && term->trace == trace; term++) {
			const struct probe *probe = term->probe;
			double weight = probe->measurements * term->executions / probe->executions;

			if (probe->traces < LEAST_TRACES)
				continue;
			evidence += weight;
			sum += weight * probe__ratio(probe) / unit;
		}
		trace->scale *= sum / evidence;
	}
}

void batch__fit_rates(struct batch *batch)
{
	struct rate_fit fit = { .batch = batch };
	double measurements = 0, measured = 0, estimated = 0;

	rate_fit__list_probes(&fit);
	if (fit.probes.nr)
		rate_fit__list_terms(&fit);
	rate_fit__add_up(&fit);
	vec__for_each(&fit.probes, probe) {
		if (probe->traces < LEAST_TRACES)
			continue;
		measurements += probe->measurements;
		measured += probe->measurements * probe->rate;
		estimated += probe->measurements * probe->executions_meanwhile / probe->periods;
	}
	if (measured)
		rate_fit__shrink(&fit, measured / estimated);
	for (int round = 0; measured && round < ROUNDS; round++) {
		rate_fit__step(&fit, measured / estimated,
			       PRIOR_SHARE * measurements / batch->traces.nr);
		rate_fit__add_up(&fit);
	}
	vec__exit(&fit.probes);
	vec__exit(&fit.terms);
}
