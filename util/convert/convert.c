// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <linux/string.h>
#include "util/base/debug.h"
#include "util/convert/emit.h"
#include "util/convert/match.h"
#include "util/symbol/locate.h"

/* The least share of the samples for a profile. Few people rebuild the system's binaries. */
#define OWN_PERCENT 2
#define SYSTEM_PERCENT 20
/* In a very short run, the loader and the C library have the largest shares. */
#define SYSTEM_LIBRARY_SAMPLES 100
/* A library that is passed over is mentioned if it has more of the samples than this. */
#define MENTIONED_PERCENT 50

static int no_such_event(const struct totals *totals, const char *name, struct error *err)
{
	const char *separator = "; name one of these with -e: ";

	error__format(err, -ENOENT, "no samples of an event '%s'", name);
	vec__for_each(&totals->inputs.v->rec.events, event) {
		if (!event->samples)
			continue;
		error__append(err, "%s%s", separator, event->name);
		separator = ", ";
	}
	return -ENOENT;
}

static int check_samples(const struct totals *totals, const struct convert_options *opts,
			 struct error *err)
{
	const struct datafile *first = &totals->inputs.v->rec;

	if (totals->samples == totals->malformed && first->has_trace)
		return error__set(
			err, -ENODATA,
			"%s holds a hardware trace, not samples; make those with 'perf inject --itrace=i100000il --strip'",
			first->path);
	if (totals->samples == totals->malformed)
		return error__set(err, CONVERT_UNSAMPLED, "no samples in %s; record a longer run",
				  totals->inputs.nr > 1 ? "the recordings" : first->path);
	if (totals->samples == totals->malformed + totals->other_events)
		return no_such_event(totals, opts->event, err);
	if (opts->require_branches && !totals->branches)
		return error__set(err, -ENODATA,
				  "%s has no branch stacks; record with -b, or use its addresses",
				  first->path);
	if (totals__mapped(totals) < opts->min_mapped)
		return error__set(
			err, -ENODATA,
			"only %.1f%% of the samples lie in a mapping, and --min-mapped asks for %g%%; record again, or ask for less",
			totals__mapped(totals), opts->min_mapped);
	return 0;
}

static int convert_named(struct conversion *conversion, struct binary *binary,
			 const binary_list *named, const struct convert_options *opts,
			 struct error *err)
{
	struct sampled_binary sum = {};
	int ret = match__binary(&sum, &conversion->totals, binary, named, opts, err) ?:
			  emit__profile(conversion, &sum, binary, opts, err);

	runs__exit(&sum.runs);
	return ret;
}

static int convert_found(struct conversion *conversion, const struct sampled_binary *sampled,
			 const struct convert_options *opts, struct error *err)
{
	const struct image *image = &sampled->image;
	struct binary_query query = { image->kind == IMAGE_KERNEL ? "vmlinux" : image->path,
				      &image->id, opts->symfs, opts->symbols };
	struct binary *binary;
	int ret = binary__find(&query, &binary, err);

	if (ret)
		return ret;
	/* Only the recorded path can be checked by its date: a copy is always newer. */
	if (!image->id.size && !strcmp(binary->path, image->path) &&
	    match__is_newer(&conversion->totals, binary->path))
		ret = error__set(
			err, -ESTALE,
			"%s seems rebuilt: it is newer than the recording, which has no build id to check; record again, or if it is the same build name it with --binary",
			binary->path);
	else
		ret = emit__profile(conversion, sampled, binary, opts, err);
	if (!ret && !image->id.size)
		match__warn_unverified(&conversion->totals, binary->path, opts->messages);
	binary__close(binary);
	return ret;
}

/* Whether @image matches @pattern, at the root or under /usr. */
static bool is_in(const struct image *image, const char *pattern)
{
	const char *path = image->path + (strstarts(image->path, "/usr/") ? 4 : 0);

	return !fnmatch(pattern, path, 0);
}

static bool is_system_program(const struct image *image)
{
	return is_in(image, "/bin/*") || is_in(image, "/sbin/*") || is_in(image, "/libexec/*");
}

