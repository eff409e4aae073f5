// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdarg.h>
#include "util/profile/codec.h"

void decoder__fail(struct decoder *dec, const char *fmt, ...)
{
	char what[256];
	va_list args;

	if (dec->ret)
		return;
	va_start(args, fmt);
	vsnprintf(what, sizeof(what), fmt, args);
	va_end(args);
	if (dec->line_number)
		dec->ret = error__set(dec->err, -EBADMSG, "%s:%zu: %s", dec->cur.path,
				      dec->line_number, what);
	else
		dec->ret = cursor__fail(&dec->cur, dec->err, "%s", what);
}

void decoder__refuse(struct decoder *dec, const char *why)
{
	dec->ret = dec->ret ?: error__set(dec->err, -EBADMSG, "%s: %s", dec->cur.path, why);
}

u64 decoder__limit_names(struct decoder *dec, u64 nr)
{
	if (nr > PROFILE_MAX_NAMES)
		decoder__fail(dec, "%" PRIu64 " names are past the limit of %d", nr,
			      PROFILE_MAX_NAMES);
	return nr;
}

const struct profile_name *decoder__name(struct decoder *dec, const char *text, const char *file)
{
	if (!dec->ret && strlen(text) > PROFILE_MAX_NAME)
		decoder__fail(dec, "a name is past the limit of %d bytes", PROFILE_MAX_NAME);
	decoder__limit_names(dec, dec->profile->names.nr);
	return dec->ret ? NULL : profile__name(dec->profile, text, file);
}

void decoder__list_name(struct decoder *dec, const char *text, const char *file)
{
	const struct profile_name *name = decoder__name(dec, text, file);

	if (name)
		vec__push(&dec->names, name);
}

const struct profile_name *decoder__listed_name(struct decoder *dec, u64 index)
{
	const struct profile_name *name;

	if (index >= dec->names.nr)
		decoder__fail(dec, "name %" PRIu64 " is not among its %zu; the file is damaged",
			      index, dec->names.nr);
	if (dec->ret)
		return NULL;
	/* A use takes a byte or two here, but merging, sorting and printing take the whole name. */
	name = dec->names.v[index];
	dec->name_use += name->length;
	if (dec->name_use > PROFILE_MAX_NAME_USE)
		decoder__fail(dec, "names, counted at each use, are past the limit of %llu bytes",
			      PROFILE_MAX_NAME_USE);
	return name;
}

struct profile_func *decoder__func(struct decoder *dec, struct profile_func *caller,
				   struct profile_loc loc, const struct profile_name *name)
{
	if (caller && caller->depth >= PROFILE_MAX_DEPTH)
		decoder__fail(dec, "inlining is past the limit of %d levels", PROFILE_MAX_DEPTH);
	if (dec->ret)
		return NULL;
	return caller ? profile__inlined(dec->profile, caller, loc, name) :
			profile__func(dec->profile, name);
}

struct profile_line *decoder__line(struct decoder *dec, struct profile_func *func,
				   struct profile_loc loc, u64 count)
{
	struct profile_line *line = dec->ret ? NULL : profile__line(dec->profile, func, loc);

	if (line)
		line->count = count__add(line->count, count);
	return line;
}

void decoder__target(struct decoder *dec, struct profile_line *line,
		     const struct profile_name *name, u64 count)
{
	if (!dec->ret)
		profile__add_calls(dec->profile, line, name, count);
}

static int compare_names(const void *a, const void *b)
{
	return profile_name__compare(*(void *const *)a, *(void *const *)b);
}

void encoder__init(struct encoder *enc)
{
	const struct profile *profile = enc->profile;

	enc->positions = xcalloc(profile->names.nr + 1, sizeof(*enc->positions));
	vec__reserve(&enc->names, profile->names.nr);

	profile__for_each_func(profile, func) {
		enc->positions[func->name->id] = true;
		vec__for_each(&func->lines, line)
			vec__for_each(&(*line)->targets, target)
				enc->positions[(*target)->name->id] = true;
	}
	vec__for_each(&profile->names, name)
		if (enc->positions[(*name)->id])
			enc->names.v[enc->names.nr++] = *name;
	vec__sort(&enc->names, compare_names);
	for (size_t i = 0; i < enc->names.nr; i++)
		enc->positions[enc->names.v[i]->id] = i;
}

void encoder__exit(struct encoder *enc)
{
	vec__exit(&enc->names);
	free(enc->positions);
}

void encoder__flush(struct encoder *enc, struct bytes *bytes)
{
	if (bytes->nr)
		fwrite(bytes->v, 1, bytes->nr, enc->fp);
	vec__exit(bytes);
}
