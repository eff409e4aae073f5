// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include "util/base/messages.h"

void messages__add(struct messages *messages, bool is_warning, const char *fmt, ...)
{
	va_list args;
	char *text;

	if (!messages)
		return;
	va_start(args, fmt);
	text = xvasprintf(fmt, args);
	va_end(args);
	if (messages->show)
		messages->show(is_warning, text);
	vec__push(&messages->list, (struct message){ is_warning, text });
}

static void json_array(const struct messages *messages, bool warnings, struct json *json)
{
	json__begin_array(json, warnings ? "warnings" : "notes");
	vec__for_each(&messages->list, message)
		if (message->is_warning == warnings)
			json__string(json, NULL, message->text);
	json__end_array(json);
}

void messages__json(const struct messages *messages, struct json *json)
{
	json_array(messages, true, json);
	json_array(messages, false, json);
}

void messages__exit(struct messages *messages)
{
	vec__for_each(&messages->list, message)
		free(message->text);
	vec__exit(&messages->list);
}