/* What is in the folder of symbols is the user's own, wherever it was installed. */
static bool is_in_symbols(const struct image *image, const struct convert_options *opts)
{
	struct elf_file *file = locate__in_symbols(opts->symbols, &image->id);
	bool found = file;

	elf_file__close(file);
	return found;
}

static bool is_system(const struct image *image)
{
	return image->kind != IMAGE_FILE || is_system_program(image) || is_in(image, "/lib/*") ||
	       is_in(image, "/lib[36][24]/*");
}

/* A failure to write ends the conversion, even if another binary's profile was written. */
static bool is_fatal(int code)
{
	return code == -ENOSPC || code == -EDQUOT || code == -EFBIG || code == -EIO ||
	       code == -EEXIST || code == -EISDIR;
}

/* Few people want a profile of the system's binaries, so those are mentioned only with -v. */
static void tell_skipped(const struct convert_options *opts, bool system, const struct error *why)
{
	if (system)
		pr_debug("%s", why->msg);
	else
		messages__warn(opts->messages, "%s", why->msg);
}

/* A binary that fails does not keep the others from their profiles. Returns the first failure. */
static int convert_all_named(struct conversion *conversion, const binary_list *binaries,
			     const struct convert_options *opts, struct error *err)
{
	int first = 0;

	vec__for_each(binaries, binary) {
		struct error failure;
		int ret = convert_named(conversion, *binary, binaries, opts, &failure);

		if (is_fatal(ret))
			return error__set(err, ret, "%s", failure.msg);
		if (ret && first)
			messages__warn(opts->messages, "%s", failure.msg);
		else if (ret)
			first = error__set(err, ret, "%s", failure.msg);
	}
	return first;
}

/*
 * Whether @image is a library that came with the system or the compiler, so that the user is
 * unlikely to rebuild it. A system library is taken where none of the user's binaries has a profile.
 */
static bool is_unwanted_library(const struct image *image, bool has_own_profile)
{
	if (image->kind != IMAGE_FILE)
		return false;
	return match__is_runtime_library(image->path) ||
	       (has_own_profile && is_system(image) && strstr(basename(image->path), ".so"));
}

/*
 * Convert the user's own binaries or the system's, those with at least @percent of the
 * samples. Returns the first failure; those that are not returned get a line each.
 */
static int convert_group(struct conversion *conversion, const struct convert_options *opts,
			 bool system, double percent, struct error *err)
{
	const struct totals *totals = &conversion->totals;
	bool has_own_profile = conversion->profiles.nr;
	int first = 0;

	vec__for_each(&totals->binaries, sampled) {
		double share = totals__share(totals, sampled_binary__samples(sampled));
		struct error failure;
		bool built_here;
		int ret;

		if (!share || share < percent || sampled->image.kind == IMAGE_MEMORY ||
		    sampled->image.replaced)
			continue;
		built_here = is_in_symbols(&sampled->image, opts);
		if ((!built_here && is_system(&sampled->image)) != system)
			continue;
		if (!built_here && is_unwanted_library(&sampled->image, has_own_profile)) {
			/* With a @percent of 0 this is the second visit. */
			if (share > MENTIONED_PERCENT && percent)
				messages__note(
					opts->messages,
					"%s has %.0f%% of the samples; if you build that library yourself, name it with --binary.",
					sampled->image.path, share);
			continue;
		}
		if (system && sampled->image.kind == IMAGE_FILE &&
		    !is_system_program(&sampled->image) &&
		    sampled_binary__samples(sampled) < SYSTEM_LIBRARY_SAMPLES)
			continue;
		if (opts->output && conversion->profiles.nr) {
			error__format(
				&failure, -EEXIST,
				"%s has %.1f%% of the samples, but only one profile was named; convert it with --binary",
				sampled->image.path, share);
			tell_skipped(opts, system, &failure);
			continue;
		}
		ret = convert_found(conversion, sampled, opts, &failure);
		if (!ret)
			continue;
		if (is_fatal(ret))
			return error__set(err, ret, "%s", failure.msg);
		if (first)
			tell_skipped(opts, system, &failure);
		else
			first = error__set(err, ret, "%s", failure.msg);
	}
	if (!first || !conversion->profiles.nr)
		return first;
	tell_skipped(opts, system, err);
	return 0;
}

