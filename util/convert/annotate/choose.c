// SPDX-License-Identifier: GPL-2.0
/* Chooses the format of a profile, from what the user asked for and what built the binary. */
#include "util/convert/annotate/annotate.h"

/* The release to shape for when only the file's version is known. */
static unsigned int release_for(enum profile_format format, const struct producer *build)
{
	if (build->compiler == COMPILER_GCC && producer__release(build)->format == format)
		return build->release;
	return compiler_release__for_gcov(format)->last;
}

void annotate__warn_of_mismatch(const struct annotate_target *target, const char *path,
				struct messages *messages)
{
	const struct producer *build = &target->build;
	const struct compiler_release *release = producer__release(build);
	bool gcov = profile_format__is_gcov(target->format);

	if (build->compiler == COMPILER_UNKNOWN)
		return;
	if (build->compiler == COMPILER_GO) {
		messages__warn(
			messages,
			"%s was built by Go, which reads only --format pprof; this profile can serve only its C code",
			path);
	} else if (build->compiler != COMPILER_GCC) {
		if (gcov)
			messages__warn(messages,
				       "%s was built by %s, which cannot read a gcov profile", path,
				       compiler__name(build->compiler));
	} else if (release->format != target->format) {
		messages__warn(messages,
			       "%s was built by GCC %u, which will refuse this profile (%s)", path,
			       build->release, profile_format__describe(target->format));
	} else if (build->release > release->last) {
		messages__warn(messages,
			       "GCC %u is newer than this tool; writing the profile as for GCC %u",
			       build->release, release->last);
	} else if (target->gcc != build->release && !gcc_release(target->gcc)->one_count_per_line) {
		messages__warn(
			messages,
			"%s was built by GCC %u; GCC %u numbers the blocks of a line differently",
			path, build->release, target->gcc);
	}
}

int annotate__choose(struct annotate_target *target, struct binary *binary,
		     const struct counts *counts, struct error *err)
{
	const struct producer *build = &target->build;
	int ret = producer__read(&target->build, binary, counts, err);

	if (ret)
		return ret;
	if (!target->format && !target->gcc && build->compiler == COMPILER_GO)
		return error__set(err, -EINVAL,
				  "%s was built by Go, which reads only pprof; use --format pprof",
				  binary->path);
	if (!target->format && !target->gcc && build->compiler == COMPILER_GCC)
		target->gcc = build->release;
	if (!target->format && target->gcc)
		target->format = gcc_release(target->gcc)->format;
	if (!target->format && target->any_gcov && build->compiler != COMPILER_UNKNOWN &&
	    build->compiler != COMPILER_GCC)
		return error__set(
			err, -EINVAL,
			"%s was built by %s, which reads LLVM profiles; use --format llvm (or create_llvm_prof), or name a GCC release with --gcc (or --gcov_version)",
			binary->path, compiler__name(build->compiler));
	if (!target->format && (target->any_gcov || build->compiler == COMPILER_UNKNOWN))
		return error__set(
			err, -EINVAL,
			"%s does not say which GCC built it; give --gcc N, or --format llvm for Clang",
			binary->path);
	target->format = target->format ?: PROFILE_LLVM;
	if (profile_format__is_gcov(target->format) && !target->gcc)
		target->gcc = release_for(target->format, build);
	return 0;
}
