/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_ENGINE_CACHE_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_ENGINE_CACHE_H

/*
 * The memory for a model's translated code. It is a file with no writable mapping, so no stray
 * store can change the code.
 */

#include "arch/model.h"
#include "util/base/hashmap.h"

struct code_cache {
	struct model_cache view;
	int fd;
	struct hashmap index;
};

/* Call code_cache__exit() after a failure too. */
int code_cache__init(struct code_cache *cache, struct error *err);
void code_cache__exit(struct code_cache *cache);
/* If too little room is left for a run, empty the index and return true. */
bool code_cache__make_room(struct code_cache *cache);

#endif
