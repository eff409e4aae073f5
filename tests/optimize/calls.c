// SPDX-License-Identifier: GPL-2.0
#include "tests/tests.h"
#include "util/base/path.h"
#include "util/base/words.h"
#include "util/toolchain/rewrite.h"

/* What a call does, as text: its level, its number of sources, and its properties. */
static struct path describe(enum compiler compiler, const char *arguments)
{
	struct call call = {};
	struct error err;
	struct path text;

	test__write_file("inner", arguments, strlen(arguments));
	TEST_ASSERT_OK(call__expand(&call, compiler, WORDS("@inner"), &err), &err);
	call__classify(&call, compiler, "/project");
	text = path__format("O%c %zu%s%s%s%s%s", call.level, call.sources.nr,
			    call.links ? " link" : "", call__has(&call, OPTION_LTO) ? " lto" : "",
			    call__has(&call, OPTION_OWN_PROFILE) ? " own" : "",
			    call.is_check ? " check" : "",
			    call__has(&call, OPTION_TOO_HARD) ? " hard" : "");
	if (!call.makes_code)
		text = path__format("no code");
	call__exit(&call);
	return text;
}

static int test__calls(void)
{
	static const char *const calls[][2] = {
		{ "-O3 -Os -c 'a b.c' -o x.c -MF y.c -include z.h", "Os 1" },
		{ "-O a.cc b.S c.o -flto=thin", "O1 1 link lto" },
		{ "-flto -fno-lto -Xlinker -O2 a.o", "O0 0 link" },
		{ "-O2 -x c -c a.in -x assembler b.c", "O2 1" },
		{ "-O2 -c a.c -fprofile-use=p", "O2 1 own" },
		{ "-O2 conftest.c", "O2 1 link check" },
		{ "-O2 -c CMakeFiles/CMakeScratch/T/src.c", "O2 1 check" },
		{ "-O2 -c a.S", "no code" },
		{ "-O2 -MM a.c", "no code" },
		{ "-v", "no code" },
		{ "-O2 -c -- -O0.c", "O2 1" },
		{ "-O2 -c a.c -fprofile-arcs -fno-profile-arcs", "O2 1" },
		{ "-O2 -c a.c --coverage -fno-profile-use", "O2 1 own" },
		{ "-O2 -c a.c -fno-auto-profile", "O2 1 own" },
		{ "-O2 -c a.pcm", "O2 0" },
		{ "-O2 -c -x ir a.o", "O2 0" },
		{ "-O2 -c a.cu", "O2 1 hard" },
		{ "-O2 -c a.c -fopenmp-targets=nvptx64", "O2 1 hard" },
	};
	struct call call = {};

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		TEST_ASSERT_STR(describe(COMPILER_GCC, calls[i][0]).str, calls[i][1]);
	TEST_ASSERT_STR(describe(COMPILER_RUSTC, "a b.rs\n-C\nopt-level=3\n").str, "O3 1");
	TEST_ASSERT_STR(describe(COMPILER_RUSTC, "a.rs\n-O\n--emit=metadata").str, "no code");
	TEST_ASSERT_STR(describe(COMPILER_RUSTC, "a.rs\n-O\n--print\nlink-args").str, "O3 1");
	TEST_ASSERT_STR(describe(COMPILER_RUSTC, "a.rs\n--print=link-args\n--print=cfg").str,
			"no code");
	TEST_ASSERT_STR(describe(COMPILER_RUSTC, "a.rs\n-O\n-Cinstrument-coverage=off").str,
			"O3 1");
	test__write_file("self", "@self", 5);
	TEST_ASSERT_EQUAL(call__expand(&call, COMPILER_GCC, WORDS("@self"), NULL), -ELOOP);
	call__exit(&call);
	return TEST_OK;
}

static int test__targets(void)
{
	static const char *const foreign[] = {
		"bpf",	   "bpfel-unknown-none", "wasm32-wasi",
		"avr-gcc", "arm-none-eabi-gcc",	 "x86_64-w64-mingw32-gcc"
	};
	static const char *const native[] = { "cc", "clang-19", "x86_64",
					      "aarch64-none-linux-gnu-gcc",
					      "x86_64-unknown-linux-musl" };

	for (size_t i = 0; i < ARRAY_SIZE(foreign); i++)
		TEST_ASSERT(target__is_foreign(foreign[i]));
	for (size_t i = 0; i < ARRAY_SIZE(native); i++)
		TEST_ASSERT(!target__is_foreign(native[i]));
	return TEST_OK;
}

static int test__versions(void)
{
	struct toolchain toolchain;

	toolchain__parse(&toolchain, "x86_64-linux-gnu-gcc-12 (Debian 12.2.0-14) 12.2.0\n"
				     "Copyright (C) 2022 Free Software Foundation, Inc.");
	TEST_ASSERT(toolchain.compiler == COMPILER_GCC && toolchain.release == 12);
	toolchain__parse(&toolchain, "Debian clang version 19.1.7 (3~deb12u1)");
	TEST_ASSERT(toolchain.compiler == COMPILER_CLANG && toolchain.release == 19);
	toolchain__parse(&toolchain, "rustc 1.95.0 (59807616e 2026-04-14)");
	TEST_ASSERT(toolchain.compiler == COMPILER_RUSTC && toolchain.release == 95);
	toolchain__parse(&toolchain, "tcc version 0.9.27 (x86_64 Linux) 1");
	TEST_ASSERT(toolchain.compiler == COMPILER_UNKNOWN);
	return TEST_OK;
}

DEFINE_SUITE(calls, "compiler calls", TEST_CASE("what a command line does", calls),
	     TEST_CASE("targets that are no Linux programs", targets),
	     TEST_CASE("compilers' versions", versions));
