/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_MESSAGES_H
#define AUTOFDO_UTIL_BASE_MESSAGES_H

#include "util/base/json.h"

/*
 * This is the one list of a command's warnings and notes. Code in util/ adds to it and prints
 * nothing, so that the text and the JSON of a command say the same. Use it from one thread.
 */

struct message {
	bool is_warning; /* Something is wrong. Otherwise it is a note: a fact or advice. */
	char *text;
};

/* A zero-initialized struct messages is empty. */
struct messages {
	/* Unless NULL, this is called as each is added, since a recording can last for hours. */
	void (*show)(bool is_warning, const char *text);
	VEC(struct message) list;
};

/* These do nothing if @messages is NULL. */
void messages__add(struct messages *messages, bool is_warning, const char *fmt, ...) __printf(3, 4);
#define messages__warn(messages, ...) messages__add(messages, true, __VA_ARGS__)
#define messages__note(messages, ...) messages__add(messages, false, __VA_ARGS__)

/* Add the arrays "warnings" and "notes" to the JSON object that is open. */
void messages__json(const struct messages *messages, struct json *json);
void messages__exit(struct messages *messages);

#endif
