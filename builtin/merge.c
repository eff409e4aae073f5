// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <linux/kernel.h>
#include "builtin/convert.h"
#include "util/profile/merge.h"
#include "util/shape/shape.h"

struct input {
	const char *path;
	u64 weight;
};

struct merge {
	VEC(struct input) inputs;
	const char *output, *format_name;
	unsigned int gcc;
	bool compress, skip_bad, fit;

	enum profile_format format; /* 0 until known */
	struct profile sum;
	unsigned int formats_read; /* a bit for each */
	size_t nr_added, nr_flow_sensitive, nr_discriminated;
};

static int parse_weighted(const struct option *option, const char *arg, int unset __maybe_unused)
{
	struct merge *merge = option->value;
	char *end;
	u64 weight;

	errno = 0;
	weight = strtoull(arg, &end, 10);
	if (!isdigit((unsigned char)*arg) || errno || !weight || *end != ',' || !end[1])
		return option__refuse(option, arg,
				      "WEIGHT,PROFILE with a whole weight of 1 or more");
	return vec__push(&merge->inputs, (struct input){ end + 1, weight }) ? -1 : 0;
}

static int parse_gcc(const struct option *option, const char *arg, int unset __maybe_unused)
{
	return option__gcc_release(option, arg, option->value);
}

/* Take the format from the options where they settle it. Returns what is wrong with them. */
static const char *merge__check_options(struct merge *merge)
{
	const char *implied = merge->gcc ? "gcov" : merge->compress ? "llvm" : "";
	const char *name = merge->format_name ?: implied;

	if (!merge->inputs.nr)
		return "name the profiles to add up";
	if (!merge->output)
		return "name the output with -o";
	if (merge->gcc && strcmp(name, "gcov"))
		return "--gcc goes only with --format gcov";
	if (merge->compress && strcmp(name, "llvm"))
		return "--compress goes only with --format llvm";

	if (merge->gcc)
		merge->format = profile_format__for_gcc(merge->gcc);
	else if (!strcmp(name, "llvm"))
		merge->format = merge->compress ? PROFILE_LLVM_ZLIB : PROFILE_LLVM;
	else if (!strcmp(name, "llvm-text"))
		merge->format = PROFILE_LLVM_TEXT;
	else if (merge->format_name && strcmp(name, "gcov") && strcmp(name, "bolt"))
		return "--format takes gcov, llvm or llvm-text";
	return NULL;
}

static int merge__shape(const struct merge *merge, struct profile *profile, struct error *err)
{
	if (merge->gcc)
		return shape__for_gcc(profile, merge->gcc, err);
	if (merge->format && !profile_format__is_gcov(merge->format))
		return profile__drop_stand_ins(profile, err);
	return 0;
}

static int merge__add(struct merge *merge, const struct input *input, struct error *err)
{
	struct profile_merge how = { .weight = input->weight };
	struct profile profile = {};
	enum profile_format format;
	int ret = profile__read_counted(&profile, input->path, &format, err);

	if (ret)
		return ret;
	/* Each input as well as the sum, so that the grouping of merges does not matter. */
	ret = merge__shape(merge, &profile, err);
	ret = ret ?: profile__merge(&merge->sum, &profile, &how, err);
	merge->nr_flow_sensitive += !ret && profile.flow_sensitive;
	merge->nr_discriminated += !ret && profile__discriminator_bits(&profile);
	profile__exit(&profile);
	if (ret) {
		error__prefix(err, "%s: ", input->path);
		return ret;
	}
	merge->formats_read |= 1U << format;
	merge->nr_added++;
	return 0;
}

static int merge__add_all(struct merge *merge, struct error *err)
{
	vec__for_each(&merge->inputs, input) {
		int ret = merge__add(merge, input, err);

		if (ret == -ENOMEM || (ret && !merge->skip_bad))
			return ret;
		if (ret)
			pr_warning("skipped %s", err->msg);
		progress__update("Merging", input - merge->inputs.v, merge->inputs.nr);
	}
	progress__end();
	return merge->nr_added ? 0 : error__set(err, -ENODATA, "no input could be used");
}

