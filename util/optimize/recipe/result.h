/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RECIPE_RESULT_H
#define AUTOFDO_UTIL_OPTIMIZE_RECIPE_RESULT_H

#include "util/base/messages.h"
#include "util/base/path.h"
#include "util/optimize/recipe/variant.h"

/*
 * This reads and writes the folder that `optimize` leaves and `build` applies. It holds a profile
 * for each binary, and a manifest that gives their flags and says which files each one is for.
 * results.txt describes it. The folder may come from anyone, so nothing in it is trusted.
 */

#define DEFAULT_RESULT "autofdo"
#define MANIFEST "manifest"
#define MANIFEST_MAGIC "perf-autofdo-result"
#define MEASUREMENT "measurement.json"
#define INSTRUMENTED_COUNTS \
	"instrumented.counts" /* They are for the compiler of the first profile. */
#define MANIFEST_MAX_BYTES (32 << 20)
#define RESULT_MAX_PROFILES 64
/* The files of a binary's layout have the name of its profile, and these. */
#define ORDER_SUFFIX ".order"
#define BLOCKS_SUFFIX ".blocks"
#define BOLT_SUFFIX ".bolt.yaml"
/* The same for the hashes of the source lines that a profile is for. */
#define LINES_SUFFIX ".lines"
/* The way out of any damage to a result. */
#define RESTORE_RESULT "restore it, or run 'perf autofdo optimize' again"

struct result_profile {
	char *name; /* of its file, in the folder */
	struct toolchain toolchain; /* that built the recorded code */
	struct texts flags; /* of flags.h, for the rebuild; none names the profile */
	/* Some of the project's own options, as recorded. They tell `export` which flags suit it. */
	struct texts options;
};

/*
 * The versions of a crate and of its dependencies go into the names of its functions, so a change to
 * this file can leave a whole profile unmatched. The manifest lists it as an included file.
 */
#define CARGO_LOCK "Cargo.lock"

enum entry_kind {
	ENTRY_SOURCE, /* a file that was compiled */
	ENTRY_INCLUDE, /* another file with code in a profiled binary */
	ENTRY_LINK, /* the base name of a link's output, or of bitcode that a later call compiles */
};

struct result_entry {
	enum entry_kind kind;
	char *key; /* see result__key() */
	u32 checksum; /* see source__checksum(); 0 for a link */
	u64 profiles; /* a bit for each profile whose binary has its code */
};

/* A file beside the manifest, as it was when the result was measured. */
struct result_file {
	char *name;
	u32 checksum;
};

/* A zero-initialized result stands for the plain build. */
struct result {
	const struct variant *variant; /* NULL for the plain build */
	VEC(struct result_profile) profiles; /* most sampled first */
	VEC(struct result_entry) entries;
	unsigned int stages; /* enum stage */
	const struct variant *layout; /* or NULL */
	u64 laid_out; /* a bit for each profile whose binary has the files of that layout */
	u64 has_lines; /* a bit for each profile that has a file with LINES_SUFFIX */
	bool is_unmeasured; /* It was adopted without a benchmark. */
	VEC(struct result_file) files; /* empty for version 1 of the manifest */
};

/* Parse @text, the @size bytes of the manifest @path, and change it. Then call result__exit(). */
int result__parse(struct result *result, const char *path, char *text, size_t size,
		  struct error *err);
/* Read the manifest in @folder. Call result__exit() whatever the outcome. */
int result__read(struct result *result, const char *folder, struct error *err);
void result__print(struct result *result, FILE *fp);
/* Write the manifest in our own @folder, with the checksums of the files that are there. */
int result__write(struct result *result, const char *folder, struct error *err);
/* The same, and then result__stamp(). */
int result__save(struct result *result, const char *folder, u32 *stamp, struct error *err);
void result__forget_files(struct result *result);
void result__exit(struct result *result);

/* Its layout, or else its last stage, or else its variant, which is NULL for the plain build. */
const struct variant *result__last_stage(const struct result *result);
/* The names of all those, as in "probes+lto+bolt". The caller frees it. */
char *result__describe(const struct result *result);

/* Append the names of its profiles, and of the files that are beside them. */
void result__list_files(const struct result *result, struct texts *names);
/* The path from which to read the file @name of the result in @folder. */
struct path result__path(const char *folder, const char *name);
/* The name of a file in @folder that is not the one that was measured, or NULL. */
const char *result__find_changed(const struct result *result, const char *folder);
/* Warn if there is such a file, and return whether there is. */
bool result__warn_of_changes(const struct result *result, const char *folder,
			     struct messages *messages);

/*
 * Check that the files in @folder are regular ones and that the profiles can be read; do that before
 * any is used. *@stamp is set to a checksum of all that decides what is built.
 */
int result__stamp(const struct result *result, const char *folder, u32 *stamp, struct error *err);

/* Whether it has a layout by BOLT, which is not installed. */
bool result__lacks_bolt(const struct result *result);

/* Fail unless result__publish() may write to @folder. */
int result__check_folder(const char *folder, struct error *err);
/*
 * Copy the result and the measurement in @from to @to, and remove the profiles that this replaces.
 * Other files stay. Even if the process is killed, @to holds the whole old or the whole new result.
 */
int result__publish(const char *from, const char *to, struct error *err);

/*
 * The CRC-32 of a source file, without what differs between checkouts: carriage returns, and the
 * folders of absolute paths in quotes, which generated files have. Returns 0 or -errno.
 */
int source__checksum(const char *path, u32 *checksum);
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
