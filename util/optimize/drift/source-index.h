/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_DRIFT_SOURCE_INDEX_H
#define AUTOFDO_UTIL_OPTIMIZE_DRIFT_SOURCE_INDEX_H

#include "util/base/error.h"
#include "util/base/strtab.h"
#include "util/base/texts.h"
#include "util/optimize/drift/line-hashes.h"

/*
 * This holds the hashed lines of the project's sources of one binary, as they were when it was
 * linked. A folder of symbols has it beside each binary, in a file with this suffix.
 */

#define SOURCE_INDEX_SUFFIX ".sources"

struct indexed_source {
	char *key; /* Its path from the project's folder. */
	struct line_hashes lines;
	struct brace_depths depths;
};

/* A zero-initialized index is empty. */
struct source_index {
	char *binary; /* The name of the link's output. */
	u64 date; /* When that was linked, in nanoseconds. */
	struct strtab names; /* The path that DWARF gives each source. Its id indexes ->sources. */
	VEC(struct indexed_source) sources;

	/* Only source_index__scan() sets these. They say who asked for the debug information. */
	bool has_added_debug_info, has_own_debug_info;
	bool has_split_dwarf;
};

/*
 * Index the files below @root that the DWARF of @binary names. @prefix_maps has, as OLD=NEW, the
 * changes that the compilers made to those names.
 */
int source_index__scan(struct source_index *index, const char *binary, const char *root,
		       const struct texts *prefix_maps, struct error *err);
int source_index__write(const struct source_index *index, const char *path, struct error *err);
int source_index__read(struct source_index *index, const char *path, struct error *err);
/* The source that DWARF calls @name, or NULL. */
const struct indexed_source *source_index__find(const struct source_index *index, const char *name);
void source_index__exit(struct source_index *index);

#endif
