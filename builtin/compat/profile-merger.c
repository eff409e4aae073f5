// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <regex.h>
#include "builtin/compat/bootstrap.h"
#include "builtin/compat/flags.h"
#include "util/profile/hashes.h"
#include "util/profile/merge.h"

struct merger {
	struct shared_flags shared;
	const char *output, *llvm_format, *strip_text;
	bool is_llvm, symbol_list, compress, partial;
	double max_targets;

	regex_t strip;
	enum profile_format format; /* 0 follows the last input */
	struct profile sum;
};

static void merger__check_flags(struct merger *merger)
{
	merger->format = merger->is_llvm ? flags__llvm_format(merger->llvm_format ?: "binary") :
					   merger->shared.gcov_version;
	if (merger->llvm_format && !merger->is_llvm)
		flags__die("--format needs --is_llvm");
	if (merger->format != PROFILE_LLVM &&
	    (merger->compress || merger->partial || merger->symbol_list))
		flags__die("--%s needs --is_llvm --format=extbinary",
			   merger->compress ? "compress" :
			   merger->partial  ? "partial_profile" :
					      "include_symbol_list");
	if (merger->compress)
		merger->format = PROFILE_LLVM_ZLIB;
	if (regcomp(&merger->strip, merger->strip_text, REG_EXTENDED))
		flags__die("--strip_symbols_regex takes a POSIX extended regular expression");
}

static bool is_not_stripped(const struct profile_func *func, const void *regex)
{
	regmatch_t match;

	return func->caller || regexec(regex, func->name->text, 1, &match, 0) || match.rm_so ||
	       func->name->text[match.rm_eo];
}

static int merger__add(struct merger *merger, const char *path, enum profile_format *format,
		       struct error *err)
{
	const struct profile_merge how = { .weight = 1,
					   .keep = is_not_stripped,
					   .keep_arg = &merger->strip };
	struct profile profile = {};
	int ret = profile__read(&profile, path, format, err);

	if (ret)
		return ret;
	if (!merger->format && !profile_format__is_gcov(*format))
		ret = error__set(err, -EINVAL, "is an LLVM profile; add --is_llvm");
	ret = ret ?: profile__match_names(&merger->sum, &profile, err);
	ret = ret ?: profile__merge(&merger->sum, &profile, &how, err);
	if (ret)
		error__prefix(err, "%s: ", path);
	profile__exit(&profile);
	return ret;
}

static int merger__write(struct merger *merger, enum profile_format format, struct error *err)
{
	struct profile *sum = &merger->sum;
	int ret = format == PROFILE_GCOV2 ? 0 : profile__drop_stand_ins(sum, err);

	ret = ret ?: shared_flags__trim(&merger->shared, sum, err);
	if (ret)
		return ret;
	if (!sum->funcs.nr && !bootstrap__is_converting())
		return error__set(err, -ENODATA, "there is no function to write");
	if (!merger->symbol_list)
		strtab__exit(&sum->symbols);
	sum->partial |= merger->partial;
	if (merger->max_targets >= 1)
		profile__cut_targets(sum, fmin(merger->max_targets, UINT32_MAX));
	if (!profile__fits(sum, format))
		pr_warning(
			"the counts are too large for the compiler; 'perf autofdo merge --fit' scales them");
	return profile__write(sum, merger->output, format, err);
}

int cmd_profile_merger(int argc, const char **argv)
{
	struct merger merger = { .output = "fbdata.afdo", .strip_text = "" };
	const struct flag flags[] = {
		FLAG("output_file", STRING, &merger.output, "the sum (default: fbdata.afdo)"),
		FLAG("is_llvm", BOOL, &merger.is_llvm, "write an LLVM profile"),
		FLAG("format", STRING, &merger.llvm_format, "text, binary (default) or extbinary"),
		FLAG("include_symbol_list", BOOL, &merger.symbol_list, "keep the symbol lists"),
		FLAG("compress", BOOL, &merger.compress, "compress the sections"),
		FLAG("partial_profile", BOOL, &merger.partial, "mark the sum as partial"),
		FLAG("strip_symbols_regex", STRING, &merger.strip_text,
		     "leave out the functions whose whole name matches"),
		FLAG("max_call_targets", NUMBER, &merger.max_targets,
		     "keep this many targets of each call"),
		FLAG_ONLY("merge_special_syms", BOOL, "true"),
		FLAG_ONLY("use_md5", BOOL, "false"),
		FLAG_ONLY("split_layout", BOOL, "false"),
		FLAG_ONLY("use_fs_discriminator", BOOL, "false"),
		FLAG_ONLY("use_discriminator_encoding", BOOL, "false"),
		FLAG_ONLY("max_inline_callsite_nesting_level", NUMBER, "0"),
		FLAG_ONLY("inline_instances_at_same_loc_cutoff", NUMBER, "-1"),
		FLAG_ONLY("debug_dump", BOOL, "false"),
		{},
	};
	int ret = 0, nr = flags__parse(argc, argv, "PROFILE...", flags, &merger.shared);
	enum profile_format last = 0;
	struct error err;

	if (nr < 1)
		flags__die("name the profiles to add up");
	merger__check_flags(&merger);
	for (int i = 0; i < nr; i++)
		ret = ret ?: merger__add(&merger, argv[i], &last, &err);
	ret = ret ?: merger__write(&merger, merger.format ?: last, &err);
	regfree(&merger.strip);
	profile__exit(&merger.sum);
	return ret ? builtin__fail(&err) : 0;
}
