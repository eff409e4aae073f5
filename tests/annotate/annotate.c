// SPDX-License-Identifier: GPL-2.0
#include "tests/tests.h"
#include "util/convert/annotate/discriminator.h"
#include "util/convert/annotate/row-counts.h"
#include "util/toolchain/gcc-reader.h"

#define assert_parts(value, want_base, want_factor, want_copy)                      \
	do {                                                                        \
		struct discriminator parts = discriminator__decode(value, &target); \
		TEST_ASSERT_EQUAL(parts.base, want_base);                           \
		TEST_ASSERT_EQUAL(parts.factor, want_factor);                       \
		TEST_ASSERT_EQUAL(parts.copy, want_copy);                           \
	} while (0)

static int test__discriminators(void)
{
	struct annotate_target target = { .format = PROFILE_LLVM,
					  .build.toolchain.compiler = COMPILER_CLANG };

	assert_parts(0, 0, 1, 0);
	assert_parts(3 << 1, 3, 1, 0);
	assert_parts(1 | 4 << 2, 0, 4, 0);
	assert_parts(3 << 1 | 8 << 8 | 2 << 15, 3, 8, 2);
	assert_parts((0x40 | 0x20 | 5) << 1 | 2 << 15, 37, 2, 0);
	target.build.traits = TRAIT_FLOW_SENSITIVE;
	assert_parts(0x4000203, 0x4000203, 1, 0);
	target.build = (struct producer){ .toolchain = { COMPILER_GCC, .release = 16 } };
	assert_parts(5 | 4 << 8 | 9 << 15, 5, 4, 9);
	target.build.toolchain.release = 15;
	assert_parts(300, 300, 1, 0);
	return TEST_OK;
}

static int test__row_counts(void)
{
	struct profile_line moved = {}, copied = {}, unrolled = {}, mixed = {};
	const struct row_count counts[] = {
		/* An instruction was hoisted out of the statement's block. */
		{ &moved, .count = 100 },
		{ &moved, .count = 10, .marker = true },
		/* A loop's test is in front of it and at its end; its macro has two markers. */
		{ &copied, .count = 5, .marker = true, .column = 9, .separate = true },
		{ &copied, .count = 20, .marker = true, .column = 9, .separate = true },
		{ &copied, .count = 20, .marker = true, .column = 9 },
		{ &copied, .count = 20, .marker = true, .column = 15, .separate = true },
		{ &unrolled, .copy = 1, .count = 7 },
		{ &unrolled, .copy = 1, .count = 6 },
		{ &unrolled, .copy = 2, .count = 5 },
	};
	struct row_counts rows = {};

	vec__append(&rows, counts, ARRAY_SIZE(counts));
	row_counts__add_to_lines(&rows);
	TEST_ASSERT_EQUAL(moved.count, 10);
	TEST_ASSERT_EQUAL(copied.count, 25);
	TEST_ASSERT_EQUAL(unrolled.count, 12);
	TEST_ASSERT_EQUAL(unrolled.is_mixed, false);

	/* A test of 10 bytes, and 30 bytes that it never leads to. */
	vec__push(&rows, { &mixed, .count = 100, .size = 10 });
	vec__push(&rows, { &mixed, .count = 0, .size = 30 });
	row_counts__add_to_lines(&rows);
	TEST_ASSERT_EQUAL(mixed.count, 100);
	TEST_ASSERT_EQUAL(mixed.is_mixed, true);
	vec__exit(&rows);
	return TEST_OK;
}

/* Adapt the text profile @in for @release, twice, and print it. */
static char *for_gcc(const char *in, unsigned int release)
{
	struct profile profile = {};
	enum profile_format format;
	struct error err;
	size_t size;
	char *text;
	FILE *fp = open_memstream(&text, &size);

	TEST_ASSERT_OK(profile__parse(&profile, "in", in, strlen(in), &format, &err), &err);
	TEST_ASSERT_OK(profile__adapt_to_gcc(&profile, release, &err), &err);
	TEST_ASSERT_OK(profile__adapt_to_gcc(&profile, release, &err), &err);
	TEST_ASSERT_OK(profile__print(&profile, fp, PROFILE_LLVM_TEXT, &err), &err);
	fclose(fp);
	profile__exit(&profile);
	return text;
}

static int test__releases(void)
{
	static const char in[] = "f.isra.0:0:0\n 1: 9\n 1.2: 4 h.part.0:4\n 2.1: g:0\n  1: 3\n"
				 " 2.2: g:0\n  1: 5\nf.cold:0:0\n 1: 1\n";
	char *text = for_gcc(in, 12);

	TEST_ASSERT_STR(text, "f:18:8\n 1: 10 h:4\n 2: g:8\n  1: 8\n");
	free(text);
	text = for_gcc(in, 11);
	TEST_ASSERT_HAS(text, " 1: 10\n");
	free(text);
	text = for_gcc(in, 14);
	TEST_ASSERT_HAS(text, " 1.2: 4 h:4\n 2: g:8\n  1: 8\n 2.1: g:2\n");
	TEST_ASSERT_HAS(text, " 2.7: g:2\n");
	free(text);
	text = for_gcc(in, 16);
	TEST_ASSERT_STR(text,
			"f:22:3\n 1: 10\n 1.2: 4 h:4\n 2.1: g:3\n  1: 3\n 2.2: g:5\n  1: 5\n");
	free(text);
	return TEST_OK;
}

