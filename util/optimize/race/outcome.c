// SPDX-License-Identifier: GPL-2.0
#include "util/base/output.h"
#include "util/optimize/race/outcome.h"

static const char *const verdict_names[NR_VERDICTS] = {
	[VERDICT_UNDECIDED] = "undecided",   [VERDICT_KEPT] = "kept",
	[VERDICT_NOT_FASTER] = "not faster", [VERDICT_SLOWER] = "slower",
	[VERDICT_BEATEN] = "beaten",	     [VERDICT_DRIFTED] = "drifted",
	[VERDICT_FAILED] = "failed",
};

const char *verdict__name(enum verdict verdict)
{
	return verdict_names[verdict];
}

const struct attempt *outcome__best_sampled(const struct outcome *outcome)
{
	const struct attempt *best = NULL;
	bool has_instrumented = false;

	vec__for_each(&outcome->attempts, attempt) {
		if (strstr(attempt->recipe, "instrumented"))
			has_instrumented |= attempt->overall > 0;
		else if ((attempt->verdict == VERDICT_KEPT || attempt->verdict == VERDICT_BEATEN) &&
			 attempt->overall > (best ? best->overall : 0))
			best = attempt;
	}
	return has_instrumented ? best : NULL;
}

static void interval__json(const struct interval *interval, struct json *json)
{
	json__double(json, "speedup", interval->value);
	json__double(json, "low", interval->low);
	json__double(json, "high", interval->high);
	json__u64(json, "pairs", interval->pairs);
}

/* Add its members to the object that is open. */
static void attempt__json(const struct attempt *attempt, struct json *json)
{
	json__string(json, "name", attempt->name);
	json__string(json, "recipe", attempt->recipe);
	json__string(json, "verdict", verdict_names[attempt->verdict]);
	if (!attempt->against)
		return;
	json__string(json, "against", attempt->against);
	interval__json(&attempt->speedup, json);
	if (attempt->overall)
		json__double(json, "over_plain", attempt->overall);
	json__u64(json, "code_size", attempt->code_size);
	if (attempt->verdict == VERDICT_UNDECIDED)
		json__double(json, "race_time_to_settle", attempt->seconds_to_settle);
}

static bool outcome__has(const struct outcome *outcome, enum verdict verdict)
{
	vec__for_each(&outcome->attempts, attempt)
		if (attempt->verdict == verdict)
			return true;
	return false;
}

bool outcome__is_undecided(const struct outcome *outcome)
{
	return !outcome__has(outcome, VERDICT_KEPT) && outcome__has(outcome, VERDICT_UNDECIDED);
}

static const char *outcome__verdict(const struct outcome *outcome)
{
	if (outcome->is_unmeasured)
		return "unmeasured";
	if (outcome__has(outcome, VERDICT_KEPT))
		return "faster";
	return outcome__is_undecided(outcome) ? "undecided" : "no gain";
}

void outcome__json(const struct outcome *outcome, struct json *json)
{
	json__string(json, "verdict", outcome__verdict(outcome));
	json__string(json, "kept", outcome->kept);
	json__string(json, "recipe", outcome->recipe);
	if (outcome->is_unmeasured)
		return;
	interval__json(&outcome->speedup, json);
	json__double(json, "confidence", RACE_CONFIDENCE);
	json__string(json, "metric", metric_names[outcome->metric]);
	json__u64(json, "plain_code_size", outcome->plain_code_size);
	json__u64(json, "code_size", outcome->code_size);
	json__bool(json, "resumed", outcome->is_resumed);
	json__begin_array(json, "variants");
	vec__for_each(&outcome->attempts, attempt) {
		json__begin_object(json, NULL);
		attempt__json(attempt, json);
		json__end_object(json);
	}
	json__end_array(json);
	if (outcome->existing.name) {
		json__begin_object(json, "existing");
		attempt__json(&outcome->existing, json);
		json__end_object(json);
	}
}

int outcome__write(const struct outcome *outcome, const char *path, struct error *err)
{
	struct json json = {};
	struct output out;
	int ret = output__open(&out, path, err);

	if (ret)
		return ret;
	json.fp = out.fp;
	json__begin_object(&json, NULL);
	outcome__json(outcome, &json);
	json__end_object(&json);
	return output__commit(&out, err);
}

void outcome__exit(struct outcome *outcome)
{
	vec__for_each(&outcome->attempts, attempt)
		free(attempt->recipe);
	vec__exit(&outcome->attempts);
	free(outcome->existing.recipe);
	free(outcome->recipe);
}
