// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include "util/convert/match.h"

#define LISTED_BINARIES 3

/* A module is recorded as "[a_b]" or by its path, which may end in "a-b.ko.xz". */
static bool same_module(const char *recorded, const char *name)
{
	size_t length;

	recorded += *recorded == '[';
	length = strcspn(recorded, ".]");
	if (length != strcspn(name, "."))
		return false;
	for (size_t i = 0; i < length; i++)
		if (recorded[i] != name[i] && !(strchr("-_", recorded[i]) && strchr("-_", name[i])))
			return false;
	return true;
}

static bool has_name(const struct image *image, const struct binary *binary, const char *path)
{
	u64 start, end;

	binary__code_extent(binary, &start, &end);
	switch (image->kind) {
	case IMAGE_KERNEL:
		return start >> 63;
	case IMAGE_MODULE:
		return binary->type == ET_REL && same_module(basename(image->path), basename(path));
	case IMAGE_FILE:
		return !strcmp(basename(image->path), basename(path));
	default:
		return false;
	}
}

bool match__is_runtime_library(const char *path)
{
	static const char *const names[] = {
		"ld-*",	       "libc",	      "libc-[0-9]*", "libm",	  "libm-[0-9]*", "libdl",
		"librt",       "libpthread*", "libresolv*",  "libnss_*",  "libutil",	 "libmvec",
		"libgcc_s",    "libstdc++",   "libc++*",     "libatomic", "libgomp",	 "libomp",
		"libgfortran", "libunwind",   "libstd-*",
	};
	char pattern[32];

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		snprintf(pattern, sizeof(pattern), "%s.so*", names[i]);
		if (!fnmatch(pattern, basename(path), 0))
			return true;
	}
	return false;
}

void match__list_binaries(const struct totals *totals, struct error *err)
{
	size_t nr = 0;

	vec__for_each(&totals->binaries, sampled) {
		u64 samples = sampled_binary__samples(sampled);

		if (!samples || nr == LISTED_BINARIES)
			break;
		error__append(err, "%s%s (%.1f%%)", nr++ ? ", " : "; the samples are in ",
			      sampled->image.path, totals__share(totals, samples));
	}
}

bool match__is_newer(const struct totals *totals, const char *path)
{
	struct stat file, recording;

	if (stat(path, &file))
		return false;
	vec__for_each(&totals->inputs, input) {
		if (stat(input->rec.path, &recording) || !S_ISREG(recording.st_mode) ||
		    (compare(file.st_mtim.tv_sec, recording.st_mtim.tv_sec) ?:
			     compare(file.st_mtim.tv_nsec, recording.st_mtim.tv_nsec)) <= 0)
			return false;
	}
	return true;
}

void match__warn_unverified(const struct totals *totals, const char *path,
			    struct messages *messages)
{
	messages__warn(
		messages,
		"%s is matched by name, unverified: there is no build id to show that this build was the one recorded%s",
		path, match__is_newer(totals, path) ? ", and it is newer than the recording" : "");
}

static int not_sampled(const struct totals *totals, const struct binary *binary,
		       const struct sampled_binary *other_build, struct error *err)
{
	char now[BUILD_ID_TEXT_SIZE], then[BUILD_ID_TEXT_SIZE];

	if (other_build)
		return error__set(
			err, -ESTALE,
			"%s has been rebuilt since the recording: its build id is %s, not %s; record again, or give the recorded build with --binary",
			binary->path,
			binary->id.size ? build_id__text(&binary->id, now) : "missing",
			build_id__text(&other_build->image.id, then));
	error__format(err, CONVERT_UNSAMPLED, "no samples in %s", binary->path);
	match__list_binaries(totals, err);
	error__append(err, "; name a sampled binary with --binary, or record %s",
		      totals->samples < MANY_SAMPLES ? "a longer run of this one" :
						       "work that runs this one");
	return CONVERT_UNSAMPLED;
}

static void add_binary(struct sampled_binary *sum, const struct sampled_binary *part)
{
	if (!sum->image.path)
		sum->image = part->image;
	sum->hits.all += part->hits.all;
	sum->hits.traced += part->hits.traced;
	sum->hits.addressed += part->hits.addressed;
	sum->hits.ticks += part->hits.ticks;
	vec__for_each(&part->runs.list, run)
		runs__add(&sum->runs, run);
}

static bool is_among(const struct image *image, const binary_list *binaries)
{
	vec__for_each(binaries, binary)
		if (image->id.size && build_id__matches(&(*binary)->id, &image->id))
			return true;
	return false;
}

int match__binary(struct sampled_binary *sum, const struct totals *totals,
		  const struct binary *binary, const binary_list *all,
		  const struct convert_options *opts, struct error *err)
{
	const struct sampled_binary *other_build = NULL, *hottest_other = NULL;
	/* A library is often named by a link, and always recorded by its own name. */
	char *real = realpath(binary->path, NULL);
	const char *name = opts->recorded_name ?: binary->path;
	bool unverified = false;

	vec__for_each(&totals->binaries, sampled) {
		const struct image *image = &sampled->image;
		bool named = has_name(image, binary, name) ||
			     (real && has_name(image, binary, real));
		bool by_id = image->id.size && !opts->ignore_build_id;

		if (!sampled->runs.list.nr || (image->replaced && !opts->ignore_build_id))
			continue;
		if (by_id ? build_id__matches(&binary->id, &image->id) : named) {
			unverified |= !by_id;
			add_binary(sum, sampled);
		} else if (is_among(image, all)) {
			continue;
		} else if (named) {
			other_build = other_build ?: sampled;
		} else if (image->kind == IMAGE_FILE) {
			hottest_other = hottest_other ?: sampled;
		}
	}
	free(real);
	if (!sum->runs.list.nr)
		return not_sampled(totals, binary, other_build, err);

	if (unverified && !opts->ignore_build_id)
		match__warn_unverified(totals, binary->path, opts->messages);
	if (other_build)
		messages__warn(opts->messages,
			       "%.1f%% of the samples are of another build of %s, and are left out",
			       totals__share(totals, sampled_binary__samples(other_build)),
			       binary->path);
	if (hottest_other && all->nr == 1 &&
	    totals__share(totals, sampled_binary__samples(hottest_other)) > 50)
		messages__warn(
			opts->messages,
			"%s has only %.1f%% of the samples: %.1f%% are in %s, which needs a profile of its own; name it with --binary",
			binary->path, totals__share(totals, sampled_binary__samples(sum)),
			totals__share(totals, sampled_binary__samples(hottest_other)),
			hottest_other->image.path);
	return 0;
}
