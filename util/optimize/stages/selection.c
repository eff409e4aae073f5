// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include "util/optimize/stages/selection.h"

/* A smaller gain than this is not worth a longer race. */
#define SMALLEST_SOUGHT 0.01
/* A new build may measure this much below a result that has drifted, and still take its place. */
#define LARGEST_TIE 0.02

static enum verdict interval__verdict(const struct interval *speedup)
{
	if (interval__is_faster(speedup))
		return VERDICT_KEPT;
	if (interval__is_slower(speedup) && speedup->value < 1 - RACE_NEGLIGIBLE)
		return VERDICT_SLOWER;
	return race__rules_out_gain(speedup) ? VERDICT_NOT_FASTER : VERDICT_UNDECIDED;
}

/* An interval shrinks with the root of the time, and must come well within the gain. */
static double seconds_to_settle(const struct race *race, const struct interval *speedup)
{
	double width = log(speedup->high / speedup->low);
	double gain = fmax(fabs(log(speedup->value)), SMALLEST_SOUGHT);

	return ceil(fmax(race->pair_seconds * speedup->pairs * pow(width / gain, 2) / 2,
			 2 * race->limit));
}

/* Judge how @judged has behaved in its runs so far. -ECHILD means that it must be dropped. */
static int judged__check_behaviour(struct judged *judged, struct workspace *space,
				   struct error *err)
{
	const struct behaviour *own = &judged->subject.behaviour;
	const struct behaviour *plain = &space->plain->subject.behaviour;
	int ret = plain->nr_runs ? behaviour__check_endings(own, plain, "the benchmark", err) : 0;

	if (!ret && behaviour__prints_otherwise(own, plain) && !space->request->test)
		ret = error__set(
			err, -ECHILD,
			"the benchmark prints the same in every run of the plain build, but something else with this one; if both are right, give a --test that shows it");
	if (ret)
		space->race.bench.failed = &judged->subject;
	return ret;
}

/* The runs that chose a build flatter it, so they give no figure and replace no result. */
static bool judged__yields_to_fresh_runs(const struct judged *baseline)
{
	return !baseline->variant || baseline->is_existing;
}

/* Set the speed-up of @judged over the plain build, and with it that of the builds that were raced against it. */
static void selection__set_overall(struct workspace *space, struct judged *judged, double overall)
{
	judged->attempt.overall = overall;
	vec__for_each(&space->builds, each) {
		struct attempt *other = &(*each)->attempt;

		if (other->against && !strcmp(other->against, judged__name(judged)))
			other->overall = overall * other->speedup.value;
	}
}

/*
 * Race @candidate against @baseline: to choose, or with @confirms in fresh runs.
 * The verdict is VERDICT_KEPT if it is faster. -ECHILD means that race.bench.failed is at fault.
 */
static int selection__race(struct workspace *space, struct judged *baseline,
			   struct judged *candidate, bool confirms, struct error *err)
{
	struct attempt *attempt = &candidate->attempt;
	struct interval *speedup = &attempt->speedup;
	struct race *race = &space->race;
	int ret;

	/* The plan for fresh runs goes by the gain that is expected over this baseline. */
	if (confirms && !baseline->variant && attempt->overall && candidate->beaten)
		*speedup = (struct interval){ attempt->overall, .pairs = 1,
					      .deviation = speedup->deviation };
	if (confirms) {
		space->request->tell(STEP_CONFIRM, "Measuring '%s' against '%s', in fresh runs",
				     judged__name(candidate), judged__name(baseline));
		ret = race__confirm(race, &baseline->subject, &candidate->subject, speedup, err);
	} else {
		bool decides = !judged__yields_to_fresh_runs(baseline);

		space->request->tell(STEP_RACE, "Racing '%s' against '%s' (at most about %g s)",
				     judged__name(candidate), judged__name(baseline),
				     race->limit * (1 + decides));
		ret = race__select(race, &baseline->subject, &candidate->subject, decides, speedup,
				   err);
	}
	if (!ret)
		ret = judged__check_behaviour(candidate, space, err);
	if (!ret)
		ret = judged__check_behaviour(baseline, space, err);
	if (ret)
		return ret;
	attempt->against = judged__name(baseline);
	if (baseline->attempt.overall)
		selection__set_overall(space, candidate,
				       baseline->attempt.overall * speedup->value);
	attempt->verdict = interval__verdict(speedup);
	attempt->seconds_to_settle = seconds_to_settle(race, speedup);
	space->request->tell(confirms ? STEP_CONFIRM : STEP_RACE,
			     "'%s' is %.3f times as fast as '%s' (%.3f to %.3f, from %u pairs)",
			     judged__name(candidate), speedup->value, attempt->against,
			     speedup->low, speedup->high, speedup->pairs);
	return 0;
}

