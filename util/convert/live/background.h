/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_LIVE_BACKGROUND_H
#define AUTOFDO_UTIL_CONVERT_LIVE_BACKGROUND_H

#include <pthread.h>
#include "util/convert/convert.h"

/*
 * This converts while the recording goes on, in a thread of low priority, so that the recorder
 * never waits for it. It has two jobs. For --switch-output it adds each finished part to a sum
 * in memory, writes the profiles of that sum, and deletes the oldest parts. For --until-enough
 * it gives the verdict. Only one thread may call these functions.
 */
struct background {
	/* The caller sets these two, and zeroes the rest. */
	const struct convert_options
		*opts; /* If NULL, nothing is converted. Its inputs are ignored. */
	unsigned int max_parts; /* How many parts to keep on disk. With 0, all are kept. */

	/* The sum of the parts. The caller may use it after background__finish(). */
	struct conversion conversion;

	pthread_t thread;
	bool started;
	pthread_mutex_t lock; /* This protects the members below. */
	pthread_cond_t wake;
	struct texts parts; /* the parts that are on disk, oldest first */
	size_t nr_added; /* how many of those have been added to the sum */
	const char *to_judge; /* the file that the thread is to judge, or is judging */
	u64 judged_samples, next_samples, next_time;
	unsigned int passes; /* how many verdicts in a row have been "enough" */
	bool enough, ending;
	struct error failure; /* the failure that background__take_failure() will return */
	int last_failure;
};

int background__start(struct background *bg, struct error *err);
/* Hand over a finished part. */
void background__add_part(struct background *bg, const char *path);
/*
 * Say that the growing file at @path, which is borrowed, now holds @samples. It is judged
 * each time that it has grown by a fixed factor, so all the verdicts together cost a few
 * conversions.
 */
void background__judge(struct background *bg, const char *path, u64 samples);
/* Whether the growing file, or the sum of the parts, has been found to be enough. */
bool background__has_enough(struct background *bg);
/* Move the thread's pending failure to @err, or return false. A repeated failure is given once. */
bool background__take_failure(struct background *bg, struct error *err);

/* End the thread, and then add the remaining parts to ->conversion, but write no profile. */
void background__finish(struct background *bg);
/* This is safe without a start or a finish. Parts that were not added stay on disk. */
void background__exit(struct background *bg);

#endif
