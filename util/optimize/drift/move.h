/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_DRIFT_MOVE_H
#define AUTOFDO_UTIL_OPTIMIZE_DRIFT_MOVE_H

#include "util/optimize/drift/source-tree.h"
#include "util/profile/format.h"
#include "util/profile/pprof.h"

/* This moves a profile's counts to the present lines, and weighs those that have lost theirs. */

/* A profile file, and the lines that its counts are for. A zero-initialized one is empty. */
struct anchored_profile {
	struct profile profile; /* For Go, this is only a view of ->pprof. */
	struct pprof pprof;
	enum profile_format format;
	struct function_texts texts;

	/* anchored_profile__locate() fills these. The fates are in the order of ->texts.list. */
	VEC(struct function_fate) fates;
	struct hashmap fate_index;
};

struct lost_function {
	char *name;
	double counts;
};

/* A zero-initialized one has no counts. */
struct loss {
	double total;
	double lost; /* These counts no longer reach the code that they were taken in. */
	double rewritten; /* This weighs each function by the share of its lines that are gone. */
	double absent; /* These are in functions that were not found, or in code that those inline. */
	double moved; /* These apply, but on other lines of their function. */
	VEC(struct lost_function) functions; /* Those that lost most are first. */
};

/* Add the functions of @profile as they are in @binary, which was built from the sources in @index. */
int function_texts__add_profiled(struct function_texts *texts, const struct profile *profile,
				 struct binary *binary, const struct source_index *index,
				 struct error *err);

/* Read the profile at @path, in any format. The caller fills ->texts. */
int anchored_profile__read(struct anchored_profile *anchored, const char *path, struct error *err);
/* Fill ->texts with function_texts__add_profiled(). */
int anchored_profile__anchor(struct anchored_profile *anchored, struct binary *binary,
			     const struct source_index *index, struct error *err);
int anchored_profile__write(struct anchored_profile *anchored, const char *path, struct error *err);
/* Write ->texts, without the functions that the profile lacks. */
int anchored_profile__write_lines(struct anchored_profile *anchored, const char *path,
				  struct error *err);
void anchored_profile__exit(struct anchored_profile *anchored);

/* Do source_tree__find() for its functions. @tree must outlive it. The calls below need this. */
void anchored_profile__locate(struct anchored_profile *anchored, struct source_tree *tree,
			      const struct function_texts *compiled);
/* The fate of the function @text, or NULL if that is NULL. */
const struct function_fate *anchored_profile__fate(const struct anchored_profile *anchored,
						   const struct function_text *text);
/* Add its counts to @loss. */
void anchored_profile__weigh(const struct anchored_profile *anchored, struct loss *loss);
/*
 * Move the counts, and return whether any had to be. A function that was not found stays as it is.
 * With @keeps_sums, the counts of removed lines go to offsets that no code has instead of being
 * dropped, so that the compiler's thresholds, and with them the code of other files, stay the same.
 */
bool anchored_profile__move(struct anchored_profile *anchored, bool keeps_sums);
/* Add the present text of each function that was found to @texts. */
void anchored_profile__add_present_texts(const struct anchored_profile *anchored,
					 struct function_texts *texts);

static inline double loss__share(const struct loss *loss, double counts)
{
	return loss->total ? counts / loss->total : 0;
}

void loss__exit(struct loss *loss);

#endif
