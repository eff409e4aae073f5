/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_SAMPLES_TOTALS_H
#define AUTOFDO_UTIL_CONVERT_SAMPLES_TOTALS_H

#include "util/convert/samples/hist.h"

/*
 * This reads any number of recordings, and adds their samples up for each build of each binary. It
 * opens no binary.
 */

/* In the runs of a sampled_binary, this binary number means that binary itself. */
#define PLACE_SELF 1

/* One build of one binary, over all the recordings. */
struct sampled_binary {
	struct image image;
	struct hits hits; /* ->all covers every event, and the rest only the chosen ones. */
	struct runs runs; /* These are from the chosen events. An average sample adds 1. */
};

struct totals_input {
	struct datafile rec;
	bool *chosen; /* This says which of rec.events the profile is made from. */
	char *failure; /* private */
};

struct totals_request {
	const char *const *paths; /* files, folders or "-"; with none, perf.data */
	size_t nr_paths;
	const char *event; /* If this is NULL, the best event is chosen. */
	struct hist_rules rules;
	bool skip_bad; /* Leave out the inputs that cannot be read, as long as one can. */
};

/* The samples of some recordings, added up by binary. Start with zeros. */
struct totals {
	VEC(struct totals_input) inputs;
	struct texts skipped; /* why each input that was left out could not be read */
	VEC(struct sampled_binary) binaries; /* most sampled first */
	u64 samples, branches, lost, malformed, unknown; /* as in struct datafile */
	u64 other_events; /* samples of events that were not chosen */
	u64 rates; /* those of them that are rates, which corrected the weights of look-ahead */
	struct discards discards; /* of the chosen events */
	u64 misattributed; /* unmapped samples that the CPU gave to the wrong task */
	const char *misattributed_by; /* the mechanism that did so */

	/* private */
	struct strtab strings;
	struct hashmap index;
};

/* Add the recordings to @totals, several at once. Call totals__exit() whatever the result. */
int totals__read(struct totals *totals, const struct totals_request *request, struct error *err);
void totals__exit(struct totals *totals);

static inline u64 sampled_binary__samples(const struct sampled_binary *binary)
{
	return binary->hits.traced + binary->hits.addressed;
}

/* Return @samples as a percentage of the chosen events' samples. */
double totals__share(const struct totals *totals, u64 samples);
/* Return the percentage of the chosen events' user samples that lie in a mapping. */
double totals__mapped(const struct totals *totals);

#endif
