/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SHAPE_BALLOT_H
#define AUTOFDO_UTIL_SHAPE_BALLOT_H

#include "util/profile/profile.h"

/* One place in the source has code at many addresses, whose counts differ. This settles them. */

struct vote {
	struct profile_line *line;
	u64 copy; /* which known duplicate of the code this is; their results add up */
	u64 count;
	u32 size; /* of the code, in bytes */
	bool mark; /* from the start of a statement, not from an instruction */
	/* For marks: */
	u16 column;
	bool arrival; /* control came from another statement, so this is not a macro's second mark */
};

/* Zeroed is empty. */
struct ballot {
	struct vote *v;
	size_t nr, cap;
	bool whole_lines; /* the reader gives all blocks of a line the same count */
};

/* Add the results to the lines' counts, and empty @ballot. */
void ballot__count(struct ballot *ballot);

#endif
