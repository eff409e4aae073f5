// SPDX-License-Identifier: GPL-2.0
/* Finds the flags to export, by resolving calls like the project's, and writes the folder. */
#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/words.h"
#include "util/optimize/drift/adapt.h"
#include "util/optimize/recipe/export.h"
#include "util/optimize/recipe/resolve.h"
#include "util/toolchain/promoted.h"

/* A copy is named after its checksum, so that new contents change the flags and rebuild the code. */
#define COPY_PREFIX "exported-"
#define COPY_PATTERN \
	COPY_PREFIX "[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f].*"

static const struct {
	const char *name;
	void (*print)(const struct export_plan *plan, FILE *fp);
} scripts[] = {
	{ "env.sh", export__print_shell },
	{ "autofdo.cmake", export__print_cmake },
	{ "meson.ini", export__print_meson },
	{ "bazelrc", export__print_bazelrc },
	{ "BUILD.bazel", export__print_bazel_package },
};

struct exporter {
	struct export_plan plan;
	const struct export_request *request;
	const struct result *result; /* It is ->adapted once there is a plan. */
	struct result adapted; /* The result, fitted to the present sources. */
	const char *from; /* Its folder. */
	struct path root, work, adapted_folder;
	struct result_profile no_profile; /* It names the compiler of a build for profiling. */
	struct texts copies; /* the names of the files that the flags refer to */
	struct export_flags *current; /* the flags that are being filled */
	unsigned int nr_call_files; /* how many files the present call has been given */
	bool has_promoted; /* A copy of a layout names functions that ThinLTO promoted. */
};

/* The path of @name in the exported folder. A link there is removed, so that it is not followed. */
static struct path exporter__claim(const struct exporter *exporter, const char *name)
{
	struct path path = path__format("%s/%s", exporter->request->to, name);
	struct stat st;

	if (!lstat(path.str, &st) && !S_ISREG(st.st_mode))
		unlink(path.str);
	return path;
}

static int exporter__copy_file(void *ctx, const char *path, struct path *name, struct error *err)
{
	struct exporter *exporter = ctx;
	struct export_flags *flags = exporter->current;
	/* Bazel knows a sample profile by the suffix .afdo, whichever compiler it is for. */
	const char *suffix = flags == &exporter->plan.go ? "pprof" : "afdo";
	u32 checksum;
	char *copy;
	int ret = path__checksum(path, false, &checksum, err);

	if (ret)
		return ret;
	/* The first file of a call is its profile, and the others are its layout. */
	if (exporter->nr_call_files++) {
		char *text = file__read_text("%s", path);

		exporter->has_promoted |= text && text[promoted__plain_length(text)];
		free(text);
		suffix = "layout";
	}
	copy = xasprintf(COPY_PREFIX "%08x.%s", checksum, suffix);
	*name = path__format("%c/%s", EXPORT_FOLDER, copy);
	texts__add_once(&exporter->copies, "%s", copy);
	ret = path__copy(path, exporter__claim(exporter, copy).str, err);
	if (flags->file)
		free(copy);
	else
		flags->file = copy;
	return ret;
}

/* Append to @out what a call gets that has the project's options, followed by @words. */
static int exporter__resolve(struct exporter *exporter, const struct result *result,
			     const char *const *words, struct texts *out, struct error *err)
{
	struct export_flags *flags = exporter->current;
	const struct toolchain *toolchain = &flags->first->toolchain;
	struct resolver resolver = {
		.result = result,
		.folder = exporter->from,
		.profiles = flags->profiles,
		.recorded = exporter->request->recorded,
		.root = exporter->root.str,
		.work = exporter->work.str,
		.name_file = exporter__copy_file,
		.ctx = exporter,
	};
	struct resolution resolution = {};
	struct call call = {};
	int ret;

	texts__add(&call.words, toolchain->compiler == COMPILER_RUSTC ? "-O" : "-O2");
	if (flags != &exporter->plan.rust && exporter->request->options)
		words__split(&call.words, exporter->request->options);
	else if (flags != &exporter->plan.rust)
		words__append(&call.words, &flags->first->options);
	words__add(&call.words, words);
	call__classify(&call, toolchain->compiler, ".");
	exporter->nr_call_files = 0;
	ret = resolver__resolve(&resolver, NULL, toolchain, &call, &resolution, err);
	if (!ret && resolution.outcome != RESOLVED_PROFILED && !resolver.recorded)
		ret = error__set(err, -EINVAL, "a call with those --options gets no profile (%s)",
				 resolved__name(resolution.outcome));
	words__append(out, &resolution.rewrite.before);
	words__append(out, &resolution.rewrite.after);
	words__append(&flags->environment, &resolution.rewrite.environment);
	resolution__exit(&resolution);
	call__exit(&call);
	return ret;
}

