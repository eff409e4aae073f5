// SPDX-License-Identifier: GPL-2.0
#include "tests/tests.h"
#include "util/optimize/drift/source-tree.h"

/* Two versions of a function, of four lines each. */
#define OLD "int f() {\n a();\n b();\n}\n"
#define NEW "int f() {\n a();\n c();\n}\n"

/* Say where the function at @line of @before is, once its file holds @after and another @other. */
static const char *find(const char *before, u32 line, const char *after, const char *other)
{
	struct function_text text = { "f", "own.c", .first_line = line };
	struct source_tree tree = { .root = "tree" };
	struct line_hashes lines = {}, part;
	struct brace_depths depths = {};
	struct function_fate fate = {};
	static char answer[100];
	char *printed;
	size_t size;
	FILE *fp = open_memstream(&printed, &size);

	/* The hashes go through their stored form. */
	line_hashes__from_text(&lines, &depths, before);
	part = (struct line_hashes){ lines.v + line - 1,
				     .nr = brace_depths__function_length(&depths, line - 1, 100) };
	line_hashes__print(&part, fp);
	fclose(fp);
	TEST_ASSERT(line_hashes__parse(&text.lines, printed));
	text.scope = line_hashes__scope(&lines, &depths, line - 1);

	test__write_file("tree/own.c", after, strlen(after));
	test__write_file("tree/other.c", other, strlen(other));
	source_tree__find(&tree, &text, NULL, &fate);
	snprintf(answer, sizeof(answer), "%s:%u%s", fate.key ?: "nowhere", fate.first_line,
		 fate.is_doubtful ? " doubtful" : "");
	source_tree__exit(&tree);
	vec__exit(&fate.fates);
	vec__exit(&text.lines);
	vec__exit(&lines);
	vec__exit(&depths);
	free(printed);
	return answer;
}

static int test__conditions(void)
{
	const char *both = "#if A\n" OLD "#else\n" OLD "#endif\n";

	TEST_ASSERT_STR(find(OLD, 1, "#ifdef X\n" OLD "#endif\n" NEW, ""), "own.c:7");
	TEST_ASSERT_STR(find(OLD, 1, "#ifdef X\n" OLD "#endif\n", NEW), "other.c:1");
	TEST_ASSERT_STR(find(OLD, 1, "#if X\n" OLD "#endif\nlong f(int x) {\n}\n", ""), "own.c:7");
	TEST_ASSERT_STR(find(OLD, 1, "#if 0\n" OLD "#else\n" NEW "#endif\n", ""), "own.c:7");
	TEST_ASSERT_STR(find(OLD, 1, "#if X\n" OLD "#else\n" NEW "#endif\n", ""), "nowhere:0");
	TEST_ASSERT_STR(find(OLD, 1, "int f(\n);\n#if X\n" OLD "#endif\n", ""), "own.c:4 doubtful");
	TEST_ASSERT_STR(find(OLD, 1, "", "#ifndef H\n#define H\n" OLD "#endif\n"), "other.c:3");
	/* The first definition is now at the line that the second had. */
	TEST_ASSERT_STR(find(both, 7, "\n\n\n\n\n#if A\n" OLD "#else\n" NEW "#endif\n", ""),
			"own.c:12");
	return TEST_OK;
}

static int test__languages(void)
{
	TEST_ASSERT_STR(find(OLD, 1, "namespace old\n{\n" OLD "}\n" NEW, ""), "own.c:8");
	TEST_ASSERT_STR(find("struct B\n{\n" OLD "};\n", 3,
			     "struct A\n{\n" OLD "};\nstruct B\n{\n" NEW "};\n", ""),
			"own.c:10");
	TEST_ASSERT_STR(find(OLD, 1, "#[cfg(old)]\n#[inline]\n" OLD NEW, ""), "own.c:7");
	TEST_ASSERT_STR(find(OLD, 1, "#[cfg(old)]\n" OLD "#[cfg(not(old))]\n" NEW, ""),
			"nowhere:0");
	TEST_ASSERT_STR(find(OLD, 1, "#[cfg(unix)]\nuse a;\n" OLD, ""), "own.c:3");
	TEST_ASSERT_STR(find(OLD, 1, "//go:build old\n" OLD, NEW), "other.c:1");
	return TEST_OK;
}

DEFINE_SUITE(drift, "finding a function after edits",
	     TEST_CASE("a copy under other conditions is not taken for it", conditions),
	     TEST_CASE("nor one in another scope, or that Rust or Go may leave out", languages));
