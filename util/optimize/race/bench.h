/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RACE_BENCH_H
#define AUTOFDO_UTIL_OPTIMIZE_RACE_BENCH_H

#include "util/optimize/race/behaviour.h"
#include "util/optimize/race/mirror.h"

/* This runs the user's benchmark on one build, or on two at once, and takes its figure. */

enum metric {
	METRIC_CPU, /* The user and system time of the command and of all that it starts. */
	METRIC_WALL,
	METRIC_HIGHER, /* The number that the command prints last, where more is better. */
	METRIC_LOWER,
	NR_METRICS,
};

extern const char *const metric_names[NR_METRICS];

/* A build that the benchmark runs on. */
struct benchmarked {
	struct build build;
	struct snapshot snapshot;
	struct behaviour behaviour;
	double cpu, system,
		wall; /* The seconds of the runs in which it had the machine to itself. */
};

struct bench {
	/* The caller sets these, and zeroes the rest. */
	struct builder *builder;
	const char *command; /* This is shell text. */
	enum metric metric;

	char unit[16]; /* What follows the number in the first figure, or "?" if nothing does. */
	bool left_running; /* As in struct command, for any run. */
	const struct benchmarked *failed; /* The build whose run has last failed with -ECHILD. */
};

/* Run the benchmark once on @subject, which is in the tree, and take its snapshot into @folder. */
int bench__warm_up(struct bench *bench, struct benchmarked *subject, const char *folder,
		   struct error *err);
/*
 * Time the @nr @subjects, each in the one of @mirrors with its index, and set their @figures. Two run
 * at once on one CPU. They take turns of a few ms there, and so meet the same noise.
 */
int bench__time(struct bench *bench, struct benchmarked *const *subjects, struct mirror *mirrors,
		size_t nr, double *figures, struct error *err);
/*
 * Find out whether two runs could disturb each other, by up to two watched runs on @subject.
 * If they could, return -EBUSY with the reason in @err.
 */
int bench__check_can_share(struct bench *bench, struct benchmarked *subject, struct mirror *mirror,
			   struct error *err);
void benchmarked__exit(struct benchmarked *subject);

/* Read the one number on the last line of @output that is not blank, and return that line or NULL. */
const char *bench__parse_figure(const char *output, double *figure, struct error *err);

#endif
