// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/toolchain/release.h"

/* Each compiler's rows are in the order of their releases. */
static const struct compiler_release releases[] = {
	{
		.compiler = COMPILER_GCC,
		.last = 11,
		.format = PROFILE_GCOV1,
		.crashes_on_targets = true,
		.one_count_per_line = true,
		.inlined_at_zero = true,
		.inlines_by_symbol = true,
		.abstract_structors = true,
		.cuts_names_at_dot = true,
		.crashes_on_cxx_lto = true,
		.loses_lto_inlining = true,
	},
	{
		.compiler = COMPILER_GCC,
		.last = 12,
		.format = PROFILE_GCOV2,
		.one_count_per_line = true,
		.inlined_at_zero = true,
		.inlines_by_symbol = true,
		.abstract_structors = true,
		.cuts_names_at_dot = true,
		.crashes_on_cxx_lto = true,
		.loses_lto_inlining = true,
	},
	{
		.compiler = COMPILER_GCC,
		.last = 15,
		.format = PROFILE_GCOV2,
		.inlined_at_zero = true,
		.needs_stand_ins = true,
		.inlines_by_symbol = true,
		.abstract_structors = true,
		.cuts_names_at_dot = true,
		.crashes_on_cxx_lto = true,
		.loses_lto_inlining = true,
	},
	{
		.compiler = COMPILER_GCC,
		.last = 16,
		.format = PROFILE_GCOV3,
		.packs_discriminators = true,
		.zero_is_unknown = true,
	},
	{ .compiler = COMPILER_CLANG, .last = 18, .format = PROFILE_LLVM },
	{
		.compiler = COMPILER_CLANG,
		.last = 21,
		.format = PROFILE_LLVM,
		.numbers_calls_by_block = true,
	},
	{ .compiler = COMPILER_RUSTC, .last = 100, .format = PROFILE_LLVM },
	{ .compiler = COMPILER_GO },
	{ .compiler = COMPILER_UNKNOWN },
};

const struct compiler_release *compiler_release__find(enum compiler compiler, unsigned int number)
{
	const struct compiler_release *found = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(releases); i++) {
		if (releases[i].compiler == compiler && (!found || number > found->last))
			found = &releases[i];
	}
	return found;
}

const struct compiler_release *compiler_release__for_gcov(enum profile_format format)
{
	const struct compiler_release *row = releases;

	while (row->format != format)
		row++;
	return row;
}
