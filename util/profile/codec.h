/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PROFILE_CODEC_H
#define AUTOFDO_UTIL_PROFILE_CODEC_H

#include "util/base/bytes.h"
#include "util/base/cursor.h"
#include "util/profile/format.h"

/* These are the helpers that the reader and writer of each format share, within util/profile. */

/*
 * The state of reading one file. After the first failure, reading gives 0 or NULL and adding does nothing,
 * so only loops need to look at @ret.
 */
struct decoder {
	struct cursor cur;
	struct profile *profile;
	enum profile_format format; /* what the file turned out to be */
	VEC(const struct profile_name *) names; /* the file's name table */
	/* This sums the lengths of those names, counting each time that one is used. */
	u64 name_use;
	VEC(struct profile_func *) contexts; /* the file's table of calling contexts */
	struct hashmap frames; /* This holds, by id, the nodes that stand for calling contexts. */
	bool has_contexts; /* A binary file's functions are named by their place in @contexts. */
	size_t line_number; /* This is the current line of a text file, and 0 for a binary one. */
	/* In a text file, this function or context is being read. */
	struct profile_func *outermost;
	int ret;
	struct error *err;
};

/* Fail with a message that starts with the file's name and the position in it. */
void decoder__fail(struct decoder *dec, const char *fmt, ...) __printf(2, 3);
/* Fail with a message about the whole file, which gives no position. */
void decoder__refuse(struct decoder *dec, const char *why);

/* Call a cursor function, unless there has been a failure. */
#define decoder__read(dec, verb, ...) \
	((dec)->ret = (dec)->ret ?: cursor__##verb(&(dec)->cur, __VA_ARGS__, (dec)->err))

/* Return @nr, the size of a table of names, and fail if that is past the limit. */
u64 decoder__limit_names(struct decoder *dec, u64 nr);
const struct profile_name *decoder__name(struct decoder *dec, const char *text, const char *file);
/* These append to the file's name table, and look up a name by its index there. */
void decoder__list_name(struct decoder *dec, const char *text, const char *file);
const struct profile_name *decoder__listed_name(struct decoder *dec, u64 index);

/*
 * These add to the counts that the file has already given for the same place. The function is
 * inlined at @loc in @caller, unless @caller is NULL.
 */
struct profile_func *decoder__func(struct decoder *dec, struct profile_func *caller,
				   struct profile_loc loc, const struct profile_name *name);
struct profile_line *decoder__line(struct decoder *dec, struct profile_func *func,
				   struct profile_loc loc, u64 count);
void decoder__target(struct decoder *dec, struct profile_line *line,
		     const struct profile_name *name, u64 count);

/* As decoder__func(), for a frame of a calling context; @loc is the call's place in @caller. */
struct profile_func *decoder__frame(struct decoder *dec, struct profile_func *caller,
				    struct profile_loc loc, const struct profile_name *name);
/* Note that the context that ends in @frame has counts of its own. Returns @frame. */
struct profile_func *decoder__record(struct decoder *dec, struct profile_func *frame);
/* Once all is read, turn the contexts, if there are any, into inlined copies. */
void decoder__nest_contexts(struct decoder *dec);

struct encoder {
	const struct profile *profile; /* sorted */
	enum profile_format format;
	VEC(const struct profile_name *) names; /* those in use, sorted */
	u32 *positions; /* This maps a name's id to its index in ->names. */
	FILE *fp;
	struct error *err;
};

/* List the names in use. */
void encoder__init(struct encoder *enc);
void encoder__exit(struct encoder *enc);
/* Write @bytes to the file and free them. */
void encoder__flush(struct encoder *enc, struct bytes *bytes);

/* Each format, or family of formats, has these in a file of its own. */
bool gcov__matches(const struct cursor *cur);
void gcov__decode(struct decoder *dec);
int gcov__encode(struct encoder *enc);

bool llvm_binary__matches(const struct cursor *cur);
void llvm_binary__decode(struct decoder *dec);
int llvm_binary__encode(struct encoder *enc);

void llvm_text__decode(struct decoder *dec);
int llvm_text__encode(struct encoder *enc);

#endif
