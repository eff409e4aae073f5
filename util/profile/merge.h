/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PROFILE_MERGE_H
#define AUTOFDO_UTIL_PROFILE_MERGE_H

#include "util/profile/profile.h"

/* This adds one profile in memory to another, with a weight and a filter. */

struct profile_merge {
	u64 weight; /* multiplies the counts; not 0 */
	bool drop_files; /* add up functions that differ only in their source file */
	u32 drop_discriminator; /* bits to clear; lines that then coincide are added up */
	/* If not NULL, this holds a new text or NULL for each name, by its id. */
	const char *const *renames;
	/* Unless NULL, says which functions and inlined copies to add. */
	bool (*keep)(const struct profile_func *func, const void *arg);
	const void *keep_arg;
	/*
	 * If not NULL, this zeroed array caches the name in the destination for each name, by its
	 * id.
	 */
	const struct profile_name **known;
};

/*
 * Add @src to @dst. The result does not depend on the order or grouping of such calls.
 * -EINVAL leaves @dst as it was: only one of them has probes, or a function has
 * another checksum in each.
 */
int profile__merge(struct profile *dst, const struct profile *src, const struct profile_merge *how,
		   struct error *err);
/* Add only the flags and the symbol list. */
void profile__merge_flags(struct profile *dst, const struct profile *src);

/* Return the name in @dst that @name becomes. */
const struct profile_name *profile__merge_name(struct profile *dst, const struct profile_name *name,
					       const struct profile_merge *how);

/* Return whether leaving out files and discriminators as @how says could change @profile. */
bool profile__needs_folding(const struct profile *profile, const struct profile_merge *how);
/* Apply the filters of @how to @profile in place, adding up whatever then coincides. */
int profile__fold(struct profile *profile, const struct profile_merge *how, struct error *err);

/*
 * A stand-in is a function that is in a profile only to steer GCC's reader, and adds no counts of
 * its own. A line at this location marks it. An inlined stand-in has no other line, and makes GCC
 * inline that call. An outermost one is an offline copy, which repeats the counts of the inlined
 * copies.
 */
#define PROFILE_STAND_IN_LOC ((struct profile_loc){ 0xffff, 0xffff })
bool profile_func__is_stand_in(const struct profile_func *func);
/* How often the sorted @func was entered, by the count of its first line. */
u64 profile_func__entries(const struct profile_func *func);
int profile__drop_stand_ins(struct profile *profile, struct error *err);
/* Drop only the outermost ones, and set *@found if there were any. */
int profile__drop_offline_copies(struct profile *profile, bool *found, struct error *err);

/* Add the whole tree under @src, which may be of any profile, to the node @into of @dst. */
void profile__merge_func(struct profile *dst, struct profile_func *into,
			 const struct profile_func *src, const struct profile_merge *how);

#endif