/* Fill @flags for @profiles, which are all for one compiler. */
static int exporter__fill(struct exporter *exporter, struct export_flags *flags, u64 profiles,
			  struct error *err)
{
	struct result result = *exporter->result;
	struct path name;
	bool is_gcc;
	int ret;

	if (!profiles)
		return 0;
	exporter->current = flags;
	flags->profiles = profiles;
	flags->first = &result.profiles.v[__builtin_ctzll(profiles)];
	if (flags == &exporter->plan.rust)
		return exporter__resolve(exporter, &result, WORDS("a.rs"), &flags->compile, err);
	if (flags == &exporter->plan.go) {
		exporter->nr_call_files = 0;
		ret = exporter__copy_file(
			exporter, result__path(exporter->from, flags->first->name).str, &name, err);
		if (!ret)
			flags__add_profile(&flags->compile, &flags->first->toolchain, name.str);
		return ret;
	}
	/* One binary's layout must not reach the others, which may have functions of the same names. */
	if (flags == &exporter->plan.c && profiles & (profiles - 1))
		result.laid_out = 0;
	ret = exporter__resolve(exporter, &result, WORDS("-Werror", "-c", "a.c"), &flags->compile,
				err);
	if (ret)
		return ret;
	is_gcc = flags->first->toolchain.compiler == COMPILER_GCC;
	/* GCC's flags do no harm to a link without LTO, and we may not know that it has it. */
	return exporter__resolve(exporter, &result,
				 WORDS("a.o",
				       is_gcc && !(result.stages & STAGE_LTO) ? "-flto" : NULL),
				 &flags->link, err);
}

static int exporter__plan_recording(struct exporter *exporter, struct error *err)
{
	const struct toolchain *toolchain = exporter->request->recorded_by;
	bool is_rust = toolchain->compiler == COMPILER_RUSTC;
	struct export_flags *flags = is_rust ? &exporter->plan.rust : &exporter->plan.c;
	const struct result *result = exporter->result;

	exporter->no_profile.toolchain = *toolchain;
	exporter->current = flags;
	flags->first = &exporter->no_profile;
	if (is_rust)
		return exporter__resolve(exporter, result, WORDS("a.rs"), &flags->compile, err);
	return exporter__resolve(exporter, result, WORDS("-c", "a.c"), &flags->compile, err) ?:
		       exporter__resolve(exporter, result, WORDS("a.o"), &flags->link, err);
}

/* Those of @profiles that are for the same compiler and release as the first of them. */
static u64 result__like_first(const struct result *result, u64 profiles)
{
	u64 alike = 0;

	for (size_t i = 0; profiles && i < result->profiles.nr; i++)
		if (toolchain__same(&result->profiles.v[i].toolchain,
				    &result->profiles.v[__builtin_ctzll(profiles)].toolchain))
			alike |= 1ULL << i;
	return profiles & alike;
}

static u64 result__profiles_of(const struct result *result, enum compiler compiler)
{
	u64 profiles = 0;

	for (size_t i = 0; i < result->profiles.nr; i++)
		profiles |= (u64)(result->profiles.v[i].toolchain.compiler == compiler) << i;
	return profiles;
}

static int largest_first(const void *left, const void *right)
{
	const struct export_flags *a = left, *b = right;

	return compare(__builtin_popcountll(b->profiles), __builtin_popcountll(a->profiles)) ?:
		       compare(a->profiles, b->profiles);
}