static int convert_sampled(struct conversion *conversion, const struct convert_options *opts,
			   struct error *err)
{
	const struct sampled_binary *top = conversion->totals.binaries.v;
	/* If the user's own binaries all fail, so does the conversion: the system's are not tried. */
	int ret = convert_group(conversion, opts, false, OWN_PERCENT, err);

	/* A program that spends its time in libraries is still the one that the user means. */
	if (!ret && !conversion->profiles.nr && top && !is_system_program(&top->image))
		ret = convert_group(conversion, opts, false, 0, err);
	ret = ret ?: convert_group(conversion, opts, true, SYSTEM_PERCENT, err);
	if (ret || conversion->profiles.nr)
		return ret;

	error__format(err, -ENODATA, "no binary has enough of the samples for a profile");
	match__list_binaries(&conversion->totals, err);
	error__append(err, "; name one with --binary%s",
		      conversion->totals.samples < MANY_SAMPLES ? ", or record a longer run" : "");
	return -ENODATA;
}

int convert__read(struct conversion *conversion, const struct convert_options *opts,
		  struct error *err)
{
	struct totals_request request = { opts->inputs.v,
					  opts->inputs.nr,
					  opts->event,
					  { opts->target.raw, opts->addresses_only },
					  opts->skip_bad };
	struct totals *totals = &conversion->totals;
	int ret;

	vec__for_each(&totals->inputs, input) {
		datafile__exit(&input->rec);
		free(input->chosen);
	}
	totals->inputs.nr = 0;
	ret = totals__read(totals, &request, err);
	/* The earlier samples can be converted even after a failure, and need a name. */
	if (!totals->inputs.nr)
		vec__add(&totals->inputs)->rec.path = "the recording";
	return ret;
}

static void forget_profiles(struct conversion *conversion)
{
	vec__for_each(&conversion->profiles, converted)
		converted__exit(converted);
	vec__exit(&conversion->profiles);
}

/* Open the binaries that @opts names. A build that is named twice is taken once. */
static int open_named(binary_list *binaries, const struct convert_options *opts, struct error *err)
{
	vec__for_each(&opts->binaries, path) {
		struct binary *binary;
		bool repeated = false;
		int ret = binary__open(*path, opts->symfs, &binary, err);

		if (ret)
			return ret;
		binary__use_symbols(binary, opts->symbols);
		vec__for_each(binaries, known)
			repeated |= binary->id.size ?
					    build_id__matches(&binary->id, &(*known)->id) :
					    !strcmp(binary->origin, (*known)->origin);
		if (repeated)
			binary__close(binary);
		else
			vec__push(binaries, binary);
	}
	return 0;
}

int convert__run(struct conversion *conversion, const struct convert_options *opts,
		 struct error *err)
{
	binary_list binaries = {};
	int ret;

	forget_profiles(conversion);
	/* A mistyped name should not wait for a long recording to be read. */
	ret = locate__check_symbols(opts->symbols, err) ?: open_named(&binaries, opts, err);
	if (!ret && (opts->inputs.nr || !conversion->totals.inputs.nr))
		ret = convert__read(conversion, opts, err);
	ret = ret ?: check_samples(&conversion->totals, opts, err);
	if (!ret)
		ret = binaries.nr ? convert_all_named(conversion, &binaries, opts, err) :
				    convert_sampled(conversion, opts, err);
	conversion->failure = ret;
	vec__for_each(&binaries, binary)
		binary__close(*binary);
	vec__exit(&binaries);
	return ret;
}

void conversion__exit(struct conversion *conversion)
{
	totals__exit(&conversion->totals);
	forget_profiles(conversion);
}
