/* SPDX-License-Identifier: GPL-2.0 */
/* Compiled as part of perf's tests/builtin-test.c: our C suites, in perf's types. */
#include "autofdo.h"

/* The size given to perf's table of suites, to leave room for ours. */
#define MAX_SUITES 512

static int run_autofdo_case(struct test_suite *suite, int test)
{
	return autofdo__test_run((long)suite->priv, test < 0 ? 0 : test);
}

static void add_autofdo_suites(struct test_suite **table)
{
	static struct test_suite suites[MAX_SUITES];
	int end = 0;

	while (table[end])
		end++;
	for (long i = 0; end < MAX_SUITES - 1 && autofdo__test_name(i, -1); i++) {
		struct test_case *cases;
		int nr = 0;

		while (autofdo__test_name(i, nr))
			nr++;
		cases = calloc(nr + 1, sizeof(*cases));
		if (!cases)
			return;
		while (nr--) {
			char *desc;

			/* perf applies a filter to each case's description. */
			if (asprintf(&desc, "%s: %s", autofdo__test_name(i, -1),
				     autofdo__test_name(i, nr)) < 0)
				return;
			cases[nr] = (struct test_case){ .name = desc,
							.desc = desc,
							.run_case = run_autofdo_case };
		}
		suites[i] = (struct test_suite){ .desc = autofdo__test_name(i, -1),
						 .test_cases = cases,
						 .priv = (void *)i };
		/* perf lists the cases of a suite only if there are several. */
		if (!cases[1].run_case)
			suites[i].desc = cases[0].desc;
		table[end++] = &suites[i];
	}
}
