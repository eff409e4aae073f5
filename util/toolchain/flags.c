// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/words.h"
#include "util/toolchain/flags.h"

#define DIGITS "0123456789"
#define MAX_DIGITS 9

/* How a flag is passed: as one word, or as an option of LLVM's after a word that says so. */
enum form {
	PLAIN,
	MLLVM,
	XCLANG, /* Unlike -mllvm, this form does not make a link warn of an unused argument. */
	NR_FORMS,
};

static const struct {
	const char *word, *prefix;
} forms[NR_FORMS] = {
	[PLAIN] = { NULL, "" },
	[MLLVM] = { "-mllvm", "" },
	[XCLANG] = { "-Xclang=-mllvm", "-Xclang=" },
};

struct flag {
	enum compiler compiler;
	unsigned int first, last; /* releases */
	unsigned int steps; /* Stored results may hold any row, so a retired one stays, with 0. */
	const char *text;
	unsigned int when; /* The build must have all of these traits, */
	unsigned int unless; /* and none of these. */
	enum form form;
};

#define LATEST UINT_MAX
#define GCC(first, last) COMPILER_GCC, first, last
#define CLANG(first, last) COMPILER_CLANG, first, last
#define RUSTC(first, last) COMPILER_RUSTC, first, last
#define RECORD BUILD_RECORDED
#define USE BUILD_PROFILED
#define BOTH (RECORD | USE)
#define STAGE BUILD_STAGED
#define COUNTING (BUILD_INSTRUMENTED | BUILD_COUNTED)

