/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_LEDGER_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_LEDGER_H

#include "util/base/strtab.h"
#include "util/optimize/intercept/journal.h"
#include "util/optimize/intercept/session.h"

/*
 * This lists the compiled files that builds of one tree were seen to make, and with which recipe.
 * It is kept in the cache. No entry is believed unless its file is still the very same, so the
 * ledger may be old, lost or cut short by a kill: a file that it does not vouch for is rebuilt.
 */

/* A stamp sums up all that decides how the launcher changes a call. A plain build has 0. */
#define STAMP_UNKNOWN 1 /* The file was written while we were not looking. */

struct product {
	const char *path;
	u64 key; /* See file_key(). It is 0 if the file is gone. */
	u64 digest;
	u64 built; /* When the command that wrote it ended, or 0 if no compiler call was seen to. */
	u32 stamp;
	bool is_foreign; /* A build has used it, but was not seen to make it from its sources. */
	enum resolved outcome; /* What the recipe gave the call that wrote it. */
	/* An edit of any of these rebuilds it. A file that no compiler call wrote has none. */
	struct texts sources;
	u64 sources_digest; /* Of the text that was compiled, or 0 if that is not known. */
	struct texts inputs; /* The objects that a link read. */
	char *command; /* A compile's folder, program and arguments, as a response file has them. */
	char *stale_input; /* A file that a link read, and that was not built with this stamp. */
};

/* A zero-initialized one is empty. */
struct ledger {
	struct strtab paths; /* The id of a path is the index of its product. */
	VEC(struct product) products;
	struct hashmap by_digest; /* This maps (digest, 0) to an index, once it is asked for. */
	bool is_changed;
};

/* Whether the sources of @product are known to hold the text that it was compiled from. */
bool product__has_same_sources(const struct product *product);

void ledger__load(struct ledger *ledger, const char *cache);
void ledger__save(struct ledger *ledger, const char *cache);
void ledger__exit(struct ledger *ledger);

/* These return NULL if there is none. Adding a product may move the others. */
struct product *ledger__find(const struct ledger *ledger, const char *path);
/* Of several products with these contents, one that has @stamp is preferred. */
const struct product *ledger__find_digest(struct ledger *ledger, u64 digest, u32 stamp);
/* Put the file that is now at @path in the ledger, in place of all that was known of that path. */
struct product *ledger__add(struct ledger *ledger, const char *path, u32 stamp);
void ledger__add_call(struct ledger *ledger, const struct journal_entry *call, u32 stamp,
		      u64 built);

bool ledger__has_stamp(const struct ledger *ledger, u32 stamp);

/* The most entries that ledger__fill_session() makes. */
size_t ledger__nr_files(const struct ledger *ledger);
/*
 * Check each product against its file, and tell @session which of them have @stamp, and which
 * sources must seem edited for the rest to be rebuilt. STAMP_UNKNOWN has everything rebuilt.
 */
void ledger__fill_session(struct ledger *ledger, struct session *session, u32 stamp);

#endif
