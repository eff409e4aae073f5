/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_JSON_H
#define AUTOFDO_UTIL_BASE_JSON_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>
#include "util/base/texts.h"

/*
 * Writes one JSON value on one line: "struct json json = { .fp = stdout };".
 * @key names a member of an object; it is NULL in an array and at the top.
 * Closing the outermost object or array ends the line.
 */
struct json {
	FILE *fp;
	int depth;
	bool comma;
};

void json__begin_object(struct json *json, const char *key);
void json__end_object(struct json *json);
void json__begin_array(struct json *json, const char *key);
void json__end_array(struct json *json);

/* A NULL string, and a number that is not finite, are written as null. */
void json__string(struct json *json, const char *key, const char *val);
void json__double(struct json *json, const char *key, double val);
void json__u64(struct json *json, const char *key, u64 val);
void json__s64(struct json *json, const char *key, s64 val);
void json__bool(struct json *json, const char *key, bool val);
/* An array of strings. */
void json__texts(struct json *json, const char *key, const struct texts *texts);

#endif
