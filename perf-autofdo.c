// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include "builtin/builtin.h"

/* The links that the Makefile makes to this program. */
static const struct {
	const char *name;
	int (*run)(int argc, const char **argv);
} links[] = {
	{ "perf-autofdo-record", cmd_record },
	{ "perf-mem-record-fix", cmd_mem_record_fix },
	{ "create_gcov", cmd_create_gcov },
	{ "create_llvm_prof", cmd_create_llvm_prof },
	{ "dump_gcov", cmd_dump_gcov },
	{ "profile_merger", cmd_profile_merger },
	{ "profile_diff", cmd_profile_diff },
	{ "gcc-auto-profile", cmd_gcc_auto_profile },
	{ "generate_propeller_profiles", cmd_generate_propeller_profiles },
};

int main(int argc, const char **argv)
{
	for (size_t i = 0; argc && i < ARRAY_SIZE(links); i++)
		if (!strcmp(basename(argv[0]), links[i].name))
			return builtin__run(links[i].run, argc, argv);
	return builtin__run(cmd_autofdo, argc, argv);
}
