/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RACE_SNAPSHOT_H
#define AUTOFDO_UTIL_OPTIMIZE_RACE_SNAPSHOT_H

#include "util/optimize/intercept/builder.h"

/* This keeps a copy of each file that one build wrote and the benchmark runs, loads or reads. */

/* A zero-initialized snapshot is empty. */
struct snapshot {
	struct path folder;
	struct texts paths; /* Where the files lie in the tree. */
	VEC(u64) digests; /* One for each path. */
	struct texts others; /* The other programs and libraries that the benchmark runs. */
	bool compiles; /* The benchmark compiles the project's code by itself, as "go run" does. */
};

/* Fill @snapshot from the @warm_up of the benchmark on @build. The copies go to the new @folder. */
int snapshot__take(struct snapshot *snapshot, const char *folder, const struct builder *builder,
		   const struct build *build, const struct job *warm_up, struct error *err);
/* Read the snapshot that an earlier run left in @folder. False if that or its files are gone. */
bool snapshot__load(struct snapshot *snapshot, const char *folder);
void snapshot__exit(struct snapshot *snapshot);

/* The index of @path, or -1. */
int snapshot__find(const struct snapshot *snapshot, const char *path);
struct path snapshot__copy(const struct snapshot *snapshot, size_t index);
/* Whether both have the same files, byte for byte. */
bool snapshot__equals(const struct snapshot *a, const struct snapshot *b);
/* The bytes of code in those of its programs and libraries that @other has too. */
u64 snapshot__code_size(const struct snapshot *snapshot, const struct snapshot *other);

#endif
