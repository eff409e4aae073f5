// SPDX-License-Identifier: GPL-2.0
#include "builtin/builtin.h"
#include "util/base/vec.h"

/* GCC's script takes a leading --kernel or --all, and hands the rest to perf record. */
int cmd_gcc_auto_profile(int argc, const char **argv)
{
	const char *own[] = { "record", "--no-profile" };
	VEC(const char *) args = {};
	int status = 1, first = 1;

	/* Builds pass --all only because the original converter needs the kernel's mappings. */
	if (argc > 1 && !strcmp(argv[1], "--all")) {
		pr_info("--all: recording user code only, which is all that create_gcov needs");
		first++;
	}
	/* With the NULL that ends argv. */
	vec__append(&args, own, 2);
	vec__append(&args, argv + first, argc - first + 1);
	status = cmd_record(args.nr - 1, args.v);
	vec__exit(&args);
	return status;
}
