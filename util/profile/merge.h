/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PROFILE_MERGE_H
#define AUTOFDO_UTIL_PROFILE_MERGE_H

#include "util/profile/profile.h"

/* This adds one profile in memory to another, with a weight and a filter. */

struct profile_merge {
	u64 weight; /* multiplies the counts; not 0 */
	bool drop_files; /* add up functions that differ only in their source file */
	u32 drop_discriminator; /* bits to clear; lines that then coincide are added up */
	const char *const *renames; /* Unless NULL, a new text or NULL for each name, by its id. */
	/* Unless NULL, says which functions and inlined copies to add. */
	bool (*keep)(const struct profile_func *func, const void *arg);
	const void *keep_arg;
	/* Unless NULL, zeroed room to remember what each name became, by its id. */
	const struct profile_name **known;
};

/*
 * Add @src to @dst. The result does not depend on the order or grouping of such calls.
 * -EINVAL leaves @dst as it was: only one of them has probes, or a function has
 * another checksum in each.
 */
int profile__merge(struct profile *dst, const struct profile *src, const struct profile_merge *how,
		   struct error *err);
/* Add only the flags and the symbol list: 0 or -ENOMEM. */
void profile__merge_flags(struct profile *dst, const struct profile *src);

/* The name in @dst that @name becomes, or NULL when out of memory. */
const struct profile_name *profile__merge_name(struct profile *dst, const struct profile_name *name,
					       const struct profile_merge *how);

/* Whether leaving out files and discriminators as @how says could change @profile. */
bool profile__needs_folding(const struct profile *profile, const struct profile_merge *how);
/* Replace @profile by itself added, as @how says, to an empty one. */
int profile__fold(struct profile *profile, const struct profile_merge *how, struct error *err);

/*
 * A stand-in has a line at this place, and counts nothing: it is there only for GCC's reader. An
 * inlined one has no other line, and makes GCC inline a call. An outermost one is an offline copy,
 * which repeats the counts of inlined copies.
 */
#define PROFILE_STAND_IN_LOC ((struct profile_loc){ 0xffff, 0xffff })
bool profile_func__is_stand_in(const struct profile_func *func);
int profile__drop_stand_ins(struct profile *profile, struct error *err);
/* Drop only the outermost ones, and set *@found if there were any. */
int profile__drop_offline_copies(struct profile *profile, bool *found, struct error *err);

/* Add the whole tree under @src, of any profile, to the node @into of @dst: 0 or -ENOMEM. */
int profile__merge_func(struct profile *dst, struct profile_func *into,
			const struct profile_func *src, const struct profile_merge *how);

#endif
