/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_JOURNAL_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_JOURNAL_H

#include "util/base/texts.h"
#include "util/optimize/recipe/resolve.h"

/* This is the file in which the launchers of one build note each compiler call that made code. */

#define JOURNAL_MAX_BYTES (1 << 30)

/* Its paths are absolute. A zero-initialized entry is empty. */
struct journal_entry {
	struct toolchain toolchain;
	enum resolved outcome;
	bool links;
	struct texts sources;
	struct texts objects; /* The other files that it reads; for Go, the packages' sources. */
	struct texts output; /* This has one path, unless the call leaves that to the compiler. */
	struct texts build_id; /* This has one if the output was copied to KEPT_BINARIES. */
	struct texts command; /* A compile's folder, its program, and the arguments as given. */
	struct texts compiler; /* This has the program that was run, unless that was go. */
	struct texts omission; /* This has the reason if a stage of the result was not applied. */
};

/* Whether it is more than a link. One entry with no sources stands for a whole build of Go's. */
static inline bool journal_entry__compiles(const struct journal_entry *entry)
{
	return entry->sources.nr || entry->toolchain.compiler == COMPILER_GO;
}

struct journal {
	struct journal_entry *v;
	size_t nr, cap;
};

/* How many of its compiles had @outcome. */
size_t journal__count(const struct journal *journal, enum resolved outcome);
/* Whether the project asks for LTO in any compile. */
bool journal__has_lto(const struct journal *journal);
/* Whether over half of the sources have the names of C++ files. */
bool journal__is_mostly_cxx(const struct journal *journal);

/* Write @entry at the end of @path, while other processes may do the same. */
int journal_entry__append(const struct journal_entry *entry, const char *path, struct error *err);
void journal_entry__exit(struct journal_entry *entry);

/* Add the entries in the @size bytes of @data, which a NUL follows: 0 or -EBADMSG. */
int journal__parse(struct journal *journal, const char *data, size_t size);
/* The same for the file @path, if there is one. */
int journal__read(struct journal *journal, const char *path, struct error *err);
void journal__exit(struct journal *journal);

/* In the scratch folder of a build: the journal, and a folder with a copy of each linked binary. */
#define JOURNAL_NAME "journal"
#define KEPT_BINARIES "binaries"

#endif
