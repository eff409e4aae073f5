/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_ANNOTATE_ROW_COUNTS_H
#define AUTOFDO_UTIL_CONVERT_ANNOTATE_ROW_COUNTS_H

#include "util/profile/profile.h"

/*
 * A source line has many rows in DWARF's line table, and their counts differ. This reduces the
 * counts of a function's rows to one count for each line and discriminator.
 */

struct row_count {
	struct profile_line *line;
	u64 copy; /* Tells known duplicates of the code apart. Their counts are added up. */
	u64 count;
	u32 size; /* of the row's code, in bytes */
	bool marker; /* The row is a statement marker; see statements.h. */
	u16 column; /* of a marker */
	/*
	 * The row is a separate copy of its statement: no run through the code passes both it and
	 * another such row of the same column, so their counts add up. That holds for a return, and
	 * for a marker that follows a marker of another statement.
	 */
	bool separate;
};

/* Used as a VEC. */
struct row_counts {
	struct row_count *v;
	size_t nr, cap;
};

/* Add the result for each line to that line's count, mark the mixed lines, and empty @rows. */
void row_counts__add_to_lines(struct row_counts *rows);

#endif
