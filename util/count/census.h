/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_COUNT_CENSUS_H
#define AUTOFDO_UTIL_COUNT_CENSUS_H

#include "util/count/tally.h"

/* The number that a census_binary has in the places of its own runs. */
#define CENSUS_SELF 1

/* One build of one binary, over all the recordings. */
struct census_binary {
	struct image image;
	struct hits hits; /* ->all is of every event, the others of the chosen ones */
	struct runs runs; /* of the chosen events; an average sample adds 1 */
};

struct census_input {
	struct datafile rec;
	bool *chosen; /* for each of rec.events */
};

struct census_request {
	const char *const *paths; /* files, folders or "-"; with none, perf.data */
	size_t nr_paths;
	const char *event; /* NULL for the best */
	struct tally_rules rules;
};

/* What some recordings hold, by binary, before any binary is opened. Zeroed is empty. */
struct census {
	VEC(struct census_input) inputs;
	VEC(struct census_binary) binaries; /* most sampled first */
	u64 samples, branches, lost, malformed, unknown; /* as in struct datafile */
	u64 other_events; /* samples of events that were not chosen */
	struct asides asides; /* of the chosen events */
	u64 misattributed; /* those of asides.unmapped for which @misattributed_by is to blame */
	const char *misattributed_by;

	/* private */
	struct strtab strings;
	struct hashmap index;
};

/* Read the recordings, several at once. Call census__exit() whatever the result. */
int census__take(struct census *census, const struct census_request *request, struct error *err);
void census__exit(struct census *census);

static inline u64 census_binary__samples(const struct census_binary *binary)
{
	return binary->hits.traced + binary->hits.addressed;
}

/* @samples as a percentage of the chosen events' samples. */
double census__share(const struct census *census, u64 samples);
/* The percentage of those that lie in a mapping. The kernel's never count against it. */
double census__mapped(const struct census *census);

#endif