static int merge__choose_format(struct merge *merge, struct error *err)
{
	if (merge->format)
		return 0;
	merge->format = profile_format__common(merge->formats_read);
	if (merge->format_name && (!merge->format || !profile_format__is_gcov(merge->format)))
		return error__set(err, -EINVAL,
				  "the gcov version depends on the compiler; add --gcc RELEASE");
	if (!merge->format)
		return error__set(
			err, -EINVAL,
			"the inputs are for different compilers; add --gcc RELEASE or --format llvm");
	return 0;
}

static bool merge__only_some(const struct merge *merge, size_t nr)
{
	return nr && nr < merge->nr_added;
}

static void merge__warn(const struct merge *merge)
{
	if (merge__only_some(merge, merge->nr_flow_sensitive))
		pr_warning(
			"only some inputs have flow-sensitive discriminators; the sum is marked as having them");
	/* GCC 12 shares its version with 13 to 15, but keeps only the last count of each line. */
	if (merge->format == PROFILE_GCOV2 && !merge->gcc &&
	    merge__only_some(merge, merge->nr_discriminated))
		pr_warning(
			"some inputs seem to be for GCC 12 and some for GCC 13 to 15; add --gcc RELEASE");
	if (!profile__fits(&merge->sum, merge->format))
		pr_warning(
			"the counts are too large for the compiler; add --fit to the last merge");
}

static int merge__run(struct merge *merge, struct error *err)
{
	int ret;

	if (merge->format_name && !strcmp(merge->format_name, "bolt"))
		return error__set(err, -EINVAL,
				  "BOLT's files hold addresses, which profiles do not; "
				  "give the recordings to 'perf autofdo convert --format bolt'");
	ret = merge__add_all(merge, err) ?: merge__choose_format(merge, err);
	ret = ret ?: merge__shape(merge, &merge->sum, err);
	if (ret)
		return ret;
	if (merge->fit)
		profile__fit(&merge->sum, merge->format);
	ret = profile__write(&merge->sum, merge->output, merge->format, err);
	if (ret)
		return ret;
	pr_info("Wrote %s (%s) from %zu profile%s", merge->output,
		profile_format__describe(merge->format), merge->nr_added,
		merge->nr_added == 1 ? "" : "s");
	merge__warn(merge);
	return 0;
}

int cmd_merge(int argc, const char **argv)
{
	static const char *const usage[] = { "perf autofdo merge [<options>] -o OUT PROFILE...",
					     NULL };
	struct merge merge = {};
	const struct option options[] = {
		OPT_STRING('o', "output", &merge.output, "file", "write the sum here"),
		OPT_VALUE('w', "weighted-input", &merge, "weight,profile",
			  "add a profile with its counts multiplied", parse_weighted),
		OPT_STRING(0, "format", &merge.format_name, "format",
			   "gcov, llvm or llvm-text (default: that of the inputs)"),
		OPT_VALUE(0, "gcc", &merge.gcc, "N", "write gcov for this release of GCC",
			  parse_gcc),
		OPT_BOOLEAN('z', "compress", &merge.compress, "compress an LLVM profile"),
		OPT_BOOLEAN(0, "skip-bad", &merge.skip_bad, "leave out inputs that cannot be used"),
		OPT_BOOLEAN(0, "fit", &merge.fit, "scale down counts too large for the compiler"),
		OPTS_VERBOSITY(),
		OPT_END(),
	};
	const char *mistake;
	struct error err;
	int ret = 0;

	argc = parse_options(argc, argv, options, usage, 0);
	for (int i = 0; i < argc; i++)
		if (vec__push(&merge.inputs, (struct input){ argv[i], 1 }))
			ret = error__nomem(&err);
	mistake = merge__check_options(&merge);
	if (mistake)
		usage_with_options_msg(usage, options, "%s", mistake);
	ret = ret ?: merge__run(&merge, &err);
	profile__exit(&merge.sum);
	vec__exit(&merge.inputs);
	return ret ? builtin__fail(&err) : 0;
}
