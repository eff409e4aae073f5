/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_STAGES_SOURCES_H
#define AUTOFDO_UTIL_OPTIMIZE_STAGES_SOURCES_H

#include "util/base/strtab.h"
#include "util/optimize/intercept/journal.h"

/* This lists the source files of a binary, from its debug information. */

/* Paths are absolute, with links resolved. Files that no longer exist are left out. */
struct sources {
	struct strtab units; /* the file that each compilation unit was made from */
	struct strtab files; /* the files of ->units, and all that they include */
	bool has_rust, has_go;
	struct strtab seen; /* private */
};

/* Fill the zeroed @sources. A binary without debug information has none. */
int sources__read(struct sources *sources, const char *binary, struct error *err);
/* Whether the binary has code from @call. Rust's and Go's is known by its language alone. */
bool sources__has_call(const struct sources *sources, const struct journal_entry *call);
/* The compiler @built, as a call in @journal ran it on some of @sources; or NULL. */
const struct toolchain *sources__toolchain(const struct sources *sources,
					   const struct toolchain *built,
					   const struct journal *journal);
void sources__exit(struct sources *sources);

#endif
