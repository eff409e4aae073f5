/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_FLAGS_H
#define AUTOFDO_UTIL_TOOLCHAIN_FLAGS_H

#include "util/base/texts.h"
#include "util/toolchain/toolchain.h"

/*
 * This is the table of the flags that we give to compilers, with the releases and the builds that
 * each is for. It is also the list of the flags that a result's manifest may hold.
 */

/* The properties of a build on which its flags depend. A set of them is an unsigned int. */
enum trait {
	/* How the code is labelled. The rebuild must do that as the recorded build did. */
	TRAIT_DISCRIMINATORS = 1 << 0,
	TRAIT_PROBES = 1 << 1,
	TRAIT_FLOW_SENSITIVE = 1 << 2,
	TRAIT_UNIQUE_NAMES = 1 << 3, /* The names of static functions hash the source's path. */
	TRAIT_PLAIN_NAMES = 1 << 4, /* They must not, though pseudo-probes would make them. */
	TRAIT_LEGACY_MANGLING = 1 << 5, /* Rust's names are _ZN...17h<hash>E. */
	TRAIT_V0_MANGLING = 1 << 6, /* They must be _R..., whatever rustc's default is. */

	/* What the program is like. */
	TRAIT_CXX = 1 << 7, /* Most of the counts are in C++ functions. */
	TRAIT_COROUTINES = 1 << 8,

	/* The project's own options. */
	TRAIT_UNOPTIMIZED = 1 << 9,
	TRAIT_NOT_O2 = 1 << 10, /* GCC's optimization level is not known to be -O2. */
	TRAIT_LOOP_OPTIONS = 1 << 11, /* GCC is asked to unroll or vectorize. */
	TRAIT_LATE_INLINING = 1 << 12, /* GCC built C++ without TRAIT_EARLY_INLINING. */
	TRAIT_LTO = 1 << 13,

	/* What the profile is like. */
	TRAIT_MISSED_CALLS = 1 << 14, /* The samples missed the calls of hot functions. */
	TRAIT_TEXT_PROFILE = 1 << 15,

	/* What we ask for. */
	TRAIT_EARLY_INLINING = 1 << 16, /* GCC inlines only before it would read a profile. */
	TRAIT_LIST_OPTIONS = 1 << 17, /* Clang lists its options in DWARF, for `report`. */
	TRAIT_DIRECT_CALLS = 1 << 18, /* A shared library's calls to itself cannot be interposed. */
	TRAIT_MORE_INLINING = 1 << 19,
	TRAIT_FOR_BOLT = 1 << 20,
};

/* The flags that other tables or messages name too. */
#define FLAG_PROBES "-fpseudo-probe-for-profiling"
#define FLAG_DISCRIMINATORS "-fdebug-info-for-profiling"
#define FLAG_UNIQUE_NAMES "-funique-internal-linkage-names"
#define FLAG_PLAIN_NAMES "-fno-unique-internal-linkage-names"
#define FLAG_NO_LATE_INLINING "-fno-inline-functions-called-once"
#define FLAG_V0_MANGLING "-Csymbol-mangling-version=v0"
#define FLAG_RUST_DEBUGINFO "-Cdebuginfo=1"
/* This changes nothing. Among a unit's recorded options, it shows that the -g was ours. */
#define FLAG_ADDED_DEBUG_INFO "-gno-pubnames"
#define FLAG_FUNCTION_SECTIONS "-ffunction-sections"
#define FLAG_BLOCK_MAP "-fbasic-block-address-map"
#define FLAG_BLOCK_LIST "-fbasic-block-sections=list="
#define FLAG_LLD_BLOCK_MAP "-Wl,--lto-basic-block-address-map"
#define FLAG_LLD_BLOCK_LIST "-Wl,--lto-basic-block-sections="
#define FLAG_LTO_OPTION "-Wl,-plugin-opt="
#define FLAG_PLUGIN_BLOCK_MAP FLAG_LTO_OPTION "-basic-block-address-map"
#define FLAG_PLUGIN_BLOCK_LIST FLAG_LTO_OPTION "-basic-block-sections="
#define FLAG_KEEP_RELOCATIONS "-Wl,--emit-relocs"

enum build_step {
	BUILD_RECORDED = 1 << 0, /* the build that is recorded */
	BUILD_PROFILED = 1 << 1, /* the build that uses the profile */
	BUILD_STAGED = 1 << 2, /* what the stages of `optimize` add to that */
	BUILD_INSTRUMENTED = 1 << 3, /* the build that counts for instrumented PGO */
	BUILD_COUNTED = 1 << 4, /* the build that uses those counts */
};

/* Append the flags of @step for a build with @traits, except the one that names the profile. */
void flags__add(struct texts *flags, const struct toolchain *toolchain, enum build_step step,
		unsigned int traits);
/* Append the flag that names the profile at @path. */
void flags__add_profile(struct texts *flags, const struct toolchain *toolchain, const char *path);
/* The compiler for which @word names a profile, or COMPILER_UNKNOWN. */
enum compiler flag__profile_reader(const char *word);

/* The first of @flags that the table lacks for @compiler, or NULL. Numbers may have any value. */
const char *flags__find_unknown(const struct texts *flags, enum compiler compiler);
/* The traits that @flags were chosen for. */
unsigned int flags__traits(const struct texts *flags, enum compiler compiler);
/* Append those of @flags that none of @traits rules out. */
void flags__add_suitable(struct texts *out, const struct texts *flags, enum compiler compiler,
			 unsigned int traits);
/* Append what repeats LLVM's options among Clang's @flags to a link that generates code. */
void flags__add_for_link(struct texts *out, const struct texts *flags);

#endif
