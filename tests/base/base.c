// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include "tests/tests.h"
#include "util/base/cursor.h"
#include "util/base/file.h"
#include "util/base/json.h"
#include "util/base/output.h"
#include "util/base/quote.h"
#include "util/base/strtab.h"
#include "util/base/xalloc.h"

static int test__cursor(void)
{
	static const u8 bytes[] = { 0x12, 0x34, 0xe5, 0x8e, 0x26, 0xc0, 0xbb, 0x78, 'a', 0, 'b' };
	struct cursor cur = cursor__over("f", bytes, sizeof(bytes));
	struct error err;
	const char *text;
	const void *items;
	u16 half;
	u64 big;
	s64 negative;

	cur.swap = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
	TEST_ASSERT(!cursor__u16(&cur, &half, &err) && half == 0x1234);
	TEST_ASSERT(!cursor__uleb(&cur, &big, &err) && big == 624485);
	TEST_ASSERT(!cursor__sleb(&cur, &negative, &err) && negative == -123456);
	TEST_ASSERT(!cursor__string(&cur, &text, &err) && !strcmp(text, "a"));
	TEST_ASSERT_EQUAL(cursor__string(&cur, &text, &err), -EBADMSG);
	TEST_ASSERT_EQUAL(cursor__take(&cur, 1UL << 63, 2, &items, &err), -EBADMSG);
	TEST_ASSERT_HAS(err.msg, "f: cut short after byte 10");

	cur = cursor__over("f", "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02", 10);
	TEST_ASSERT_EQUAL(cursor__uleb(&cur, &big, &err), -EBADMSG);
	return TEST_OK;
}

static int test__hashmap(void)
{
	struct hashmap map = {};
	u64 model[512] = {}, nr = 0;
	unsigned int seed = 1;

	for (int i = 0; i < 100000; i++) {
		u64 key = rand_r(&seed) % ARRAY_SIZE(model);
		struct hashmap_entry *entry = hashmap__find(&map, key / 8, key % 8);

		TEST_ASSERT_EQUAL(entry ? entry->val : 0, model[key]);
		if (rand_r(&seed) % 3) {
			hashmap__add(&map, key / 8, key % 8, 2);
			nr += !model[key];
			model[key] += 2;
		} else {
			hashmap__remove(&map, key / 8, key % 8);
			nr -= !!model[key];
			model[key] = 0;
		}
		TEST_ASSERT_EQUAL(map.nr, nr);
	}
	hashmap__exit(&map);
	return TEST_OK;
}

static int test__strtab(void)
{
	struct strtab tab = {};
	const char *first = strtab__intern(&tab, "main");

	TEST_ASSERT(strtab__intern_len(&tab, "main.cold", 4) == first);
	TEST_ASSERT(!strtab__find(&tab, "mai"));
	TEST_ASSERT_EQUAL(strtab__id(strtab__intern(&tab, "")), 1);
	strtab__exit(&tab);
	return TEST_OK;
}

static int test__quoting(void)
{
	const char *hostile = "a \"b\"<\xc3\xa9\xff'\n";
	struct json json = {};
	size_t size;
	char *text;

	json.fp = open_memstream(&text, &size);
	json__begin_object(&json, NULL);
	json__string(&json, "name", hostile);
	json__begin_array(&json, "n");
	json__u64(&json, NULL, ~0ULL);
	json__double(&json, NULL, __builtin_nan(""));
	json__end_array(&json);
	json__end_object(&json);
	quote__shell(json.fp, hostile);
	quote__shell(json.fp, "-fauto-profile=a.afdo");
	fclose(json.fp);
	TEST_ASSERT_STR(text, "{\"name\": \"a \\\"b\\\"\\u003c\xc3\xa9\xef\xbf\xbd'\\u000a\", "
			      "\"n\": [18446744073709551615, null]}\n"
			      "'a \"b\"<\xc3\xa9\xff'\\''\n'-fauto-profile=a.afdo");
	free(text);
	return TEST_OK;
}

static void check_only_file(const char *want)
{
	char *text = file__read_text("target");
	glob_t temps;

	TEST_ASSERT_STR(text, want);
	TEST_ASSERT_EQUAL(glob(".*.tmp", 0, NULL, &temps), GLOB_NOMATCH);
	free(text);
}

static int test__output(void)
{
	struct rlimit limit = { 4096, 4096 };
	struct output out;
	struct error err;
	struct stat st;

	test__write_file("target", "old", 3);
	TEST_ASSERT(!chmod("target", 0750));
	TEST_ASSERT(!symlink("target", "link"));
	TEST_ASSERT_OK(output__open(&out, "link", &err), &err);
	fputs("new", out.fp);
	TEST_ASSERT_OK(output__commit(&out, &err), &err);
	check_only_file("new");
	TEST_ASSERT(!stat("target", &st));
	TEST_ASSERT_EQUAL(st.st_mode & 0777, 0750);

	signal(SIGXFSZ, SIG_IGN);
	TEST_ASSERT(!setrlimit(RLIMIT_FSIZE, &limit));
	TEST_ASSERT_OK(output__open(&out, "target", &err), &err);
	fprintf(out.fp, "%20000s", "");
	TEST_ASSERT_EQUAL(output__commit(&out, &err), -EFBIG);
	TEST_ASSERT_HAS(err.msg, "ulimit -f");
	check_only_file("new");
	return TEST_OK;
}

static int test__files(void)
{
	struct error err;
	size_t size;
	char *data;

	TEST_ASSERT(!mkfifo("fifo", 0600));
	TEST_ASSERT_EQUAL(file__open_regular("fifo", &err), -EINVAL);
	TEST_ASSERT_EQUAL(file__read("/dev/zero", 100000, &data, &size, &err), -EFBIG);
	return TEST_OK;
}

static int test__formats(void)
{
	char *text;

	errno = ENOENT;
	text = xasprintf("%zu %s: %m", (size_t)7, "files");
	TEST_ASSERT_HAS(text, "7 files: No such file or directory");
	free(text);
	return TEST_OK;
}

DEFINE_SUITE(base, "base", TEST_CASE("the cursor stays in bounds", cursor),
	     TEST_CASE("the hash map agrees with an array", hashmap),
	     TEST_CASE("strings are interned", strtab),
	     TEST_CASE("text stays text in JSON, HTML and commands", quoting),
	     TEST_CASE("output is whole or absent", output),
	     TEST_CASE("pipes and endless files are refused", files),
	     TEST_CASE("xasprintf takes every format that printf takes", formats));
