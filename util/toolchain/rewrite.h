/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_REWRITE_H
#define AUTOFDO_UTIL_TOOLCHAIN_REWRITE_H

#include "util/toolchain/call.h"
#include "util/toolchain/flags.h"

/* This changes one compiler call so that its code can be recorded, or uses a profile or a layout. */

struct elf_file;

/* Set the first two members, and zero the rest. */
struct rewrite {
	const struct call *call;
	const struct toolchain *toolchain;
	struct texts before; /* These go before the project's own flags, which override them. */
	struct texts after; /* These go after the project's own flags. */
	struct texts environment; /* NAME=VALUE */
	bool has_profile;
	bool has_counts; /* It uses instrumented PGO instead. */
	bool keeps_debug_info; /* The options that would hide it are left out. */
	bool is_for_symbols; /* The caller sets this. The options that would strip the output are left out. */
	bool is_for_bolt; /* This has that effect too. */
};

static inline bool rewrite__is(const struct rewrite *rewrite, enum compiler compiler)
{
	return rewrite->toolchain->compiler == compiler;
}

/* Give the call the flags that the table has for @step and @traits. */
void rewrite__add_step(struct rewrite *rewrite, enum build_step step, unsigned int traits);

/*
 * Give the code full debug information under its true paths, and a link a build id. Unless it has
 * a profile, whose flags decide that, label the code as @traits say. Without TRAIT_LTO among them,
 * LTO is turned off where the compiler could not use the counts.
 */
void rewrite__for_recording(struct rewrite *rewrite, unsigned int traits);
/*
 * Make the code of a release recordable, and leave its optimization and its own debug options alone.
 * Unless it has a profile, label it as @traits say. The output of a link must then go through
 * objcopy, with the options that the second call appends: there are none if it is as it should be.
 * @has_only_our_debug_info says that no call of the project's asked for the DWARF in @output.
 */
void rewrite__for_symbols(struct rewrite *rewrite, unsigned int traits);
void rewrite__add_strip_options(const struct rewrite *rewrite, const struct elf_file *output,
				bool has_only_our_debug_info, struct texts *options);

/* Whether the call may generate code, and so has use for a profile. */
bool rewrite__takes_profile(const struct rewrite *rewrite);
/* Use the profile at @path, with those of @flags that suit this call. */
void rewrite__for_profile(struct rewrite *rewrite, const char *path, const struct texts *flags);

/* Give each function a section of its own, so that a linker can order them. */
void rewrite__split_sections(struct rewrite *rewrite);
/* Whether the call generates machine code in a way that Propeller's options reach. */
bool rewrite__takes_blocks(const struct rewrite *rewrite);
/* Have it write a map of its basic blocks or, with @path, order them as that file says. */
void rewrite__for_blocks(struct rewrite *rewrite, const char *path);

/*
 * Append the call's new arguments. It was given @argv, without the program's name. A response file
 * that is needed goes into the folder @work.
 */
int rewrite__arguments(const struct rewrite *rewrite, const char *const *argv, const char *work,
		       struct texts *arguments, struct error *err);
void rewrite__exit(struct rewrite *rewrite);

#endif
