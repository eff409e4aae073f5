// SPDX-License-Identifier: GPL-2.0
#include "tests/tests.h"
#include "util/shape/ballot.h"
#include "util/shape/discriminator.h"

#define assert_parts(value, want_base, want_factor, want_copy)                      \
	do {                                                                        \
		struct discriminator parts = discriminator__decode(value, &target); \
		TEST_ASSERT_EQUAL(parts.base, want_base);                           \
		TEST_ASSERT_EQUAL(parts.factor, want_factor);                       \
		TEST_ASSERT_EQUAL(parts.copy, want_copy);                           \
	} while (0)

static int test__discriminators(void)
{
	struct shape_target target = { .format = PROFILE_LLVM, .build.compiler = SHAPE_CLANG };

	assert_parts(0, 0, 1, 0);
	assert_parts(3 << 1, 3, 1, 0);
	assert_parts(1 | 4 << 2, 0, 4, 0);
	assert_parts(3 << 1 | 8 << 8 | 2 << 15, 3, 8, 2);
	assert_parts((0x40 | 0x20 | 5) << 1 | 2 << 15, 37, 2, 0);
	target.build.flow_sensitive = true;
	assert_parts(0x4000203, 0x4000203, 1, 0);
	target.build = (struct shape_build){ .compiler = SHAPE_GCC, .release = 16 };
	assert_parts(5 | 4 << 8 | 9 << 15, 5, 4, 9);
	target.build.release = 15;
	assert_parts(300, 300, 1, 0);
	return TEST_OK;
}

static int test__votes(void)
{
	struct profile_line moved = {}, copied = {}, unrolled = {}, mixed = {};
	const struct vote votes[] = {
		/* An instruction was hoisted out of the statement's block. */
		{ &moved, .count = 100 },
		{ &moved, .count = 10, .mark = true },
		/* A loop's test is in front of it and at its end; its macro has two marks. */
		{ &copied, .count = 5, .mark = true, .column = 9, .arrival = true },
		{ &copied, .count = 20, .mark = true, .column = 9, .arrival = true },
		{ &copied, .count = 20, .mark = true, .column = 9 },
		{ &copied, .count = 20, .mark = true, .column = 15, .arrival = true },
		{ &unrolled, .copy = 1, .count = 7 },
		{ &unrolled, .copy = 1, .count = 6 },
		{ &unrolled, .copy = 2, .count = 5 },
	};
	struct ballot ballot = {};

	TEST_ASSERT(!vec__append(&ballot, votes, ARRAY_SIZE(votes)));
	ballot__count(&ballot);
	TEST_ASSERT_EQUAL(moved.count, 10);
	TEST_ASSERT_EQUAL(copied.count, 25);
	TEST_ASSERT_EQUAL(unrolled.count, 12);

	/* A test of 10 bytes, and 30 bytes that it never leads to. */
	ballot.whole_lines = true;
	TEST_ASSERT(!vec__push(&ballot, { &mixed, .count = 100, .size = 10 }));
	TEST_ASSERT(!vec__push(&ballot, { &mixed, .count = 0, .size = 30 }));
	ballot__count(&ballot);
	TEST_ASSERT_EQUAL(mixed.count, 25 / 4);
	vec__exit(&ballot);
	return TEST_OK;
}

/* Shape the text profile @in for @release, twice, and print it. */
static char *for_gcc(const char *in, unsigned int release)
{
	struct profile profile = {};
	enum profile_format format;
	struct error err;
	size_t size;
	char *text;
	FILE *fp = open_memstream(&text, &size);

	TEST_ASSERT_OK(profile__parse(&profile, "in", in, strlen(in), &format, &err), &err);
	TEST_ASSERT_OK(shape__for_gcc(&profile, release, &err), &err);
	TEST_ASSERT_OK(shape__for_gcc(&profile, release, &err), &err);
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

DEFINE_SUITE(shape, "shaping", TEST_CASE("discriminators", discriminators),
	     TEST_CASE("one count from many addresses", votes),
	     TEST_CASE("each GCC's reader", releases));
