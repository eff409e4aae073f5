// SPDX-License-Identifier: GPL-2.0
#include "tests/tests.h"
#include "util/report/demangle.h"
#include "util/report/listing.h"

static int test__demangling(void)
{
	char bomb[512] = "_Z1f1A1BIS_S_E";
	struct demangled buf;

	TEST_ASSERT_STR(demangle("_ZN2ns1C3getEPKc", &buf), "ns::C::get(char const*)");
	TEST_ASSERT_STR(demangle("_ZL4worki.__uniq.1234", &buf), "work(int)");
	TEST_ASSERT_STR(demangle("_ZN4core3fmt5write17h0123456789abcdefE", &buf),
			"core::fmt::write");
	TEST_ASSERT_STR(demangle("_RNvCs1234_7mycrate4main", &buf), "mycrate::main");
	TEST_ASSERT_STR(demangle("i", &buf), "i");

	/* Each parameter holds the one before it twice. */
	for (const char *id = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *id; id++) {
		sprintf(bomb + strlen(bomb), "S0_IS%c_S%c_E", *id, *id);
		if (*id == '1')
			TEST_ASSERT_STR(demangle(bomb, &buf),
					"f(A, B<A, A>, B<B<A, A>, B<A, A> >)");
	}
	TEST_ASSERT_STR(demangle(bomb, &buf), bomb);
	return TEST_OK;
}

static void assert_short(const char *symbol, const char *start)
{
	struct demangled buf;
	char *tag = strrchr(demangle_short(symbol, &buf), '#');

	TEST_ASSERT(tag && strlen(tag) == 7);
	*tag = '\0';
	TEST_ASSERT_STR(buf.text, start);
}

static int test__short_names(void)
{
	/* These differ only deep within their brackets. */
	static const char *const twins[] = {
		"_ZNSt6vectorIS_IS_IiSaIiEESaIS1_EESaIS3_EE9push_backERKS3_",
		"_ZNSt6vectorIS_IS_IlSaIlEESaIS1_EESaIS3_EE9push_backERKS3_",
	};
	struct demangled a, b;

	TEST_ASSERT_STR(demangle_short("_ZN2ns1C3getEPKc", &a), "ns::C::get(char const*)");
	assert_short(
		twins[0],
		"std::vector<std::vector<...>, std::allocator<...> >::push_back(std::vector<...> const&) ");
	TEST_ASSERT(strcmp(demangle_short(twins[0], &a), demangle_short(twins[1], &b)));
	assert_short("_ZlsRSoRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE",
		     "operator<<(std::ostream&, std::string const&) ");
	return TEST_OK;
}

static void assert_place(unsigned int first_line, u32 offset, const char *label)
{
	struct source_place place = source_place__at(offset, first_line);

	TEST_ASSERT_STR(place.label, label);
}

static int test__places(void)
{
	assert_place(0, 3, "+3");
	assert_place(0, 65526, "no line");
	assert_place(10, 3, "13");
	assert_place(10, PROBE_OFFSET(3), "probe 3");
	assert_place(10, 65526, "no line");
	assert_place(10, 65530, "4");
	/* In a long file, line 0 can look like a small offset. */
	assert_place(131000, 72, "no line");
	assert_place(131000, 71, "131071");
	return TEST_OK;
}

/* Both are LLVM text; the first function of @old is judged. */
static struct func_fit judge(const char *old, const char *new)
{
	struct profile profiles[2] = {};
	enum profile_format format;
	struct func_fit fit;
	struct error err;

	TEST_ASSERT_OK(profile__parse(&profiles[0], "old", old, strlen(old), &format, &err), &err);
	TEST_ASSERT_OK(profile__parse(&profiles[1], "new", new, strlen(new), &format, &err), &err);
	func_fit__init(&fit, profiles[0].funcs.v[0], &profiles[1]);
	profile__exit(&profiles[0]);
	profile__exit(&profiles[1]);
	return fit;
}

static int test__staleness(void)
{
	static const char old[] = "f:0:0\n 1: 1\n 3: 100\n 3.1: 100\n 4: 100\n 5: 100\n 8: 1\n";
	struct func_fit fit = judge(old, old);

	TEST_ASSERT(fit.state == FIT_GOOD && fit.fitting == 402);
	fit = judge(old, "f:0:0\n 1: 0\n 3: 0\n 4: g:0\n 5: 0\n");
	TEST_ASSERT(fit.state == FIT_GOOD && fit.fitting == 401);
	/* A new line 3: every hot count still lands on code, but on the wrong code. */
	fit = judge(old, "f:0:0\n 1: 0\n 3: 0\n 4: 0\n 4.1: 0\n 5: 0\n 6: 0\n 9: 0\n");
	TEST_ASSERT(fit.state == FIT_MOVED && fit.moved_by == 1 && fit.fitting == 1);
	fit = judge(old, "f:0:0\n 1: 0\n");
	TEST_ASSERT(fit.state == FIT_CHANGED && fit.fitting == 1);
	fit = judge(old, "g:0:0\n 1: 0\n");
	TEST_ASSERT(fit.state == FIT_MISSING && !fit.fitting);

	fit = judge("f:0:0\n 1: 5\n !CFGChecksum: 7\n", "f:0:0\n !CFGChecksum: 7\n");
	TEST_ASSERT(fit.state == FIT_GOOD && fit.fitting == 5);
	fit = judge("f:0:0\n 1: 5\n !CFGChecksum: 7\n", "f:0:0\n 1: 0\n !CFGChecksum: 8\n");
	TEST_ASSERT(fit.state == FIT_CHANGED && !fit.fitting);
	return TEST_OK;
}

DEFINE_SUITE(profile_report, "profile reports", TEST_CASE("demangling", demangling),
	     TEST_CASE("long names are shortened, and stay apart", short_names),
	     TEST_CASE("offsets become lines, or no line", places),
	     TEST_CASE("moved, changed and missing functions", staleness));
