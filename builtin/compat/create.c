// SPDX-License-Identifier: GPL-2.0
/* create_gcov, create_llvm_prof and generate_propeller_profiles. */
#include "builtin/compat/bootstrap.h"
#include "builtin/compat/flags.h"
#include "builtin/convert.h"
#include "util/base/file.h"
#include "util/base/words.h"
#include "util/base/xalloc.h"

/* What the originals exit with when they cannot convert. */
#define EXIT_NOT_CONVERTED 255

#define ALLOW_EMPTY "PERF_AUTOFDO_ALLOW_EMPTY"

struct create {
	struct convert_options opts;
	struct shared_flags shared;
	const char *binary, *input, *profiler;
	struct texts inputs; /* This is filled if ->input lists several recordings. */
	bool use_lbr, use_lbr_given;
	bool flow_sensitive, flow_sensitive_given;
	bool symbol_list;
	bool can_be_empty; /* The original tool writes a profile even if there are no samples. */
};

#define FLAGS_CREATE(create)                                                                       \
	FLAG("binary", STRING, &(create)->binary, "the program that was recorded"),                \
		FLAG("profile", STRING, &(create)->input, "the recording (default: perf.data)"),   \
		FLAG("use_lbr", BOOL, &(create)->use_lbr, "count branch stacks (default: if any)", \
		     .given = &(create)->use_lbr_given),                                           \
		FLAG("profiler", STRING, &(create)->profiler,                                      \
		     "perf or perf_spe; which it is, is detected"),                                \
		FLAG_ONLY("llc_misses", BOOL, "false"), FLAG_ONLY("debug_dump", BOOL, "false"),    \
		FLAG_ONLY("focus_binary_re", STRING, ""),                                          \
		FLAG_ONLY("strip_dup_backedge_stride_limit", NUMBER, "0x1000"),                    \
		FLAG_ONLY("disassemble_arm_branches", BOOL, "true")

static int create__edit(struct profile *profile, void *ctx, struct error *err)
{
	const struct create *create = ctx;

	if (create->flow_sensitive_given && create->flow_sensitive != profile->flow_sensitive)
		return error__set(
			err, -EINVAL,
			"--use_fs_discriminator does not agree with how %s was built; leave the flag out",
			create->binary);
	if (!create->symbol_list)
		strtab__exit(&profile->symbols);
	else if (!profile->symbols.strings.nr)
		pr_warning(
			"--prof_sym_list: no list, since plain samples cannot show that a function is cold");
	return shared_flags__trim(&create->shared, profile, err);
}

/* In a bootstrap, the compiler of another stage has the same name, and so seems to be stale. */
static bool is_unsampled(const struct conversion *conversion)
{
	return conversion->failure == CONVERT_UNSAMPLED ||
	       (conversion->failure == -ESTALE && bootstrap__is_converting());
}

static bool empty_is_allowed(void)
{
	return bootstrap__is_converting() || !strcmp(getenv(ALLOW_EMPTY) ?: "", "1");
}

/* Some builds need a profile even of a program that has no samples. */
static int write_empty(const struct convert_options *opts, struct error *err)
{
	struct annotate_target target = opts->target;
	struct profile empty = {};
	struct binary *binary;
	int ret = binary__open(*opts->binaries.v, NULL, &binary, err);

	if (ret)
		return ret;
	ret = annotate__choose(&target, binary, NULL, err);
	ret = ret ?: profile__write(&empty, opts->output, target.format, err);
	binary__close(binary);
	if (!ret)
		pr_warning("%s has no samples; wrote an empty %s, as %s", *opts->binaries.v,
			   opts->output,
			   bootstrap__is_converting() ? "GCC's bootstrap needs" :
							ALLOW_EMPTY " asks");
	return ret;
}

