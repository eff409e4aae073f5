// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "builtin/builtin.h"
#include "builtin/compat/bootstrap.h"
#include "util/base/vec.h"

/* GCC's script takes a leading --kernel, then --all, and hands the rest to perf record. */
int cmd_gcc_auto_profile(int argc, const char **argv)
{
	const char *own[] = { "record", "--no-profile", "--trace-short" };
	VEC(const char *) args = {};
	int status, first = 1;
	struct error err;

	if (bootstrap__keep_recording(argv, &err))
		return builtin__fail(&err);
	vec__append(&args, own, ARRAY_SIZE(own));
	if (first < argc && !strcmp(argv[first], "--kernel"))
		vec__push(&args, argv[first++]);
	/* Builds pass --all only because the original converter needs the kernel's mappings. */
	if (first < argc && !strcmp(argv[first], "--all") && first++ == 1)
		pr_debug("--all: recording user code only, which is all that create_gcov needs");
	/* With the NULL that ends argv. */
	vec__append(&args, argv + first, argc - first + 1);
	status = cmd_record_branches(args.nr - 1, args.v);
	vec__exit(&args);
	return status;
}
