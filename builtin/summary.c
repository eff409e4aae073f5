// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "builtin/convert.h"
#include "util/base/path.h"
#include "util/base/quote.h"
#include "util/base/strbuf.h"
#include "util/convert/assess.h"
#include "util/convert/samples/diagnose.h"

/* This prints the summary of a conversion, for people and as JSON. */

static const struct {
	const char *key, *words;
} fate_names[NR_FATES] = {
	[FATE_OTHER_BINARIES] = { "other_binaries", "in other binaries" },
	[FATE_KERNEL] = { "kernel", "in the kernel" },
	[FATE_NO_FILE] = { "no_file", "in code with no file" },
	[FATE_UNMAPPED] = { "unmapped", "outside any mapping" },
	[FATE_NO_STACK] = { "no_branch_stack", "with no branch stack" },
	[FATE_OTHER_EVENTS] = { "other_events", "of other events" },
	[FATE_DAMAGED] = { "damaged", "damaged" },
};

static void print_fates(const struct conversion *conversion)
{
	u64 fates[NR_FATES], all = conversion->totals.samples;
	bool of_kernel = conversion->profiles.v[0].image_kind != IMAGE_FILE;
	struct strbuf rest = {};

	conversion__fates(conversion, fates);
	for (int fate = FATE_USED + 1; fate < NR_FATES; fate++)
		if (fates[fate])
			strbuf__addf(&rest, "%s%" PRIu64 " %s",
				     rest.nr ? ", " : "; the rest: ", fates[fate],
				     fate == FATE_KERNEL && of_kernel ?
					     "in parts of the kernel that --binary does not name" :
					     fate_names[fate].words);
	pr_info("Used %" PRIu64 " of %" PRIu64 " samples (%.1f%%)%s.", fates[FATE_USED], all,
		100.0 * fates[FATE_USED] / all, strbuf__str(&rest));
	strbuf__exit(&rest);
}

static void print_flags(const struct converted *profile)
{
	struct strbuf flags = {};

	vec__for_each(&profile->flags, flag) {
		strbuf__addf(&flags, " ");
		strbuf__add_quoted(&flags, *flag);
	}
	pr_info("%s with:%s", profile->use, strbuf__str(&flags));
	strbuf__exit(&flags);
}

/*
 * The kernel's build adds the flags by itself, and takes one profile for the image and all modules.
 * Returns false if it has no setting for this file.
 */
static bool print_kernel_command(const struct converted *profile)
{
	struct path path = path__absolute(profile->path);
	char *suffix = strstr(basename(path.str), "_cc_profile.txt");
	bool is_llvm = strstarts(profile->format, "llvm");
	struct strbuf quoted = {};

	if (!is_llvm && !(suffix && !strcmp(profile->format, "propeller")))
		return false;
	if (!is_llvm)
		*suffix = 0;
	strbuf__add_quoted(&quoted, path.str);
	if (!is_llvm)
		pr_info("Rebuild with CONFIG_PROPELLER_CLANG=y, and add to the same make command: CLANG_PROPELLER_PROFILE_PREFIX=%s",
			strbuf__str(&quoted));
	else if (profile->image_kind == IMAGE_KERNEL)
		pr_info("Rebuild with CONFIG_AUTOFDO_CLANG=y and: make LLVM=1 CLANG_AUTOFDO_PROFILE=%s",
			strbuf__str(&quoted));
	else
		pr_info("Add it to the kernel's profile with 'perf autofdo merge'.");
	strbuf__exit(&quoted);
	return true;
}

static const char *kind_of_samples(const struct converted *profile)
{
	if (profile->kind != COUNTS_TRACED)
		return "sampled addresses";
	return profile->stats.single_branches ? "sampled branches" : "branch stacks";
}

static void print_profile(const struct converted *profile, struct messages *messages)
{
	char ticks[64] = "";

	if (profile->ticks)
		snprintf(ticks, sizeof(ticks), " and %" PRIu64 " sampled addresses",
			 profile->ticks);
	pr_info("Wrote %s (%s) from %" PRIu64 " %s%s in %s.", profile->path, profile->description,
		profile->samples, kind_of_samples(profile), ticks, profile->binary);
	converted__assess(profile, messages);
	if (!strcmp(profile->path, "-"))
		return;
	if (profile->image_kind != IMAGE_FILE && print_kernel_command(profile))
		return;
	if (profile->image_kind != IMAGE_FILE && strstarts(profile->format, "gcov"))
		pr_info("Linux supports AutoFDO only with Clang. With GCC, the flags would go in KCFLAGS.");
	print_flags(profile);
	if (profile->flags_file)
		pr_info("Or, from any folder, with just: @%s", profile->flags_file);
}

int convert__and_tell(struct conversion *conversion, const struct convert_options *opts,
		      struct error *err)
{
	struct messages found = {};
	int ret = convert__run(conversion, opts, err);

	totals__diagnose(&conversion->totals, &found);
	vec__for_each(&found.list, message)
		messages__add(opts->messages, message->is_warning, "%s%s", message->text,
			      message->is_warning ? "" : ".");
	messages__exit(&found);
	if (conversion->profiles.nr)
		print_fates(conversion);
	vec__for_each(&conversion->profiles, profile)
		print_profile(profile, opts->messages);
	return ret;
}

static void json_profile(struct json *json, const struct converted *profile)
{
	static const char *const kinds[] = {
		[COUNTS_TRACED] = "traced",
		[COUNTS_INFERRED] = "inferred",
		[COUNTS_SAMPLED] = "sampled",
	};

	json__begin_object(json, NULL);
	json__string(json, "path", profile->path);
	json__string(json, "binary", profile->binary);
	json__string(json, "format", profile->format);
	json__texts(json, "flags", &profile->flags);
	json__string(json, "flags_file", profile->flags_file);
	json__texts(json, "advice", &profile->advice);
	json__string(json, "counts", kinds[profile->kind]);
	json__u64(json, "samples", profile->samples);
	json__u64(json, "functions", profile->functions);
	json__u64(json, "ranges", profile->stats.ranges);
	json__u64(json, "impossible_ranges", profile->stats.impossible);
	json__double(json, "halves_overlap", profile->stats.agreement);
	json__u64(json, "ticks", profile->ticks);
	json__double(json, "missed", blind_spots__unfilled(&profile->blind));
	json__double(json, "blind", profile->blind.hot);
	json__texts(json, "blind_functions", &profile->blind.names);
	json__bool(json, "enough", converted__is_enough(profile));
	json__double(json, "run_longer", converted__run_longer(profile));
	json__end_object(json);
}

void convert__json(struct json *json, const struct conversion *conversion)
{
	u64 fates[NR_FATES];

	conversion__fates(conversion, fates);
	json__u64(json, "used", fates[FATE_USED]);
	json__begin_object(json, "left_out");
	for (int fate = FATE_USED + 1; fate < NR_FATES; fate++)
		json__u64(json, fate_names[fate].key, fates[fate]);
	json__end_object(json);
	json__begin_array(json, "profiles");
	vec__for_each(&conversion->profiles, profile)
		json_profile(json, profile);
	json__end_array(json);
}
