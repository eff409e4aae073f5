// SPDX-License-Identifier: GPL-2.0
#include "tests/tests.h"
#include "util/base/words.h"
#include "util/optimize/recipe/result.h"

static char *random_word(void)
{
	static const char alphabet[] = "ab. \t\\'\"#@\xc3";
	char word[8] = "";

	for (long i = 1 + lrand48() % 7; i--;)
		word[i] = alphabet[lrand48() % (sizeof(alphabet) - 1)];
	return strdup(word);
}

static char *print_manifest(struct result *result, size_t *size)
{
	char *text;
	FILE *fp = open_memstream(&text, size);

	result__print(result, fp);
	fclose(fp);
	return text;
}

/* Any names come back as they were, and no part of a manifest passes for a whole one. */
static int test__round_trip(void)
{
	srand48(2);
	for (int try = 0; try < 200; try++) {
		struct result made = { .variant = variant__find("profile") }, read = {};
		struct result_profile *profile = vec__add(&made.profiles);
		struct error err;
		char *text, *part;
		size_t size;

		profile->name = strdup("app.afdo");
		TEST_ASSERT(toolchain__init(&profile->toolchain, "gcc", "12.2.0"));
		texts__add(&profile->flags, "--param=max-inline-insns-auto=%d", try);
		for (int i = 0; i < 9; i++)
			vec__push(&made.entries, { i % 2, random_word(), lrand48(), i < 5 });
		text = print_manifest(&made, &size);
		part = strndup(text, lrand48() % (size - 1));
		TEST_ASSERT_EQUAL(result__parse(&read, "part", part, strlen(part), &err), -EBADMSG);
		result__exit(&read);

		TEST_ASSERT_OK(result__parse(&read, "whole", text, size, &err), &err);
		TEST_ASSERT_STR(read.profiles.v[0].flags.v[0], profile->flags.v[0]);
		TEST_ASSERT_EQUAL(read.entries.nr, made.entries.nr);
		for (size_t i = 0; i < made.entries.nr; i++) {
			TEST_ASSERT_STR(read.entries.v[i].key, made.entries.v[i].key);
			TEST_ASSERT_EQUAL(read.entries.v[i].checksum, made.entries.v[i].checksum);
			TEST_ASSERT_EQUAL(read.entries.v[i].profiles, made.entries.v[i].profiles);
		}
		result__exit(&read);
		result__exit(&made);
		free(text);
		free(part);
	}
	return TEST_OK;
}

static int parse_line(const char *line)
{
	char *text = xasprintf("perf-autofdo-result 2\nvariant profile\n%s\nend\n", line);
	struct result result = {};
	int ret = result__parse(&result, "manifest", text, strlen(text), NULL);

	result__exit(&result);
	free(text);
	return ret;
}

static int test__free_text(void)
{
	static const char *const refused[] = {
		"profile a.afdo gcc 12 -wrapper sh",
		"profile a.afdo gcc 12 @flags",
		"profile a.afdo gcc 12 --param=max-inline-insns-auto=4,x",
		"profile a.afdo gcc 12 -fpseudo-probe-for-profiling",
		"profile a.prof clang 19 -mllvm -load=plugin.so",
		"profile a.prof clang 19 -mllvm",
		"profile a.prof clang 19 -Xclang=-mllvm -hot-callsite-threshold=750",
		"profile a.prof rustc 1.95 -Clinker=sh",
		"profile 'a\" \"-toolexec=b.pprof' go 1.26",
		"profile ../a.afdo gcc 12",
		"include ../secret 00000000",
		"file ../secret 00000000",
	};

	TEST_ASSERT(!parse_line(
		"profile a.prof clang 19 -Xclang=-mllvm -Xclang=-hot-callsite-threshold=9"));
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		TEST_ASSERT_EQUAL(parse_line(refused[i]), -EBADMSG);
	return TEST_OK;
}

DEFINE_SUITE(manifest, "a result's manifest", TEST_CASE("what is printed is read back", round_trip),
	     TEST_CASE("it holds no free text for a command line", free_text));
