// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include "util/profile/codec.h"

int decoder__check_names(struct decoder *dec, u64 nr)
{
	if (nr > PROFILE_MAX_NAMES)
		return cursor__fail(&dec->cur, dec->err,
				    "a table of %" PRIu64 " names is past the limit of %d", nr,
				    PROFILE_MAX_NAMES);
	return 0;
}

int decoder__add_name(struct decoder *dec, const char *text, const char *file)
{
	const struct profile_name *name;

	if (strnlen(text, PROFILE_MAX_NAME + 1) > PROFILE_MAX_NAME)
		return cursor__fail(&dec->cur, dec->err, "a name is past the limit of %d bytes",
				    PROFILE_MAX_NAME);
	name = profile__name(dec->profile, text, file);
	return name && !vec__push(&dec->names, name) ? 0 : error__nomem(dec->err);
}

static int decoder__check_index(struct decoder *dec, u64 index)
{
	if (index >= dec->names.nr)
		return cursor__fail(&dec->cur, dec->err,
				    "name %" PRIu64 " is not among its %zu; the file is damaged",
				    index, dec->names.nr);
	return 0;
}

int decoder__func(struct decoder *dec, struct profile_func *caller, struct profile_loc loc,
		  u64 index, struct profile_func **func)
{
	int ret = decoder__check_index(dec, index);

	if (ret)
		return ret;
	if (caller && caller->depth >= PROFILE_MAX_DEPTH)
		return cursor__fail(&dec->cur, dec->err, "inlining is past the limit of %d levels",
				    PROFILE_MAX_DEPTH);
	*func = caller ? profile__inlined(dec->profile, caller, loc, dec->names.v[index]) :
			 profile__func(dec->profile, dec->names.v[index]);
	return *func ? 0 : error__nomem(dec->err);
}

int decoder__line(struct decoder *dec, struct profile_func *func, struct profile_loc loc, u64 count,
		  struct profile_line **line)
{
	*line = profile__line(dec->profile, func, loc);
	if (!*line)
		return error__nomem(dec->err);
	(*line)->count = count__add((*line)->count, count);
	return 0;
}

int decoder__target(struct decoder *dec, struct profile_line *line, u64 index, u64 count)
{
	int ret = decoder__check_index(dec, index);
	struct profile_target *target;

	if (ret)
		return ret;
	target = profile__target(dec->profile, line, dec->names.v[index]);
	if (!target)
		return error__nomem(dec->err);
	target->count = count__add(target->count, count);
	return 0;
}

void bytes__add(struct bytes *bytes, const void *data, size_t size)
{
	if (vec__append(bytes, data, size))
		bytes->failed = true;
}

static int compare_names(const void *a, const void *b)
{
	return profile_name__compare(*(void *const *)a, *(void *const *)b);
}

int encoder__init(struct encoder *enc)
{
	const struct profile *profile = enc->profile;

	enc->positions = calloc(profile->names.nr + 1, sizeof(*enc->positions));
	if (!enc->positions || vec__reserve(&enc->names, profile->names.nr))
		return error__nomem(enc->err);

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
	return 0;
}

void encoder__exit(struct encoder *enc)
{
	vec__exit(&enc->names);
	free(enc->positions);
}

int encoder__flush(struct encoder *enc, struct bytes *bytes)
{
	if (!bytes->failed && bytes->nr)
		fwrite(bytes->v, 1, bytes->nr, enc->fp);
	vec__exit(bytes);
	return bytes->failed ? error__nomem(enc->err) : 0;
}
