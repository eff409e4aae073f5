/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_OUTPUT_H
#define AUTOFDO_UTIL_BASE_OUTPUT_H

#include <stdio.h>
#include "util/base/error.h"

/*
 * A file that is written whole or not at all: the bytes go to a new file beside
 * the target, which replaces it on commit. "-" is standard output; that, devices
 * and pipes are written directly. A symbolic link is followed.
 */
struct output {
	FILE *fp; /* write here; output__commit() notices any write error */
	const char *name; /* This is the name that the caller gave, and is borrowed. */
	char *target, *temp;
	char *data; /* After output__delegate(), the bytes gather here until the commit. */
	size_t size;
	bool in_memory;
};

int output__open(struct output *out, const char *name, struct error *err);
/* Either call ends @out. After a failure or an abort the target is as it was. */
int output__commit(struct output *out, struct error *err);
void output__abort(struct output *out);
/* Open, write @text and commit. */
int output__write_text(const char *name, const char *text, struct error *err);

/* Report that writing @name failed with @code, with the way out. Returns @code. */
int output__failed(const char *name, int code, struct error *err);

/* From now on, have @write write every file but "-". This is for a process that may not do so. */
void output__delegate(int (*write)(const char *name, const void *data, size_t size,
				   struct error *err));

#endif
