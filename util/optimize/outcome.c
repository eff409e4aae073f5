// SPDX-License-Identifier: GPL-2.0
#include "util/base/output.h"
#include "util/optimize/outcome.h"

static const char *const verdict_names[NR_VERDICTS] = {
	[VERDICT_KEPT] = "kept",     [VERDICT_NOT_FASTER] = "not faster",
	[VERDICT_SLOWER] = "slower", [VERDICT_BEATEN] = "beaten",
	[VERDICT_FAILED] = "failed",
};

static void interval__json(const struct interval *interval, struct json *json)
{
	json__double(json, "speedup", interval->value);
	json__double(json, "low", interval->low);
	json__double(json, "high", interval->high);
	json__u64(json, "pairs", interval->pairs);
}

void outcome__json(const struct outcome *outcome, struct json *json)
{
	json__string(json, "kept", outcome->kept);
	interval__json(&outcome->speedup, json);
	json__double(json, "confidence", RACE_CONFIDENCE);
	json__string(json, "metric", metric_names[outcome->metric]);
	json__u64(json, "plain_code_size", outcome->plain_code_size);
	json__u64(json, "code_size", outcome->code_size);
	json__begin_array(json, "variants");
	vec__for_each(&outcome->attempts, attempt) {
		json__begin_object(json, NULL);
		json__string(json, "name", attempt->name);
		json__string(json, "verdict", verdict_names[attempt->verdict]);
		if (attempt->against) {
			json__string(json, "against", attempt->against);
			interval__json(&attempt->speedup, json);
			json__u64(json, "code_size", attempt->code_size);
		}
		json__end_object(json);
	}
	json__end_array(json);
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
	vec__exit(&outcome->attempts);
}
