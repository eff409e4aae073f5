/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RECIPE_RESULT_H
#define AUTOFDO_UTIL_OPTIMIZE_RECIPE_RESULT_H

#include "util/base/path.h"
#include "util/optimize/recipe/variant.h"

/*
 * This reads and writes the folder that `optimize` leaves and `build` applies. It holds a profile
 * for each binary, and a manifest that gives their flags and says which files each one is for.
 * optimize.txt describes the manifest.
 */

#define DEFAULT_RESULT "autofdo"
#define MANIFEST "manifest"
#define MEASUREMENT "measurement.json"
#define MANIFEST_MAX_BYTES (32 << 20)
#define RESULT_MAX_PROFILES 64
/* The files of a binary's layout have the name of its profile, and these. */
#define ORDER_SUFFIX ".order"
#define BLOCKS_SUFFIX ".blocks"

struct result_profile {
	char *name; /* of its file, in the folder */
	struct toolchain toolchain; /* that built the recorded code */
	struct texts flags; /* for the rebuild, but for the one that names the profile */
};

enum entry_kind {
	ENTRY_SOURCE, /* a file that was compiled */
	ENTRY_INCLUDE, /* another file with code in a profiled binary */
	ENTRY_LINK, /* the output of a link, by its base name */
};

struct result_entry {
	enum entry_kind kind;
	char *key; /* see result__key() */
	u32 checksum; /* of its text; 0 for a link */
	u64 profiles; /* a bit for each that has its code */
};

/* Zeroed is the plain build. */
struct result {
	const struct variant *variant; /* NULL for the plain build */
	VEC(struct result_profile) profiles; /* most sampled first */
	VEC(struct result_entry) entries;
	const struct variant *layout; /* or NULL */
	u64 laid_out; /* a bit for each profile whose binary has the files of that layout */
};

/* Parse @text, the @size bytes of the manifest @path, and change it. Then call result__exit(). */
int result__parse(struct result *result, const char *path, char *text, size_t size,
		  struct error *err);
/* Read the manifest in @folder. Call result__exit() whatever the outcome. */
int result__read(struct result *result, const char *folder, struct error *err);
void result__print(struct result *result, FILE *fp);
/* Write the manifest in @folder. */
int result__write(struct result *result, const char *folder, struct error *err);
void result__exit(struct result *result);

/* Check that the profiles in @folder can be read, and sum up all that decides what is built. */
int result__stamp(const struct result *result, const char *folder, u32 *stamp, struct error *err);

/* Fail unless result__publish() may write to @folder. */
int result__check_folder(const char *folder, struct error *err);
/*
 * Copy the result and the measurement in @from to @to, and remove the profiles that this replaces.
 * Other files stay. After a failure to write, @to is as it was.
 */
int result__publish(const char *from, const char *to, struct error *err);

/*
 * The name under which the file at the absolute @path is listed: its path from the project's
 * @root or, for a file elsewhere, the last parts of its path. Points into @path.
 */
const char *result__key(const char *path, const char *root);
/* The entry for the source at the absolute @path, in a tree that may have moved to @root; or NULL. */
const struct result_entry *result__find_source(const struct result *result, const char *path,
					       const char *root);
/* Whether the file at @path, which @entry lists, can be read and has another text now. */
bool result_entry__has_drifted(const struct result_entry *entry, const char *path);
const struct result_entry *result__find_link(const struct result *result, const char *output);

#endif