static int create__run(struct create *create)
{
	struct convert_options *opts = &create->opts;
	struct messages messages = { .show = builtin__show };
	struct conversion conversion = {};
	struct error err;
	bool unsampled;
	int ret;

	if (create->profiler && !word__matches(create->profiler, WORDS("perf", "perf_spe")))
		flags__die("--profiler=%s is not supported; only perf and perf_spe are",
			   create->profiler);
	opts->inputs.v = create->inputs.nr ? (const char **)create->inputs.v : &create->input;
	opts->inputs.nr = create->inputs.nr ?: 1;
	opts->binaries.v = &create->binary;
	opts->binaries.nr = 1;
	opts->addresses_only = create->use_lbr_given && !create->use_lbr;
	opts->require_branches = create->use_lbr;
	opts->messages = &messages;
	opts->edit = create__edit;
	opts->edit_ctx = create;
	convert__drop_privileges(opts);
	ret = convert__and_tell(&conversion, opts, &err);
	unsampled = create->can_be_empty && is_unsampled(&conversion);
	if (unsampled && empty_is_allowed())
		ret = write_empty(opts, &err);
	if (ret)
		builtin__fail(&err);
	if (unsampled && !empty_is_allowed())
		pr_info("To go on with an empty profile instead, set " ALLOW_EMPTY "=1.");
	conversion__exit(&conversion);
	messages__exit(&messages);
	texts__exit(&create->inputs);
	return ret ? EXIT_NOT_CONVERTED : 0;
}

int cmd_create_gcov(int argc, const char **argv)
{
	struct create create = { .opts.output = "fbdata.afdo",
				 .binary = "data.binary",
				 .input = "perf.data",
				 .can_be_empty = true };
	const struct flag flags[] = {
		FLAGS_CREATE(&create),
		FLAG("gcov", STRING, &create.opts.output, "the profile (default: fbdata.afdo)"),
		FLAG_ONLY("use_discriminator_encoding", BOOL, "false"),
		{},
	};

	flags__parse(argc, argv, "", flags, &create.shared);
	create.opts.target.format = create.shared.gcov_version;
	create.opts.target.any_gcov = !create.shared.gcov_version;
	if (bootstrap__is_converting()) {
		bootstrap__list_recordings(&create.inputs, create.input, create.binary);
		/* Verdicts and flags mean nothing for one of the many profiles that are then merged. */
		quiet |= !verbose;
		/* A build that was killed may have left a recording with no header. */
		create.opts.skip_bad = create.inputs.nr > 1;
	}
	return create__run(&create);
}

/* For Propeller, --profile is paths between @separators, or "@FILE" with a path on each line. */
static void create__list_inputs(struct create *create, const char *separators)
{
	bool is_file = *create->input == '@';
	char *text = is_file ? file__read_text("%s", create->input + 1) : xstrdup(create->input);

	if (!text)
		flags__die("--profile=%s: %m", create->input);
	for (char *rest = text; rest;) {
		const char *path = strsep(&rest, is_file ? "\r\n" : separators);

		if (*path && !(is_file && *path == '#'))
			texts__add(&create->inputs, "%s", path);
	}
	free(text);
	if (!create->inputs.nr)
		flags__die("--profile=%s names no recording", create->input);
}

static void create__choose_propeller(struct create *create, double version)
{
	struct propeller_options *propeller = &create->opts.propeller;

	if (propeller->split_only && propeller->layout_only)
		flags__die("give --propeller_split_only or --propeller_layout_only, not both");
	if (version != 0 && version != 1)
		flags__die("--propeller_cluster_encoding_version takes 0 or 1");
	propeller->version_0 = !version;
	create->opts.format = output_format__find("propeller");
	create__list_inputs(create, ";");
}

