/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PROFILE_FORMAT_H
#define AUTOFDO_UTIL_PROFILE_FORMAT_H

#include <stdio.h>
#include "util/profile/profile.h"

/* This reads and writes profiles in GCC's and LLVM's file formats. */

#define PROFILE_MAX_SIZE (1UL << 30) /* of a file, and of its sections once decompressed */
#define BYTE_ORDER_MARK "\xef\xbb\xbf" /* Editors may start a text file with it. */

enum profile_format {
	PROFILE_GCOV1 = 1, /* a gcov format's value is its version */
	PROFILE_GCOV2,
	PROFILE_GCOV3,
	PROFILE_LLVM, /* extensible binary */
	PROFILE_LLVM_TEXT,
	PROFILE_LLVM_ZLIB, /* extensible binary, compressed */
	PROFILE_LLVM_RAW, /* the older binary form, with no flags, probes or symbol list */
	PROFILE_PPROF, /* Only profile__read_to_show() gives this; see pprof.h for all else. */
};

static inline bool profile_format__is_gcov(enum profile_format format)
{
	return format <= PROFILE_GCOV3;
}

/* Return the name that --format uses: "gcov", "llvm", "llvm-text" or "pprof". */
const char *profile_format__name(enum profile_format format);
/* Return a description for messages, such as "gcov 2, for GCC 12 to 15". */
const char *profile_format__describe(enum profile_format format);

/*
 * Return the format for the sum of profiles whose formats are the bits of @set, or 0 if only the
 * user can choose: they are for different compilers.
 */
enum profile_format profile_format__common(unsigned int set);

/* Read the bytes of a profile of any format, for the caller to free. "-" is standard input. */
int profile__load(const char *path, char **data, size_t *size, struct error *err);
/*
 * Read a gcov or LLVM profile into the empty @profile, and say which in *@format.
 * "-" is standard input. A failure leaves @profile empty.
 */
int profile__read(struct profile *profile, const char *path, enum profile_format *format,
		  struct error *err);
/* Return whether any line, total, head or call has a count. */
bool profile__has_counts(const struct profile *profile);
/*
 * As profile__read(), for showing or comparing line counts. Refuses a profile with no counts. In
 * one that has only totals, heads or calls, each function's first line gets what those imply.
 */
int profile__read_counted(struct profile *profile, const char *path, enum profile_format *format,
			  struct error *err);
/* The same, but take a pprof file too. Its counts would mean nothing to GCC or Clang. */
int profile__read_to_show(struct profile *profile, const char *path, enum profile_format *format,
			  struct error *err);
/* Read from memory; @path names it in errors. */
int profile__parse(struct profile *profile, const char *path, const void *data, size_t size,
		   enum profile_format *format, struct error *err);

enum file_kind {
	FILE_OTHER,
	FILE_PROGRAM,
	FILE_RECORDING,
	FILE_PROFILE,
	FILE_PPROF,
	FILE_FOR_BOLT,
};

/*
 * Identify the regular file at @path. Recognizing a FILE_PROFILE or a FILE_PPROF takes reading all
 * of it, which is done only if @thorough is set.
 */
enum file_kind file__kind(const char *path, bool thorough);

/*
 * Fail if writing a file of @kind to @path would replace a program, recording or profile of
 * another kind.
 */
int file__check_output(const char *path, enum file_kind kind, struct error *err);

/*
 * Write @profile whole or not at all, with its counts as they are. Equal profiles
 * give equal bytes. What @format cannot tell apart is added up; a probe profile
 * cannot be gcov or raw. "-" is standard output. Calls file__check_output().
 * May reorder @profile, and turn its names into hashes or back.
 */
int profile__write(struct profile *profile, const char *path, enum profile_format format,
		   struct error *err);
/* Write @profile to a stream, whose errors the caller checks. */
int profile__print(struct profile *profile, FILE *fp, enum profile_format format,
		   struct error *err);

/* Print "OFFSET[.DISCRIMINATOR]: " after @indent spaces. */
void profile_loc__print(struct profile_loc loc, int indent, FILE *fp);

/*
 * Make @profile safe for the compiler that reads @format: scale all counts down
 * together if any would overflow there, and cut long target lists to their hottest.
 * Call it last: sums of fitted profiles are no longer exact.
 */
void profile__fit(struct profile *profile, enum profile_format format);
/* Return whether the counts are small enough as they are. */
bool profile__fits(const struct profile *profile, enum profile_format format);

#endif
