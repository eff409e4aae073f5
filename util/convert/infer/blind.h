/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_INFER_BLIND_H
#define AUTOFDO_UTIL_CONVERT_INFER_BLIND_H

/*
 * Blind spots: code in which the timer's ticks fell, and which no look-ahead run went through.
 * The ticks are an independent profile, so they both show such code and give it counts.
 */

#include "util/base/texts.h"
#include "util/convert/count/counts.h"
#include "util/symbol/binary.h"

/* Shares are of the binary's ticks, from 0 to 1. Zeroed is none. */
struct blind_spots {
	double missed; /* that fell in code with no count */
	double hot; /* the part of that in functions where it is more than chance */
	bool filled; /* those functions have been given inferred counts */
	struct texts names; /* of the worst of them */
};

/*
 * Compare the @counts that @runs of look-ahead gave for the loaded @binary with its sampled
 * @ticks. With @fill, give the blind spots counts.
 */
int blind_spots__find(struct blind_spots *spots, struct counts *counts, const struct counts *ticks,
		      const struct binary *binary, u64 runs, bool fill, struct error *err);
void blind_spots__exit(struct blind_spots *spots);

/* The share of the ticks that still fall in code with no count. */
static inline double blind_spots__unfilled(const struct blind_spots *spots)
{
	return spots->missed - (spots->filled ? spots->hot : 0);
}

#endif