/* clang-format off */
static const struct flag table[] = {
	/*
	 * -fauto-profile turns on loop passes, and before GCC 16 has them treat all sampled code as
	 * hot, with trip counts that it cannot know. Programs are faster with -O2's choices.
	 */
	{ GCC(12, 15), USE, "-fno-unroll-loops", .unless = TRAIT_LOOP_OPTIONS },
	{ GCC(12, 15), USE, "-fno-peel-loops", .unless = TRAIT_LOOP_OPTIONS },
	{ GCC(12, 15), USE, "-fno-unswitch-loops", .unless = TRAIT_LOOP_OPTIONS },
	{ GCC(12, 15), USE, "-fno-split-loops", .unless = TRAIT_LOOP_OPTIONS },
	{ GCC(12, 15), USE, "-fno-predictive-commoning", .unless = TRAIT_LOOP_OPTIONS },
	{ GCC(12, 15), USE, "-fvect-cost-model=very-cheap", .unless = TRAIT_LOOP_OPTIONS },
	/*
	 * -O2 inlines a hot call only up to 30 instructions, or 140 if the function is declared
	 * inline. These make that 120 and 210. Above that, inlined loops run out of registers.
	 */
	{ GCC(12, LATEST), USE, "--param=max-inline-insns-auto=40", .unless = TRAIT_NOT_O2 },
	{ GCC(12, LATEST), USE, "--param=inline-heuristics-hint-percent=300", .unless = TRAIT_NOT_O2 },
	/* Each round inlines one more level of the profile's calls; the counts of the rest are lost. */
	{ GCC(12, 15), USE, .text = "--param=max-early-inliner-iterations=10" },
	/* Without this, whatever the samples missed is compiled for size. */
	{ GCC(16, LATEST), USE, .text = "-fprofile-partial-training" },
	/* A clone gets the counts of its callers, so it is cold if none was sampled. */
	{ GCC(16, LATEST), USE, "-fno-ipa-cp-clone", .when = TRAIT_MISSED_CALLS },
	/*
	 * GCC reads a profile after its early inlining, and before the rest. A build without the rest
	 * has the functions that the reader will see, each under its own symbol.
	 */
	{ GCC(12, LATEST), RECORD, "--param=max-inline-insns-single=0", .when = TRAIT_EARLY_INLINING },
	{ GCC(12, LATEST), RECORD, "--param=max-inline-insns-auto=0", .when = TRAIT_EARLY_INLINING },
	{ GCC(12, LATEST), RECORD, "--param=max-inline-insns-small=0", .when = TRAIT_EARLY_INLINING },
	{ GCC(12, LATEST), RECORD, "-fno-partial-inlining", .when = TRAIT_EARLY_INLINING },
	{ GCC(12, LATEST), RECORD, FLAG_NO_LATE_INLINING, .when = TRAIT_EARLY_INLINING },

	{ CLANG(0, LATEST), BOTH, FLAG_PROBES, .when = TRAIT_PROBES },
	{ CLANG(0, LATEST), BOTH, FLAG_DISCRIMINATORS, TRAIT_DISCRIMINATORS, .unless = TRAIT_PROBES },
	/* Clang inlines any hot call of up to 600 instructions, even where that saves nothing. */
	{ CLANG(16, LATEST), USE, "-inline-enable-cost-benefit-analysis", 0, TRAIT_PROBES, XCLANG },
	{ CLANG(16, LATEST), USE, "-profile-summary-cutoff-hot=999000", 0, TRAIT_PROBES, XCLANG },
	/*
	 * Probes prevent tail merging within an inlined function, which that analysis does not
	 * foresee. This limit would cost C++ up to half of its gain.
	 */
	{ CLANG(16, LATEST), USE, "-hot-callsite-threshold=750", TRAIT_PROBES, TRAIT_CXX, XCLANG },
	/* Clang fails a file in which most of 50 or more hot functions have a new control flow. */
	{ CLANG(19, LATEST), USE, "-min-functions-for-staleness-error=999999999", TRAIT_PROBES, 0, XCLANG },
	/* In that graph the names of a coroutine's helpers hide its own, so it gets no counts. */
	{ CLANG(19, LATEST), USE, "-use-profiled-call-graph=false", TRAIT_COROUTINES, 0, XCLANG },
	/*
	 * Unlike the releases before and after it, Clang 19 merges an interpreter's computed gotos
	 * into one jump. Copying them back would renumber the flow-sensitive discriminators.
	 */
	{ CLANG(19, 19), USE | BUILD_COUNTED, "-tail-dup-pred-size=1000", 0, TRAIT_FLOW_SENSITIVE, XCLANG },
	{ CLANG(0, LATEST), BOTH, FLAG_UNIQUE_NAMES, .when = TRAIT_UNIQUE_NAMES },
	{ CLANG(0, LATEST), BOTH, FLAG_PLAIN_NAMES, .when = TRAIT_PLAIN_NAMES },
	{ CLANG(0, LATEST), BOTH, "-enable-fs-discriminator", TRAIT_FLOW_SENSITIVE, 0, MLLVM },
	{ CLANG(0, LATEST), USE, "-profile-isfs", TRAIT_FLOW_SENSITIVE | TRAIT_TEXT_PROFILE, 0, MLLVM },
	{ CLANG(0, LATEST), 0, .text = "-fsplit-machine-functions" },
	{ CLANG(0, LATEST), USE, "-grecord-command-line", .when = TRAIT_LIST_OPTIONS },

	/* Options that start with -Z need a nightly rustc, or RUSTC_BOOTSTRAP=1. */
	{ RUSTC(0, 97), BOTH, "-Zdebug-info-for-profiling", .when = TRAIT_DISCRIMINATORS },
	{ RUSTC(98, LATEST), BOTH, "-Zdebuginfo-for-profiling", .when = TRAIT_DISCRIMINATORS },
	/* In these releases that variable changes the default mangling from legacy to v0. */
	{ RUSTC(93, 96), USE, "-Zunstable-options", .when = TRAIT_LEGACY_MANGLING },
	{ RUSTC(93, 96), USE, "-Csymbol-mangling-version=legacy", .when = TRAIT_LEGACY_MANGLING },
	/* rustc cannot find all functions by their legacy names. */
	{ RUSTC(0, LATEST), BOTH, FLAG_V0_MANGLING, .when = TRAIT_V0_MANGLING },

	/* Fat objects also have machine code, for any link that does no LTO. */
	{ GCC(0, LATEST), STAGE, "-flto=auto", .when = TRAIT_LTO },
	{ GCC(0, LATEST), STAGE, "-ffat-lto-objects", .when = TRAIT_LTO },
	{ CLANG(0, LATEST), STAGE, "-flto=thin", .when = TRAIT_LTO },
	{ CLANG(0, LATEST), STAGE, "-ffat-lto-objects", .when = TRAIT_LTO },
	{ GCC(0, LATEST), STAGE, "-fno-semantic-interposition", .when = TRAIT_DIRECT_CALLS },
	{ CLANG(0, LATEST), STAGE, "-fno-semantic-interposition", .when = TRAIT_DIRECT_CALLS },
	/* None of these limits applies before the code is instrumented, so the counts still fit. */
	{ GCC(0, LATEST), STAGE, "--param=max-inline-insns-auto=100", .when = TRAIT_MORE_INLINING },
	{ GCC(0, LATEST), STAGE, "--param=max-inline-insns-single=200", .when = TRAIT_MORE_INLINING },
	{ GCC(0, LATEST), STAGE, "--param=inline-unit-growth=100", .when = TRAIT_MORE_INLINING },
	{ CLANG(0, LATEST), STAGE, "-hot-callsite-threshold=5000", TRAIT_MORE_INLINING, 0, XCLANG },
	/* BOLT cannot join the parts of a function that GCC has split. */
	{ GCC(0, LATEST), STAGE, "-fno-reorder-blocks-and-partition", .when = TRAIT_FOR_BOLT },

	/* Otherwise a static function is known by the path of its source, which differs between checkouts. */
	{ GCC(0, LATEST), COUNTING, .text = "--param=profile-func-internal-id=1" },
	{ CLANG(0, LATEST), COUNTING, "-static-func-full-module-prefix=false", .form = XCLANG },
	/* Without this, whatever the training did not run is compiled for size. */
	{ GCC(0, LATEST), BUILD_COUNTED, .text = "-fprofile-partial-training" },
	/* Threads lose some counts. */
	{ GCC(0, LATEST), BUILD_COUNTED, .text = "-fprofile-correction" },
	{ GCC(0, LATEST), BUILD_COUNTED, .text = "-Wno-coverage-mismatch" },
	{ GCC(0, LATEST), BUILD_COUNTED, .text = "-Wno-missing-profile" },
	{ CLANG(0, LATEST), BUILD_COUNTED, .text = "-Wno-backend-plugin" },
};

