// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include "util/base/json.h"
#include "util/base/quote.h"

/* Start a value, and return the stream to write it to. */
static FILE *json__value(struct json *json, const char *key)
{
	if (json->comma)
		fputs(", ", json->fp);
	json->comma = true;
	if (key) {
		quote__json(json->fp, key);
		fputs(": ", json->fp);
	}
	return json->fp;
}

static void json__begin(struct json *json, const char *key, char bracket)
{
	fputc(bracket, json__value(json, key));
	json->comma = false;
	json->depth++;
}

static void json__end(struct json *json, char bracket)
{
	fputc(bracket, json->fp);
	json->comma = --json->depth > 0;
	if (!json->depth)
		fputc('\n', json->fp);
}

void json__begin_object(struct json *json, const char *key)
{
	json__begin(json, key, '{');
}

void json__end_object(struct json *json)
{
	json__end(json, '}');
}

void json__begin_array(struct json *json, const char *key)
{
	json__begin(json, key, '[');
}

void json__end_array(struct json *json)
{
	json__end(json, ']');
}

void json__string(struct json *json, const char *key, const char *val)
{
	if (val)
		quote__json(json__value(json, key), val);
	else
		fputs("null", json__value(json, key));
}

void json__double(struct json *json, const char *key, double val)
{
	if (isfinite(val))
		fprintf(json__value(json, key), "%.10g", val);
	else
		json__string(json, key, NULL);
}

void json__u64(struct json *json, const char *key, u64 val)
{
	fprintf(json__value(json, key), "%" PRIu64, val);
}

void json__s64(struct json *json, const char *key, s64 val)
{
	fprintf(json__value(json, key), "%" PRId64, val);
}

void json__bool(struct json *json, const char *key, bool val)
{
	fputs(val ? "true" : "false", json__value(json, key));
}

void json__texts(struct json *json, const char *key, const struct texts *texts)
{
	json__begin_array(json, key);
	vec__for_each(texts, text)
		json__string(json, NULL, *text);
	json__end_array(json);
}
