/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_STAGES_STAGES_H
#define AUTOFDO_UTIL_OPTIMIZE_STAGES_STAGES_H

#include "util/optimize/stages/production.h"
#include "util/optimize/stages/training.h"
#include "util/optimize/stages/workspace.h"

/* This takes a variant through its stages: the builds for profiling, the trainings, the result. */

/* It keeps the last recording. Set ->space, and zero the rest. */
struct stages {
	struct workspace *space;
	struct production production; /* It is empty if there is a training. */
	struct build recorded;
	struct training training;
	unsigned int nr_trainings;
	bool left_running; /* As in struct command, for any training. */
	/* Of the first training's samples in user code: the share outside the project, and where most are. */
	double foreign_share;
	char *top_foreign;
};

/* Write the result of @judged. If its variant is a stage, that is added to the result of @base. */
int stages__run(struct stages *stages, struct judged *judged, const struct judged *base,
		struct error *err);
/* Fail, with the cause, unless some of @calls could take a profile. */
int journal__check_optimizes(const struct journal *calls, struct error *err);
void stages__exit(struct stages *stages);

#endif