int cmd_create_llvm_prof(int argc, const char **argv)
{
	struct create create = { .binary = "a.out", .input = "perf.data" };
	const char *format = "text", *out = "", *gcov = "", *recorded_name = "";
	struct propeller_options *propeller = &create.opts.propeller;
	double cluster_version = 1;
	const struct flag flags[] = {
		FLAGS_CREATE(&create),
		FLAG("out", STRING, &out, "the profile"),
		FLAG("gcov", STRING, &gcov, "the same"),
		FLAG("format", STRING, &format, "text (default), binary, extbinary or propeller"),
		FLAG("prof_sym_list", BOOL, &create.symbol_list, "list the binary's functions"),
		FLAG("ignore_build_id", BOOL, &create.opts.ignore_build_id,
		     "find the binary in the recording by its name"),
		FLAG("profiled_binary_name", STRING, &recorded_name, "its name in the recording"),
		FLAG("use_fs_discriminator", BOOL, &create.flow_sensitive,
		     "insist on flow-sensitive discriminators (default: detected)",
		     .given = &create.flow_sensitive_given),
		FLAG_ONLY("use_discriminator_encoding", BOOL, "true"),
		FLAG_ONLY("symbol_list_size_coverage_ratio", NUMBER, "1"),
		FLAG_ONLY("prefetch_hints", STRING, ""),
		FLAG_ONLY("http", BOOL, "false"),
		FLAG("propeller_symorder", STRING, &propeller->order_path,
		     "the order of symbols (default: beside --out)"),
		FLAG("propeller_split_only", BOOL, &propeller->split_only,
		     "keep the order of the blocks that ran"),
		FLAG("propeller_layout_only", BOOL, &propeller->layout_only,
		     "keep cold blocks in their function"),
		FLAG("propeller_output_module_name", BOOL, &propeller->module_names,
		     "name each function's source file, which tells statics apart"),
		FLAG("propeller_cluster_encoding_version", NUMBER, &cluster_version,
		     "0, or 1 (default)"),
		FLAG("propeller_call_chain_clustering", BOOL, NULL,
		     "has no effect: functions are always so ordered"),
		FLAG("propeller_chain_split", BOOL, NULL, "has no effect: chains are always split"),
		FLAG("propeller_chain_split_threshold", NUMBER, NULL, "has no effect"),
		FLAG_ONLY("propeller_forward_jump_distance", NUMBER, "1024"),
		FLAG_ONLY("propeller_backward_jump_distance", NUMBER, "680"),
		FLAG_ONLY("propeller_cfg_dump_dir", STRING, ""),
		FLAG_ONLY("propeller_inter_function_ordering", BOOL, "false"),
		FLAG_ONLY("propeller_verbose_cluster_output", BOOL, "false"),
		{},
	};

	flags__parse(argc, argv, "", flags, &create.shared);
	if (strcmp(format, "propeller"))
		create.opts.target.format = flags__llvm_format(format);
	else
		create__choose_propeller(&create, cluster_version);
	if (!*out && !*gcov)
		flags__die("name the profile with --out");
	if (*out && *gcov && strcmp(out, gcov))
		flags__die("--out and --gcov name different files; give one of them");
	if (create.symbol_list && create.opts.target.format != PROFILE_LLVM)
		flags__die("--prof_sym_list needs --format=extbinary");
	create.opts.output = *out ? out : gcov;
	create.opts.recorded_name = *recorded_name ? recorded_name : NULL;
	return create__run(&create);
}

/* This takes the tool's own flags, and also those that the kernel's documentation gives it. */
int cmd_generate_propeller_profiles(int argc, const char **argv)
{
	struct create create = { .input = "perf.data" };
	struct propeller_options *propeller = &create.opts.propeller;
	const char *type = "PERF_LBR";
	const struct flag flags[] = {
		FLAGS_CREATE(&create),
		FLAG("cc_profile", STRING, &create.opts.output, "the clusters of basic blocks"),
		FLAG("out", STRING, &create.opts.output, "the same"),
		FLAG("ld_profile", STRING, &propeller->order_path, "the order of symbols"),
		FLAG("propeller_symorder", STRING, &propeller->order_path, "the same"),
		FLAG("profile_type", STRING, &type,
		     "PERF_LBR or PERF_SPE; which it is, is detected"),
		FLAG("propeller_output_module_name", BOOL, &propeller->module_names,
		     "name each function's source file, which tells statics apart"),
		FLAG_ONLY("format", STRING, "propeller"),
		{},
	};

	flags__parse(argc, argv, "", flags, &create.shared);
	if (!word__matches(type, WORDS("PERF_LBR", "PERF_SPE")))
		flags__die("--profile_type=%s is not supported; only PERF_LBR and PERF_SPE are",
			   type);
	if (!create.binary || !create.opts.output)
		flags__die("name the program with --binary, and the profile with --cc_profile");
	create.opts.format = output_format__find("propeller");
	create__list_inputs(&create, ",;");
	return create__run(&create);
}
