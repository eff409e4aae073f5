/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_DRIFT_RENUMBER_H
#define AUTOFDO_UTIL_OPTIMIZE_DRIFT_RENUMBER_H

#include "util/optimize/drift/move.h"

/*
 * An edit to a function's control flow gives its later pseudo-probes other ids. Clang then matches
 * them by the calls alone, which goes wrong in loops that have none. With both binaries at hand, this
 * matches them by their source lines.
 */

/* Where the probes of one binary are. A zero-initialized one has none. */
struct probe_places {
	struct profile functions; /* It has an empty function of each name, with the checksum. */
	struct hashmap
		lines; /* This maps (the id of such a function, the id of a probe) to a line. */
	struct hashmap last_ids; /* This maps (the id of such a function, 0) to its highest probe. */
};

/* Read those of the functions that @wanted has. A binary without probes adds none. */
int probe_places__read(struct probe_places *places, struct binary *binary,
		       const struct profile *wanted, struct error *err);
/* These add what that call reads. Functions get their ids in the order in which they are added. */
void probe_places__add_function(struct probe_places *places, const char *name, u64 checksum);
void probe_places__add(struct probe_places *places, u64 function, u64 probe, u64 line);
/* The checksum that the function @name has there, or 0. */
u64 probe_places__checksum(const struct probe_places *places, const char *name);
void probe_places__exit(struct probe_places *places);

/* The present ids of the probes in older versions of functions. A zero-initialized one is empty. */
struct renumbering {
	struct hashmap ids;
};

/* Add the functions that differ between @old and @present. @anchored has the old lines, and is located. */
void renumbering__add(struct renumbering *renumbering, const struct probe_places *old,
		      const struct probe_places *present, const struct anchored_profile *anchored);
/* The checksum that @func has once it is renumbered. */
u64 renumbering__checksum(const struct renumbering *renumbering, const struct profile_func *func);
/* Renumber *@loc, a place in @func. Returns false if that probe is gone. */
bool renumbering__move(const struct renumbering *renumbering, const struct profile_func *func,
		       struct profile_loc *loc);
void renumbering__exit(struct renumbering *renumbering);

#endif
