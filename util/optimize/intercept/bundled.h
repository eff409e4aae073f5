/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_BUNDLED_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_BUNDLED_H

#include "util/optimize/intercept/ledger.h"

/*
 * This deals with the objects and archives that a build links but does not rebuild, whatever their
 * dates. Redis's Makefile, for one, enters the folder of its bundled libraries only once. If the
 * ledger has the calls that compiled them, those are made again into the cache, and the link reads
 * the copies. The files in the tree stay as they are.
 */

/* Put such copies in place of the stale inputs among the link's @argv, and in its list of @inputs. */
void bundled__substitute(const struct session *session, struct texts *argv, struct texts *inputs);
/* Whether links in the session of @header get a copy in place of the object @product. */
bool bundled__has_copy(const struct session_header *header, const struct product *product);
/* Remove the copies in @cache that were made for another stamp than @stamp. */
void bundled__prune(const char *cache, u32 stamp);

#endif
