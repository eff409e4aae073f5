/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PROFILE_CODEC_H
#define AUTOFDO_UTIL_PROFILE_CODEC_H

#include "util/base/cursor.h"
#include "util/profile/format.h"

/* What the file formats share; for util/profile alone. */

struct decoder {
	struct cursor cur;
	struct profile *profile;
	enum profile_format format; /* what the file turned out to be */
	VEC(const struct profile_name *) names; /* the file's name table */
	struct error *err;
};

/* Refuse a name table of @nr entries that is past the limit. */
int decoder__check_names(struct decoder *dec, u64 nr);
int decoder__add_name(struct decoder *dec, const char *text, const char *file);
/* The function named by entry @index, inlined at @loc in @caller unless that is NULL. */
int decoder__func(struct decoder *dec, struct profile_func *caller, struct profile_loc loc,
		  u64 index, struct profile_func **func);
/* These add to what the file has said of the same place before. */
int decoder__line(struct decoder *dec, struct profile_func *func, struct profile_loc loc, u64 count,
		  struct profile_line **line);
int decoder__target(struct decoder *dec, struct profile_line *line, u64 index, u64 count);

/* Bytes in the making. Running out of memory sets @failed, for one check at the end. */
struct bytes {
	unsigned char *v;
	size_t nr, cap;
	bool failed;
};

void bytes__add(struct bytes *bytes, const void *data, size_t size);

struct encoder {
	const struct profile *profile; /* sorted */
	enum profile_format format;
	VEC(const struct profile_name *) names; /* those in use, sorted */
	u32 *positions; /* in @names, by a name's id */
	FILE *fp;
	struct error *err;
};

/* List the names in use: 0 or -ENOMEM. */
int encoder__init(struct encoder *enc);
void encoder__exit(struct encoder *enc);
/* Write @bytes to the file and free them. */
int encoder__flush(struct encoder *enc, struct bytes *bytes);

/* Each format, or family of formats, has these in a file of its own. */
bool gcov__matches(const struct cursor *cur);
int gcov__decode(struct decoder *dec);
int gcov__encode(struct encoder *enc);

bool llvm_binary__matches(const struct cursor *cur);
int llvm_binary__decode(struct decoder *dec);
int llvm_binary__encode(struct encoder *enc);

int llvm_text__decode(struct decoder *dec);
int llvm_text__encode(struct encoder *enc);

/* Both LLVM readers refuse profiles that are keyed by calling context, in these words. */
#define CONTEXT_ADVICE                                                         \
	"the profile is context-sensitive; change it with 'llvm-profdata merge " \
	"--sample --convert-sample-profile-layout=nest'"

#endif
