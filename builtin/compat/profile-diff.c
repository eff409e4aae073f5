// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include "builtin/compat/flags.h"
#include "util/profile/hashes.h"
#include "util/profile/merge.h"

struct side {
	struct profile profile;
	struct profile_funcs funcs; /* hottest first */
	double sum;
};

static int side__read(struct side *side, const char *path, const struct shared_flags *shared,
		      struct error *err)
{
	const struct profile_merge how = { .weight = 1, .drop_files = true };
	enum profile_format format;
	int ret = profile__read_counted(&side->profile, path, &format, err);

	if (!ret)
		ret = profile__drop_stand_ins(&side->profile, err);
	if (!ret)
		ret = profile__fold(&side->profile, &how, err);
	return ret ?: shared_flags__trim(shared, &side->profile, err);
}

static void side__rank(struct side *side)
{
	profile__hottest_first(&side->profile, &side->funcs);
	vec__for_each(&side->funcs, func)
		side->sum += (*func)->total;
}

/* The total of @func, of either profile, on @side. */
static double side__total(const struct side *side, const struct profile_func *func)
{
	const struct profile_func *counterpart = profile__find_counterpart(&side->profile, NULL,
									   func);

	return counterpart ? counterpart->total : 0;
}

static double side__percent_of_hottest(const struct side *side, const struct profile_func *func)
{
	return 100 * side__total(side, func) / fmax(side->funcs.v[0]->total, 1);
}

/* Those that are hot in the first profile, then those that are hot only in the second. */
static void print_functions(const struct side sides[2], const struct shared_flags *shared)
{
	for (int i = 0; i < 2; i++) {
		vec__for_each(&sides[i].funcs, func) {
			double percent[2] = { side__percent_of_hottest(&sides[0], *func),
					      side__percent_of_hottest(&sides[1], *func) };

			if (!(*func)->total || percent[i] < shared->dump_cutoff_percent ||
			    (i && percent[0] && percent[0] >= shared->dump_cutoff_percent))
				continue;
			printf("%.4f%% %.4f%% ", percent[0], percent[1]);
			shared_flags__print_name(shared, (*func)->name);
			putchar('\n');
		}
	}
}

/* Coarser than that of 'perf autofdo diff': it compares whole functions. */
static double overlap(const struct side sides[2])
{
	double sum = 0;

	vec__for_each(&sides[0].funcs, func)
		sum += fmin((*func)->total / fmax(sides[0].sum, 1),
			    side__total(&sides[1], *func) / fmax(sides[1].sum, 1));
	return sum;
}

int cmd_profile_diff(int argc, const char **argv)
{
	bool compare_function = false;
	const struct flag flags[] = {
		FLAG("compare_function", BOOL, &compare_function,
		     "first list the functions over --dump_cutoff_percent of the hottest"),
		{},
	};
	struct shared_flags shared;
	struct side sides[2] = {};
	struct error err;
	int ret = 0;

	if (flags__parse(argc, argv, "A B", flags, &shared) != 2)
		flags__die("name two profiles");
	for (int i = 0; i < 2; i++)
		ret = ret ?: side__read(&sides[i], argv[i], &shared, &err);
	ret = ret ?: profile__match_names(&sides[0].profile, &sides[1].profile, &err);
	for (int i = 0; i < 2; i++)
		if (!ret)
			side__rank(&sides[i]);
	if (!ret && compare_function)
		print_functions(sides, &shared);
	if (!ret)
		printf("%.4f\n", overlap(sides));
	for (int i = 0; i < 2; i++) {
		vec__exit(&sides[i].funcs);
		profile__exit(&sides[i].profile);
	}
	return ret ? builtin__fail(&err) : 0;
}
