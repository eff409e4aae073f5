/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_INFER_BLIND_H
#define AUTOFDO_UTIL_CONVERT_INFER_BLIND_H

/*
 * A blind spot is code in which the timer's ticks fell, and which no look-ahead run went through.
 * The ticks are an independent profile, so they both show such code and give it counts.
 */

#include "util/base/texts.h"
#include "util/convert/count/counts.h"
#include "util/symbol/binary.h"

/* The shares are fractions of the binary's ticks. Start with zeros. */
struct blind_spots {
	double missed; /* the share that fell in code with no count */
	double hot; /* the part of ->missed in functions where chance cannot explain it */
	bool filled; /* those functions have been given inferred counts */
	struct texts names; /* the names of the worst of those functions */
};

/*
 * Compare the @counts that @runs of look-ahead gave for the loaded @binary with its sampled
 * @ticks. With @fill, give the blind spots counts.
 */
void blind_spots__find(struct blind_spots *spots, struct counts *counts, const struct counts *ticks,
		       const struct binary *binary, u64 runs, bool fill);
void blind_spots__exit(struct blind_spots *spots);

/* Return the share of the ticks that still fall in code with no count. */
static inline double blind_spots__unfilled(const struct blind_spots *spots)
{
	return spots->missed - (spots->filled ? spots->hot : 0);
}

#endif
