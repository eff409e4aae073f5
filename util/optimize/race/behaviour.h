/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RACE_BEHAVIOUR_H
#define AUTOFDO_UTIL_OPTIMIZE_RACE_BEHAVIOUR_H

#include "util/optimize/intercept/builder.h"

/*
 * This notes what a command does on one build: how the project's programs end, wherever in the
 * command they run, and what the command prints. A build must behave as the plain one does.
 */

/* The things that are compared between runs. */
enum aspect {
	ASPECT_ENDINGS, /* How often each program ends with each status other than 0. */
	ASPECT_OUTPUT,
	ASPECT_ERRORS,
	NR_ASPECTS,
};

/* A zero-initialized one has seen no run. */
struct behaviour {
	/* Each way in which a program has ended: the status that wait() gave, a space, and its name. */
	struct texts endings;
	unsigned int nr_runs; /* The timed runs, which alone count for what follows. */
	VEC(u64) digests[NR_ASPECTS]; /* Each different one. */
};

/* Add the run @job, which was made on @build. If it is timed, its output lies in the two files. */
void behaviour__add(struct behaviour *behaviour, const struct job *job, const struct build *build);
/* Each of these fails with -ECHILD, and then says what happened in the command called @what. */
int behaviour__check_crashes(const struct behaviour *behaviour, const char *what,
			     struct error *err);
int behaviour__check_endings(const struct behaviour *behaviour, const struct behaviour *plain,
			     const char *what, struct error *err);
/* Whether the plain build always prints the same, and this one something else. */
bool behaviour__prints_otherwise(const struct behaviour *behaviour, const struct behaviour *plain);
void behaviour__exit(struct behaviour *behaviour);

#endif
