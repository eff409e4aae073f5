/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_CALL_H
#define AUTOFDO_UTIL_TOOLCHAIN_CALL_H

#include "util/base/path.h"
#include "util/toolchain/options.h"
#include "util/toolchain/release.h"

/* This reads one command line of GCC, Clang or rustc, and tells what it does. */

/* The limits on the response files of one call, taken together. */
#define CALL_MAX_BYTES (64 << 20)
#define CALL_MAX_FILES 2000

/* A zero-initialized call is empty. Its strings point into ->words or ->strings. */
struct call {
	struct texts words; /* the arguments, with the words of each @FILE in its place */
	unsigned int nr_files; /* response files */
	size_t file_bytes;

	/* The files that are compiled, so not assembly. A preprocessed one is listed as its original. */
	VEC(const char *) sources;
	VEC(const char *) objects; /* the other inputs */
	VEC(const char *) libraries, library_folders; /* the values of -l and -L */
	const char *output; /* or NULL */
	const char *target; /* the triple that an option names, or NULL */
	/* The Makefile in which the linker or rustc lists the files that it read, or NULL. */
	const char *dependency_file;
	size_t nr_before_dashes; /* the number of words before "--", or of all words */
	unsigned int properties; /* enum option_property */
	char level; /* of optimization: '0' to '3', 's', 'z', 'g' or 'f' */
	bool makes_code; /* It does more than preprocess, check or print. */
	bool links;
	bool has_intermediates; /* Some of ->objects are INPUT_INTERMEDIATE. */
	bool uses_lld;
	bool linker_warnings_fail;
	bool has_build_id; /* It asks the linker for one. */
	unsigned int strips; /* enum strip */
	bool is_check; /* It is a configure-time check. */
	struct texts strings;
};

/* Add @argv, which has no program name, and what its response files hold. */
int call__expand(struct call *call, enum compiler compiler, const char *const *argv,
		 struct error *err);
/* Fill in the rest from ->words, for a call in the current folder, whose path is @cwd. */
void call__classify(struct call *call, enum compiler compiler, const char *cwd);
/* Append, as OLD=NEW, each change that it makes to the paths in debug information. */
void call__list_prefix_maps(const struct call *call, struct texts *maps);
/* The object that it makes of @source. In a call that also links, this is the usual name of one. */
struct path call__object(const struct call *call, const char *source);
/* Append @words to @argv; but if the call had a response file, in a new one at @path. */
int call__pass_words(const struct call *call, const struct texts *words, const char *path,
		     struct texts *argv, struct error *err);
void call__exit(struct call *call);

static inline bool call__has(const struct call *call, unsigned int properties)
{
	return call->properties & properties;
}

/* Whether it is more than a link or an assembler's call. */
static inline bool call__compiles(const struct call *call)
{
	return call->sources.nr || call->has_intermediates;
}

static inline bool call__optimizes(const struct call *call)
{
	return call->level != '0' && call->level != 'g';
}

#endif
