// SPDX-License-Identifier: GPL-2.0
#include "util/profile/hashes.h"
#include "util/profile/merge.h"
#include "util/toolchain/gcc-reader.h"
#include "util/toolchain/release.h"
#include "util/toolchain/sum.h"

static int adapt(const struct profile_sum *sum, struct profile *profile, struct error *err)
{
	if (sum->gcc)
		return profile__adapt_to_gcc(profile, sum->gcc, err);
	if (sum->format && !profile_format__is_gcov(sum->format))
		return profile__drop_stand_ins(profile, err);
	return 0;
}

int profile_sum__add(struct profile_sum *sum, const char *path, u64 weight, struct error *err)
{
	struct profile_merge how = { .weight = weight };
	struct profile profile = {};
	enum profile_format format;
	int ret = profile__read(&profile, path, &format, err);

	if (ret)
		return ret;
	if (!profile.funcs.nr)
		ret = error__set(err, -ENODATA, "holds no counts; record and convert it again");
	if (!ret)
		ret = profile__match_names(&sum->profile, &profile, err);
	/* Each input is adapted as well as the sum, so that the grouping of merges does not matter. */
	if (!ret)
		ret = adapt(sum, &profile, err);
	/* One of these may have the name of a real function in another input, so they are made last. */
	if (!ret)
		ret = profile__drop_offline_copies(&profile, &sum->had_offline_copies, err);
	if (!ret)
		ret = profile__merge(&sum->profile, &profile, &how, err);
	if (ret) {
		error__prefix(err, "%s: ", path);
	} else {
		sum->nr_flow_sensitive += profile.flow_sensitive;
		sum->nr_discriminated += !!profile__discriminator_bits(&profile);
		sum->formats_read |= 1U << format;
		sum->nr_added++;
	}
	profile__exit(&profile);
	return ret;
}

static int choose_format(struct profile_sum *sum, struct error *err)
{
	if (sum->gcc)
		sum->format = gcc_release(sum->gcc)->format;
	if (sum->format)
		return 0;
	sum->format = profile_format__common(sum->formats_read);
	if (sum->any_gcov && (!sum->format || !profile_format__is_gcov(sum->format)))
		return error__set(err, -EINVAL,
				  "the gcov version depends on the compiler; add --gcc RELEASE");
	if (!sum->format)
		return error__set(
			err, -EINVAL,
			"the inputs are for different compilers; add --gcc RELEASE or --format llvm");
	return 0;
}

static bool only_some(const struct profile_sum *sum, size_t nr)
{
	return nr && nr < sum->nr_added;
}

static void list_warnings(const struct profile_sum *sum, struct texts *warnings)
{
	if (only_some(sum, sum->nr_flow_sensitive))
		texts__add(
			warnings,
			"only some inputs have flow-sensitive discriminators; the sum is marked as having them");
	/* Releases that differ in whether they read discriminators share this version. */
	if (sum->format == PROFILE_GCOV2 && !sum->gcc && only_some(sum, sum->nr_discriminated))
		texts__add(
			warnings,
			"some inputs seem to be for GCC 12 and some for GCC 13 to 15; add --gcc RELEASE");
	if (!profile__has_counts(&sum->profile))
		texts__add(warnings, "all counts are 0; record and convert again");
	if (sum->profile.had_vtables)
		texts__add(warnings,
			   "the counts of vtables are left out; llvm-profdata keeps them");
	if (sum->format == PROFILE_LLVM_TEXT && profile__has_hashes(&sum->profile))
		texts__add(
			warnings,
			"some names are MD5 hashes, which Clang does not look up in text; give it --format llvm");
	if (!profile__fits(&sum->profile, sum->format))
		texts__add(
			warnings,
			"the counts are too large for the compiler; add --fit to the last merge");
}

int profile_sum__write(struct profile_sum *sum, const char *path, struct texts *warnings,
		       struct error *err)
{
	int ret;

	if (!sum->nr_added)
		return error__set(err, -ENODATA, "no input could be used");
	ret = choose_format(sum, err) ?: adapt(sum, &sum->profile, err);
	if (!ret)
		ret = profile__unhash_from(&sum->profile, &sum->profile, err);
	if (ret)
		return ret;
	if (sum->had_offline_copies && !sum->gcc && profile_format__is_gcov(sum->format))
		profile__add_offline_copies(&sum->profile);
	if (sum->fit)
		profile__fit(&sum->profile, sum->format);
	list_warnings(sum, warnings);
	return profile__write(&sum->profile, path, sum->format, err);
}

void profile_sum__exit(struct profile_sum *sum)
{
	profile__exit(&sum->profile);
}
