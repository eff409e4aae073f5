// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <sys/random.h>
#include "util/base/clock.h"
#include "util/base/debug.h"
#include "util/optimize/race/race.h"

/*
 * Selection looks at its interval about ten times, and each look is a chance of a false verdict.
 * So each needs more confidence than RACE_CONFIDENCE.
 */
#define SELECTION_CONFIDENCE 0.998
/* The fewest pairs that can reach that confidence. They are run if they take only so long. */
#define FIRST_LOOK 10
#define FIRST_LOOK_SECONDS 10
/* With longer runs, selection may end after this many pairs, if they all agree. */
#define FEWEST_SELECTING 4
#define FEWEST_CONFIRMING 9
/* Confirmation plans for a gain of this many standard errors, which it then misses 1 time in 100. */
#define PLANNED_ERRORS 5
/* It takes at least this share of the limit, for a narrower interval. */
#define CONFIRMING_SHARE 0.15

const char *const pairing_names[NR_PAIRINGS] = { "auto", "turns", "together" };

/* The pairs of runs of one race. */
struct series {
	struct race *race;
	struct benchmarked *builds[2]; /* The baseline and the candidate. */
	struct mirror mirrors[2]; /* Runs in turns use only the first. */
	double ratios[INTERVAL_MAX_PAIRS];
	size_t nr, next_look;
	u8 first; /* Its lowest bit is the index of the build that went first in the last pair. */
	u64 start;
};

static int race__choose_pairing(struct race *race, struct series *series, struct error *err)
{
	int ret;

	race->pairing = PAIRING_TURNS;
	if (race->bench.metric != METRIC_CPU)
		return 0;
	ret = bench__check_can_share(&race->bench, series->builds[0], series->mirrors, err);
	if (!ret)
		race->pairing = PAIRING_TOGETHER;
	if (ret != -EBUSY)
		return ret;
	messages__note(
		race->messages,
		"The builds run the benchmark in turns, which is noisier than at once, as %s.",
		err->msg);
	return 0;
}

static int series__init(struct series *series, struct race *race, struct benchmarked *baseline,
			struct benchmarked *candidate, struct error *err)
{
	const char *temp = race->bench.builder->scratch.temp.str;
	int ret = 0;

	*series = (struct series){ race, .builds = { baseline, candidate } };
	vec__for_each(&baseline->snapshot.others, path)
		if (snapshot__find(&candidate->snapshot, *path) >= 0)
			return error__set(
				err, -EINVAL,
				"the benchmark uses %s, which only one of two builds wrote; give a --build that cleans first",
				*path);
	for (int i = 0; !ret && i < (race->pairing == PAIRING_TURNS ? 1 : 2); i++)
		ret = mirror__init(&series->mirrors[i], path__format("%s/mirror%d", temp, i).str,
				   &baseline->snapshot, &candidate->snapshot, err);
	if (!ret && race->pairing == PAIRING_AUTO)
		ret = race__choose_pairing(race, series, err);
	series->start = clock__now();
	return ret;
}

static double series__seconds(const struct series *series)
{
	return (double)(clock__now() - series->start) / NSEC_PER_SEC;
}

static void series__exit(struct series *series)
{
	progress__end();
	if (series->nr)
		series->race->pair_seconds = series__seconds(series) / series->nr;
	mirror__exit(&series->mirrors[0]);
	mirror__exit(&series->mirrors[1]);
}

static void series__show(const struct series *series, double seconds_left)
{
	double spent = series__seconds(series);
	char *title;

	seconds_left = fmax(seconds_left, 1);
	title = xasprintf("Pair %zu, at most %.0f s left", series->nr + 1, seconds_left);
	progress__update(title, spent, spent + seconds_left);
	free(title);
}

