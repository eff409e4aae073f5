// SPDX-License-Identifier: GPL-2.0
/* Chooses the format of a profile, from what the user asked for and what built the binary. */
#include "util/convert/annotate/annotate.h"

/* The release to write for when only the file's version is known. */
static unsigned int release_for(enum profile_format format, const struct producer *build)
{
	if (build->toolchain.compiler == COMPILER_GCC && producer__release(build)->format == format)
		return build->toolchain.release;
	return compiler_release__for_gcov(format)->last;
}

void annotate__warn_of_mismatch(const struct annotate_target *target, const char *path,
				struct messages *messages)
{
	const struct producer *build = &target->build;
	const struct compiler_release *release = producer__release(build);
	bool gcov = profile_format__is_gcov(target->format);

	if (build->toolchain.compiler == COMPILER_UNKNOWN)
		return;
	if (build->toolchain.compiler == COMPILER_GO) {
		messages__warn(
			messages,
			"%s was built by Go, which reads only --format pprof; this profile can serve only its C code",
			path);
	} else if (build->toolchain.compiler != COMPILER_GCC) {
		if (gcov)
			messages__warn(messages,
				       "%s was built by %s, which cannot read a gcov profile", path,
				       compiler__name(build->toolchain.compiler));
	} else if (release->format != target->format) {
		messages__warn(messages,
			       "%s was built by GCC %u, which will refuse this profile (%s)", path,
			       build->toolchain.release, profile_format__describe(target->format));
	} else if (build->toolchain.release > release->last) {
		messages__warn(messages,
			       "GCC %u is newer than this tool; writing the profile as for GCC %u",
			       build->toolchain.release, release->last);
	} else if (target->gcc != build->toolchain.release &&
		   !gcc_release(target->gcc)->one_count_per_line) {
		messages__warn(
			messages,
			"%s was built by GCC %u; GCC %u numbers the blocks of a line differently",
			path, build->toolchain.release, target->gcc);
	}
}

int annotate__choose(struct annotate_target *target, struct binary *binary,
		     const struct counts *counts, struct error *err)
{
	const struct producer *build = &target->build;
	int ret = producer__read_for(&target->build, target->built_by, binary, counts, err);

	if (ret)
		return ret;
	if (!target->format && !target->gcc && build->toolchain.compiler == COMPILER_GO)
		return error__set(err, -EINVAL,
				  "%s was built by Go, which reads only pprof; use --format pprof",
				  binary->path);
	if (!target->format && !target->gcc && build->toolchain.compiler == COMPILER_GCC)
		target->gcc = build->toolchain.release;
	if (!target->format && target->gcc)
		target->format = gcc_release(target->gcc)->format;
	if (!target->format && target->any_gcov && build->toolchain.compiler != COMPILER_UNKNOWN &&
	    build->toolchain.compiler != COMPILER_GCC)
		return error__set(
			err, -EINVAL,
			"%s was built by %s, which reads LLVM profiles; use --format llvm (or create_llvm_prof), or name a GCC release with --gcc (or --gcov_version)",
			binary->path, compiler__name(build->toolchain.compiler));
	if (!target->format && (target->any_gcov || build->toolchain.compiler == COMPILER_UNKNOWN))
		return error__set(
			err, -EINVAL,
			"%s does not say which GCC built it; give --gcc N, or --format llvm for Clang",
			binary->path);
	target->format = target->format ?: PROFILE_LLVM;
	if (profile_format__is_gcov(target->format) && !target->gcc)
		target->gcc = release_for(target->format, build);
	return 0;
}

const char *annotate__suffix(const struct annotate_target *target)
{
	return profile_format__is_gcov(target->format) ? ".afdo" : ".prof";
}

void annotate__describe_use(struct annotate_target *target, const struct annotate_stats *stats,
			    const char *path, struct texts *flags, struct texts *advice)
{
	struct producer *build = &target->build;

	if (stats->uncalled > stats->placed / 10)
		build->traits |= TRAIT_MISSED_CALLS;
	producer__add_flags(build, target->format, target->gcc, path, flags);
	producer__advise(build, stats->placed ? (double)stats->unfindable / stats->placed : 0,
			 advice);
}