/* The options that name a profile. */
static const struct flag profile_options[] = {
	{ GCC(0, LATEST), USE, .text = "-fauto-profile=" },
	{ CLANG(0, LATEST), USE, .text = "-fprofile-sample-use=" },
	{ RUSTC(0, 99), USE, .text = "-Zprofile-sample-use=" },
	{ RUSTC(100, LATEST), USE, .text = "-Cprofile-sample-use=" },
	{ COMPILER_GO, 0, LATEST, USE, .text = "-pgo=" },
};
/* clang-format on */

#define for_each_flag(row, rows) \
	for (const struct flag *row = rows; row < (rows) + ARRAY_SIZE(rows); row++)

static bool flag__is_for(const struct flag *flag, const struct toolchain *toolchain)
{
	return flag->compiler == toolchain->compiler && toolchain->release >= flag->first &&
	       toolchain->release <= flag->last;
}

static void flag__add(const struct flag *flag, const char *text, struct texts *flags)
{
	words__add(flags, WORDS(forms[flag->form].word));
	texts__add(flags, "%s%s", forms[flag->form].prefix, text);
}

void flags__add(struct texts *flags, const struct toolchain *toolchain, enum build_step step,
		unsigned int traits)
{
	for_each_flag(flag, table) {
		if (flag__is_for(flag, toolchain) && (flag->steps & step) &&
		    (traits & flag->when) == flag->when && !(traits & flag->unless))
			flag__add(flag, flag->text, flags);
	}
}

void flags__add_profile(struct texts *flags, const struct toolchain *toolchain, const char *path)
{
	for_each_flag(option, profile_options) {
		if (flag__is_for(option, toolchain))
			texts__add(flags, "%s%s", option->text, path);
	}
}

enum compiler flag__profile_reader(const char *word)
{
	for_each_flag(option, profile_options) {
		if (strstarts(word, option->text))
			return option->compiler;
	}
	return COMPILER_UNKNOWN;
}

static bool is_number(const char *text)
{
	return *text && !text[strspn(text, DIGITS)] && strlen(text) <= MAX_DIGITS;
}

static bool flag__matches(const struct flag *flag, const char *text)
{
	const char *equals = strrchr(flag->text, '=');
	size_t length = equals ? equals + 1 - flag->text : 0;

	if (equals && is_number(equals + 1))
		return !strncmp(text, flag->text, length) && is_number(text + length);
	return !strcmp(text, flag->text);
}

/*
 * Read the flag that starts at word *@at, and step past it. *@text is set to its text without the
 * form. Returns its row, or NULL if it has none.
 */
static const struct flag *flags__next(const struct texts *flags, size_t *at, enum compiler compiler,
				      const char **text)
{
	enum form form = PLAIN;

	*text = flags->v[(*at)++];
	for (enum form each = PLAIN + 1; each < NR_FORMS && !form && *at < flags->nr; each++) {
		if (!strcmp(*text, forms[each].word) &&
		    strstarts(flags->v[*at], forms[each].prefix)) {
			form = each;
			*text = flags->v[(*at)++] + strlen(forms[each].prefix);
		}
	}
	for_each_flag(flag, table) {
		if (flag->compiler == compiler && flag->form == form && flag__matches(flag, *text))
			return flag;
	}
	return NULL;
}

const char *flags__find_unknown(const struct texts *flags, enum compiler compiler)
{
	const char *text;

	for (size_t at = 0; at < flags->nr;) {
		if (!flags__next(flags, &at, compiler, &text))
			return text;
	}
	return NULL;
}

unsigned int flags__traits(const struct texts *flags, enum compiler compiler)
{
	unsigned int traits = 0;
	const char *text;

	for (size_t at = 0; at < flags->nr;) {
		const struct flag *flag = flags__next(flags, &at, compiler, &text);

		traits |= flag ? flag->when : 0;
	}
	return traits;
}

void flags__add_suitable(struct texts *out, const struct texts *flags, enum compiler compiler,
			 unsigned int traits)
{
	const char *text;

	for (size_t at = 0; at < flags->nr;) {
		const struct flag *flag = flags__next(flags, &at, compiler, &text);

		if (flag && !(flag->unless & traits))
			flag__add(flag, text, out);
	}
}

void flags__add_for_link(struct texts *out, const struct texts *flags)
{
	const char *text;

	for (size_t at = 0; at < flags->nr;) {
		const struct flag *flag = flags__next(flags, &at, COMPILER_CLANG, &text);

		if (flag && flag->form != PLAIN)
			texts__add_once(out, FLAG_LTO_OPTION "%s", text);
	}
}