static int series__run_pair(struct series *series, double seconds_left, struct error *err)
{
	struct race *race = series->race;
	size_t at_once = race->pairing == PAIRING_TOGETHER ? 2 : 1, first;
	double figures[2] = { 1, 1 }, before, after;
	struct benchmarked *order[2];
	int ret = 0;

	series__show(series, seconds_left);
	/* A program may print its path, so each build must soon have been in both mirrors. */
	if (at_once == 2 && series->nr % 2)
		series->first++;
	else if (getrandom(&series->first, 1, 0) < 0)
		return error__errno(err, "getrandom: %m");
	first = series->first % 2;
	order[0] = series->builds[first];
	order[1] = series->builds[!first];
	for (size_t i = 0; !ret && i < 2; i += at_once)
		ret = bench__time(&race->bench, order + i, series->mirrors, at_once, figures + i,
				  err);
	if (ret)
		return ret;
	before = figures[first];
	after = figures[!first];
	pr_debug("%s: %g before, %g after", metric_names[race->bench.metric], before, after);
	series->ratios[series->nr++] = race->bench.metric == METRIC_HIGHER ? after / before :
									     before / after;
	return 0;
}

bool race__rules_out_gain(const struct interval *speedup)
{
	return speedup->high < 1 + RACE_NEGLIGIBLE;
}

/* With too few pairs for its confidence, the interval spans them all, so they must all agree. */
static bool is_clear(const struct interval *speedup)
{
	return interval__is_faster(speedup) || speedup->low > 1 + RACE_NEGLIGIBLE ||
	       race__rules_out_gain(speedup);
}

static bool series__has_begun(const struct series *series)
{
	return series->nr >= FIRST_LOOK ||
	       (series->nr >= FEWEST_SELECTING && series__seconds(series) > FIRST_LOOK_SECONDS);
}

/* Run pairs until the interval is clear, or the series has taken @limit seconds and @fewest pairs. */
static int series__select(struct series *series, double limit, size_t fewest,
			  struct interval *speedup, struct error *err)
{
	while (series->nr < INTERVAL_MAX_PAIRS) {
		int ret = series__run_pair(series, limit - series__seconds(series), err);
		bool is_over = series->nr == INTERVAL_MAX_PAIRS ||
			       (series->nr >= fewest && series__seconds(series) > limit);

		if (ret)
			return ret;
		if (!series__has_begun(series) || (series->nr < series->next_look && !is_over))
			continue;
		series->next_look = series->nr < FIRST_LOOK ? FIRST_LOOK : series->nr * 3 / 2;
		interval__estimate(speedup, series->ratios, series->nr, SELECTION_CONFIDENCE);
		if (is_over || is_clear(speedup))
			break;
	}
	return 0;
}

bool race__is_promising(const struct interval *speedup)
{
	return speedup->value > 1 &&
	       (interval__is_faster(speedup) || !race__rules_out_gain(speedup));
}

int race__select(struct race *race, struct benchmarked *baseline, struct benchmarked *candidate,
		 bool decides, struct interval *speedup, struct error *err)
{
	struct series series;
	int ret = series__init(&series, race, baseline, candidate, err);

	if (!ret)
		ret = series__select(&series, race->limit, 0, speedup, err);
	/* One long series finds a smaller gain than two short ones would. */
	if (!ret && decides && race__is_promising(speedup) && !interval__is_faster(speedup))
		ret = series__select(&series, 2 * race->limit, FEWEST_SELECTING + FEWEST_CONFIRMING,
				     speedup, err);
	series__exit(&series);
	return ret;
}

/* How many fresh pairs should show a gain like @earlier, as far as the limit allows. */
static size_t race__plan(const struct race *race, const struct interval *earlier)
{
	double affordable = race->limit / (race->pair_seconds ?: race->limit);
	double wanted = fmax(2 * earlier->pairs, CONFIRMING_SHARE * affordable);

	if (earlier->pairs) {
		double gain = fmax(fabs(log(earlier->value)), RACE_NEGLIGIBLE);

		wanted = fmax(wanted, pow(PLANNED_ERRORS * earlier->deviation / gain, 2));
	}
	return fmax(FEWEST_CONFIRMING, fmin(wanted, fmin(affordable, INTERVAL_MAX_PAIRS)));
}

int race__confirm(struct race *race, struct benchmarked *baseline, struct benchmarked *candidate,
		  struct interval *speedup, struct error *err)
{
	size_t wanted = race__plan(race, speedup);
	struct series series;
	int ret = series__init(&series, race, baseline, candidate, err);

	while (!ret && series.nr < wanted)
		ret = series__run_pair(&series, race->pair_seconds * (wanted - series.nr), err);
	if (!ret)
		interval__estimate(speedup, series.ratios, series.nr, RACE_CONFIDENCE);
	series__exit(&series);
	return ret;
}