static int exporter__plan(struct exporter *exporter, struct error *err)
{
	const struct result *result = exporter->result;
	struct export_plan *plan = &exporter->plan;
	u64 c = result__like_first(result, result__profiles_of(result, COMPILER_GCC) |
						   result__profiles_of(result, COMPILER_CLANG));
	u64 rust = result__like_first(result, result__profiles_of(result, COMPILER_RUSTC));
	u64 go = result__profiles_of(result, COMPILER_GO);
	int ret = exporter__fill(exporter, &plan->c, c, err);

	if (!ret)
		ret = exporter__fill(exporter, &plan->rust, rust, err);
	if (!ret)
		ret = exporter__fill(exporter, &plan->go, go & -go, err);
	vec__for_each(&result->entries, entry) {
		bool is_known = !(entry->profiles & c);

		vec__for_each(&plan->sets, set)
			is_known |= set->profiles == (entry->profiles & c);
		if (!ret && !is_known)
			ret = exporter__fill(exporter, vec__add(&plan->sets), entry->profiles & c,
					     err);
	}
	vec__sort(&plan->sets, largest_first);
	return ret;
}

static void exporter__tell_losses(const struct exporter *exporter)
{
	const struct export_plan *plan = &exporter->plan;
	struct messages *messages = exporter->request->messages;
	const struct result *result = exporter->result;
	u64 exported = plan->c.profiles | plan->rust.profiles | plan->go.profiles;

	for (size_t i = 0; i < result->profiles.nr; i++)
		if (!(exported >> i & 1))
			messages__warn(
				messages,
				"%s is left out: the files hold flags for one C compiler, one rustc and one Go program",
				result->profiles.v[i].name);
	if (plan->c.profiles & (plan->c.profiles - 1))
		messages__warn(
			messages,
			"only autofdo.cmake has a profile for each binary; the other files give all code their sum%s",
			result->layout ? ", and no layout" : "");
	else if (plan->c.profiles & result->laid_out)
		messages__note(messages, "The bazelrc does not carry the layout.");
	if (exporter->has_promoted)
		messages__warn(messages, "the static functions that ThinLTO renames get no layout");
	if (result->layout && result->layout->layout == LAYOUT_BLOCKS)
		messages__note(
			messages,
			"The order of blocks holds only for the present sources and compiler; export again after an edit.");
	if (plan->c.first && !plan->c.first->options.nr && !exporter->request->options)
		messages__warn(
			messages,
			"the result does not say how the project is built, so the flags are for -O2 and GNU ld; if it differs, give --options");
	if (plan->c.first)
		messages__note(
			messages,
			"env.sh sets CFLAGS and CXXFLAGS, which replaces Autoconf's default, and a 'CFLAGS ?=' in a Makefile outside the folder where it is sourced; set those first.");
	if (plan->rust.first)
		messages__note(
			messages,
			"RUSTFLAGS replaces the rustflags of Cargo's config.toml; put those in it before you source env.sh.");
	if (plan->go.first)
		messages__note(messages,
			       "GOFLAGS gives %s to every program, in place of any default.pgo.",
			       plan->go.first->name);
}

static int check_scripts(const char *folder, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(scripts); i++) {
		struct path path = path__format("%s/%s", folder, scripts[i].name);
		struct stat st;
		bool is_ours;
		char *text;

		if (lstat(path.str, &st))
			continue;
		text = S_ISREG(st.st_mode) ? file__read_text("%s", path.str) : NULL;
		is_ours = text && strstr(text, EXPORT_MARK);
		free(text);
		if (!is_ours)
			return error__set(err, -EEXIST,
					  "%s is not a file of ours; name another folder with -o",
					  path.str);
	}
	return 0;
}

static int exporter__write_scripts(const struct exporter *exporter, struct error *err)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < ARRAY_SIZE(scripts); i++) {
		struct path path = exporter__claim(exporter, scripts[i].name);
		struct output out;

		ret = output__open(&out, path.str, err);
		if (ret)
			break;
		fputs("# " EXPORT_MARK "\n", out.fp);
		scripts[i].print(&exporter->plan, out.fp);
		ret = output__commit(&out, err);
	}
	return ret;
}

static void exporter__remove_old_copies(const struct exporter *exporter)
{
	DIR *folder = opendir(exporter->request->to);

	for (struct dirent *entry; folder && (entry = readdir(folder));)
		if (word__matches(entry->d_name, WORDS(COPY_PATTERN)) &&
		    !texts__has(&exporter->copies, entry->d_name))
			unlinkat(dirfd(folder), entry->d_name, 0);
	if (folder)
		closedir(folder);
}