static int test__offline_copies(void)
{
	static const char in[] =
		"_Z1av:0:1\n 1: local:0\n  0: 3\n  2: 9\n 2: operator():0\n  0: 4\n"
		"_Z1bv:0:1\n 5: local:0\n  0: 2\n 6: c:0\n  0: 7\n"
		"c:0:1\n 0: 1\n 1: in_c:0\n  0: 6\n";
	char *text = for_gcc(in, 12);

	TEST_ASSERT_HAS(text, "local:14:5\n 0: 5\n 2: 9\n 65535.65535: 0\n");
	TEST_ASSERT_HAS(text, " 1: local:12\n");
	TEST_ASSERT_HAS(text, "\nc:7:1\n");
	TEST_ASSERT(!strstr(text, "\noperator()") && !strstr(text, "\nin_c"));
	free(text);
	text = for_gcc(in, 16);
	TEST_ASSERT(!strstr(text, "65535"));
	free(text);
	return TEST_OK;
}

static void assert_flags_from(size_t first, const struct annotate_target *target, const char *want)
{
	struct texts flags = {};
	char text[512] = "";
	int len = 0;

	producer__add_flags(&target->build, target->format, target->gcc, "p", &flags);
	for (size_t i = first; i < flags.nr; i++)
		len += snprintf(text + len, sizeof(text) - len, " %s", flags.v[i]);
	TEST_ASSERT_STR(text, want);
	texts__exit(&flags);
}

/* The flags that follow the profile's own, for a build with -O2 by that compiler. */
static void assert_flags(enum compiler compiler, unsigned int release, bool probes,
			 const char *want)
{
	struct annotate_target target = {
		.format = compiler_release__find(compiler, release)->format,
		.gcc = compiler == COMPILER_GCC ? release : 0,
		.build = { { compiler, .release = release }, .traits = probes ? TRAIT_PROBES : 0 }
	};

	assert_flags_from(1, &target, want);
}

#define CLANG_PROBES \
	" -fpseudo-probe-for-profiling -Xclang=-mllvm -Xclang=-hot-callsite-threshold=750"
#define CLANG_STALE " -Xclang=-mllvm -Xclang=-min-functions-for-staleness-error=999999999"
#define CLANG_BY_LINE                                                  \
	" -Xclang=-mllvm -Xclang=-inline-enable-cost-benefit-analysis" \
	" -Xclang=-mllvm -Xclang=-profile-summary-cutoff-hot=999000"
#define CLANG_GOTOS " -Xclang=-mllvm -Xclang=-tail-dup-pred-size=1000"
#define GCC_INLINING " --param=max-inline-insns-auto=40 --param=inline-heuristics-hint-percent=300"

/* Each range of releases in compilers.txt, at both ends. */
static int test__flags(void)
{
	assert_flags(COMPILER_GCC, 11, false, "");
	for (unsigned int release = 12; release <= 15; release++)
		assert_flags(
			COMPILER_GCC, release, false,
			" -fno-unroll-loops -fno-peel-loops -fno-unswitch-loops -fno-split-loops"
			" -fno-predictive-commoning -fvect-cost-model=very-cheap" GCC_INLINING
			" --param=max-early-inliner-iterations=10");
	assert_flags(COMPILER_GCC, 16, false, GCC_INLINING " -fprofile-partial-training");
	assert_flags(COMPILER_GCC, 99, false, GCC_INLINING " -fprofile-partial-training");
	assert_flags(COMPILER_CLANG, 15, false, " -grecord-command-line");
	for (unsigned int release = 16; release <= 30; release++) {
		if (release == 19)
			continue;
		assert_flags(COMPILER_CLANG, release, false,
			     CLANG_BY_LINE " -grecord-command-line");
		assert_flags(COMPILER_CLANG, release, true,
			     release < 19 ? CLANG_PROBES " -grecord-command-line" :
					    CLANG_PROBES CLANG_STALE " -grecord-command-line");
	}
	assert_flags(COMPILER_CLANG, 19, false, CLANG_BY_LINE CLANG_GOTOS " -grecord-command-line");
	assert_flags(COMPILER_CLANG, 19, true,
		     CLANG_PROBES CLANG_STALE CLANG_GOTOS " -grecord-command-line");
	return TEST_OK;
}

static void assert_rustc_flags(unsigned int release, bool legacy, const char *want)
{
	struct annotate_target target = {
		.format = PROFILE_LLVM,
		.build = { { COMPILER_RUSTC, .release = release },
			   .traits = TRAIT_DISCRIMINATORS | (legacy ? TRAIT_LEGACY_MANGLING : 0) }
	};

	assert_flags_from(0, &target, want);
}

#define RUSTC_OLD " -Zprofile-sample-use=p -Zdebug-info-for-profiling"
#define RUSTC_LEGACY " -Zunstable-options -Csymbol-mangling-version=legacy"

static int test__rustc_flags(void)
{
	assert_rustc_flags(92, true, RUSTC_OLD);
	assert_rustc_flags(93, true, RUSTC_OLD RUSTC_LEGACY);
	assert_rustc_flags(96, true, RUSTC_OLD RUSTC_LEGACY);
	assert_rustc_flags(96, false, RUSTC_OLD);
	assert_rustc_flags(97, false, RUSTC_OLD);
	for (unsigned int release = 98; release <= 99; release++)
		assert_rustc_flags(release, false,
				   " -Zprofile-sample-use=p -Zdebuginfo-for-profiling");
	for (unsigned int release = 100; release <= 110; release++)
		assert_rustc_flags(release, false,
				   " -Cprofile-sample-use=p -Zdebuginfo-for-profiling");
	return TEST_OK;
}

DEFINE_SUITE(annotate, "placing counts", TEST_CASE("discriminators", discriminators),
	     TEST_CASE("one count from many addresses", row_counts),
	     TEST_CASE("each GCC's reader", releases),
	     TEST_CASE("local C++ functions get offline copies", offline_copies),
	     TEST_CASE("each release's flags", flags),
	     TEST_CASE("each rustc's flags", rustc_flags));
