/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PROFILE_HASHES_H
#define AUTOFDO_UTIL_PROFILE_HASHES_H

#include "util/profile/profile.h"

/*
 * An LLVM profile may hold the MD5 hashes of its names in place of the names. In memory such a
 * name is the hash in decimal, as LLVM prints it. This turns names into hashes, and back.
 */

/* A hash in decimal. */
struct hash_text {
	char str[24];
};

struct hash_text hash__text(u64 hash);
/* Return whether @text is a hash in decimal. */
bool hash__is_text(const char *text);
/* Return the value of @text if it is a hash in decimal, and otherwise the hash of that name. */
u64 hash__of_name(const char *text);

bool profile__has_hashes(const struct profile *profile);
/* Replace each hash of @profile that is the hash of one of @known by that name. */
int profile__unhash(struct profile *profile, const struct strtab *known, struct error *err);
/* The same with the names and listed symbols of @other, which may be @profile itself. */
int profile__unhash_from(struct profile *profile, const struct profile *other, struct error *err);
/* Give a function one name in both profiles, so that they can be added up or compared. */
int profile__match_names(struct profile *a, struct profile *b, struct error *err);
/* Replace every name of @profile by its hash. */
int profile__hash(struct profile *profile, struct error *err);

#endif
