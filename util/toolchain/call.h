/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_CALL_H
#define AUTOFDO_UTIL_TOOLCHAIN_CALL_H

#include "util/base/texts.h"
#include "util/toolchain/release.h"

/* This reads one command line of GCC, Clang or rustc, and tells what it does. */

/* Of the response files of one call, taken together. */
#define CALL_MAX_BYTES (64 << 20)
#define CALL_MAX_FILES 2000

/* Zeroed is empty. The strings are those of ->words. */
struct call {
	struct texts words; /* the arguments, with the words of each @FILE in its place */
	unsigned int nr_files; /* response files */
	size_t file_bytes;

	VEC(const char *) sources; /* in a language that is compiled, so not assembly */
	VEC(const char *) objects; /* the other inputs */
	const char *output; /* or NULL */
	char level; /* of optimization: '0' to '3', 's', 'z', 'g' or 'f' */
	bool makes_code; /* It does more than preprocess, check or print. */
	bool links;
	bool lto, uses_lld;
	bool transforms_loops; /* GCC is asked to unroll or vectorize. */
	bool fails_on_warnings;
	bool has_profile; /* The project itself makes or uses a profile, or measures coverage. */
	bool is_check; /* It is a configure-time check. */
};

/* Add @argv, which has no program name, and what its response files hold. */
int call__expand(struct call *call, enum compiler compiler, const char *const *argv,
		 struct error *err);
/* Fill in the rest from ->words, for a call in the folder @cwd: 0 or -ENOMEM. */
int call__classify(struct call *call, enum compiler compiler, const char *cwd);
void call__exit(struct call *call);

/* Whether the next word is the value of GCC's or Clang's @option. */
bool call__takes_value(const char *option);

static inline bool call__optimizes(const struct call *call)
{
	return call->level != '0' && call->level != 'g';
}

#endif
