/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RACE_FOOTPRINT_H
#define AUTOFDO_UTIL_OPTIMIZE_RACE_FOOTPRINT_H

#include <pthread.h>
#include "util/base/texts.h"

/*
 * This lists the files, sockets and IPC keys that a command writes or claims. If two runs have
 * none in common, they cannot disturb each other. It watches system calls through seccomp, so it
 * also sees static programs, and changes no call's result.
 */

struct footprint {
	pthread_mutex_t lock;
	struct texts uses; /* Each is an absolute path, or words such as "port 80". */
	int listener;
};

/*
 * Watch the calling thread and all that it starts, for the rest of their lives. They can then gain
 * no privileges. Returns false if the kernel cannot do that.
 */
bool footprint__watch(struct footprint *footprint);

#endif