static void export_flags__exit(struct export_flags *flags)
{
	free(flags->file);
	texts__exit(&flags->compile);
	texts__exit(&flags->link);
	texts__exit(&flags->environment);
}

/* Take out the stages that need more than flags. */
static void result__keep_exportable(struct result *result, struct messages *messages)
{
	enum layout layout = result->layout ? result->layout->layout : LAYOUT_NONE;
	bool is_instrumented = result->stages & STAGE_INSTRUMENTED;

	if (is_instrumented)
		messages__warn(
			messages,
			"only 'perf autofdo build' applies the counts of instrumented PGO; the files have the sampled profile, which gained less");
	result->stages &= ~STAGE_INSTRUMENTED;
	/* Propeller's numbers of blocks hold only with the counts that they were recorded with. */
	if (layout == LAYOUT_BOLT || (layout == LAYOUT_BLOCKS && is_instrumented)) {
		messages__warn(messages, "only 'perf autofdo build' applies the layout '%s'",
			       result->layout->name);
		result->layout = NULL;
		result->laid_out = 0;
	}
	if (!(result->stages & STAGE_LTO) || result->profiles.v->toolchain.compiler != COMPILER_GCC)
		return;
	messages__warn(
		messages,
		"with these flags a static library holds GCC's LTO sections, which other releases of GCC refuse; before you ship one, run: strip -R '.gnu.lto_*' -R '.gnu.debuglto_*' -g LIBRARY");
	if (result->stages & STAGE_DIRECT_CALLS)
		messages__warn(
			messages,
			"'direct-calls' is left out, as with GCC's LTO programs could then not override a library's weak functions; if yours have none, add -fno-semantic-interposition");
	result->stages &= ~STAGE_DIRECT_CALLS;
}

static int exporter__adapt(struct exporter *exporter, struct error *err)
{
	const struct export_request *request = exporter->request;
	struct loss loss = {};
	int ret;

	exporter->root = result__find_root(request->result, request->from);
	exporter->adapted_folder = path__format("%s/adapted", exporter->work.str);
	exporter->from = request->from;
	ret = result__weigh(request->result, request->from, exporter->root.str, NULL, &loss, err);
	if (!ret) {
		loss__warn(&loss, request->messages);
		ret = result__adapt(&exporter->from, exporter->root.str,
				    exporter->adapted_folder.str, err);
	}
	loss__exit(&loss);
	exporter->result = &exporter->adapted;
	if (!ret)
		ret = result__read(&exporter->adapted, exporter->from, err);
	if (!ret)
		result__keep_exportable(&exporter->adapted, request->messages);
	return ret;
}

int export__write(const struct export_request *request, struct error *err)
{
	struct exporter exporter = { .plan.request = request,
				     .request = request,
				     .result = request->result };
	const char *tmp = getenv("TMPDIR");
	int ret = result__check_folder(request->to, err);

	if (!ret)
		ret = check_scripts(request->to, err) ?: path__make_folder(request->to, err);
	if (ret)
		return ret;
	exporter.work = path__format("%s/perf-autofdo.XXXXXX", tmp && *tmp ? tmp : "/tmp");
	if (!mkdtemp(exporter.work.str))
		return error__errno(err, "cannot make %s: %m; set TMPDIR to another folder",
				    exporter.work.str);
	/* The old copies go last, so that each script has its files at every moment. */
	if (request->recorded)
		ret = exporter__plan_recording(&exporter, err);
	else if (request->from)
		ret = exporter__adapt(&exporter, err) ?: exporter__plan(&exporter, err);
	if (!ret)
		ret = exporter__write_scripts(&exporter, err);
	if (!ret) {
		exporter__remove_old_copies(&exporter);
		exporter__tell_losses(&exporter);
	}
	path__remove_folder(exporter.work.str);
	export_flags__exit(&exporter.plan.c);
	export_flags__exit(&exporter.plan.rust);
	export_flags__exit(&exporter.plan.go);
	vec__for_each(&exporter.plan.sets, set)
		export_flags__exit(set);
	vec__exit(&exporter.plan.sets);
	texts__exit(&exporter.copies);
	result__exit(&exporter.adapted);
	return ret;
}