static bool judged__has_same_programs(const struct judged *a, const struct judged *b)
{
	return snapshot__equals(&a->subject.snapshot, &b->subject.snapshot);
}

static int selection__compare(struct workspace *space, struct judged *leader,
			      struct judged *candidate, struct error *err)
{
	int ret = selection__race(space, leader, candidate, false, err);

	if (!ret && judged__yields_to_fresh_runs(leader) &&
	    race__is_promising(&candidate->attempt.speedup))
		ret = selection__race(space, leader, candidate, true, err);
	return ret;
}

static void selection__fall_back(struct workspace *space, struct judged **leader)
{
	struct judged *earlier = (*leader)->beaten;

	if (earlier)
		earlier->attempt.verdict = VERDICT_KEPT;
	*leader = earlier ?: space->plain;
}

/* A race may be undecided although the build is far slower, so the estimate counts too. */
static bool attempt__ties(const struct attempt *attempt)
{
	return attempt->verdict != VERDICT_SLOWER && attempt->speedup.value > 1 - LARGEST_TIE;
}

int selection__challenge(struct workspace *space, struct judged **leader, struct judged *candidate,
			 struct error *err)
{
	int ret;

	if (space->request->export && judged__has_same_programs(candidate, space->plain))
		return error__set(
			err, -EINVAL,
			"the profile changed nothing in the files that the benchmark uses; have --build take its flags from %s, and build everything again",
			space->request->export);
	if (!(*leader)->has_drifted && judged__has_same_programs(candidate, *leader)) {
		messages__note(
			space->request->messages,
			"The files that the benchmark uses are the same in the builds '%s' and '%s'.",
			judged__name(candidate), judged__name(*leader));
		candidate->attempt.verdict = VERDICT_NOT_FASTER;
		return 0;
	}
	ret = selection__compare(space, *leader, candidate, err);
	if (ret == -ECHILD && space->race.bench.failed == &candidate->subject) {
		workspace__drop(space, candidate, err);
		return 0;
	}
	if (ret == -ECHILD && *leader != space->plain) {
		workspace__drop(space, *leader, err);
		selection__fall_back(space, leader);
		return selection__challenge(space, leader, candidate, err);
	}
	if (ret)
		return ret;
	if (candidate->attempt.verdict == VERDICT_KEPT)
		(*leader)->attempt.verdict = VERDICT_BEATEN;
	else if ((*leader)->has_drifted && attempt__ties(&candidate->attempt))
		(*leader)->attempt.verdict = VERDICT_DRIFTED;
	else
		return 0;
	candidate->attempt.verdict = VERDICT_KEPT;
	candidate->beaten = *leader;
	*leader = candidate;
	return 0;
}

/* A measured result stays, unless the plain build is faster twice over. */
static int selection__measure_existing(struct workspace *space, struct judged *existing,
				       struct error *err)
{
	struct attempt *attempt = &existing->attempt;
	int ret = 0;

	attempt->speedup = (struct interval){ 1, 1, .high = 1 };
	if (!judged__has_same_programs(existing, space->plain))
		ret = selection__race(space, space->plain, existing, true, err);
	if (!ret && attempt->verdict == VERDICT_SLOWER)
		ret = selection__race(space, space->plain, existing, true, err);
	if (attempt->verdict != VERDICT_SLOWER)
		attempt->verdict = VERDICT_KEPT;
	return ret;
}

int selection__settle(struct workspace *space, struct judged **leader, struct error *err)
{
	while (*leader != space->plain) {
		struct judged *judged = *leader;
		int ret = 0;

		if (judged->is_existing)
			ret = selection__measure_existing(space, judged, err);
		else if (judged->beaten != space->plain)
			ret = selection__race(space, space->plain, judged, true, err);
		if (ret == -ECHILD && space->race.bench.failed == &judged->subject)
			workspace__drop(space, judged, err);
		else if (ret)
			return ret;
		if (judged->attempt.verdict != VERDICT_KEPT) {
			selection__fall_back(space, leader);
			continue;
		}
		if (judged->has_drifted)
			messages__warn(
				space->request->messages,
				"the existing result has drifted, but no new build could take its place; to give it up, remove %s",
				space->request->folder);
		if (behaviour__prints_otherwise(&judged->subject.behaviour,
						&space->plain->subject.behaviour))
			messages__warn(
				space->request->messages,
				"the benchmark prints something else with the build '%s' than with the plain one; it is kept because it passes the test",
				judged__name(judged));
		break;
	}
	return 0;
}
