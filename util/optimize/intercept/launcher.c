// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/words.h"
#include "util/optimize/intercept/go.h"
#include "util/optimize/intercept/journal.h"
#include "util/optimize/intercept/launcher.h"
#include "util/optimize/recipe/layout.h"
#include "util/optimize/intercept/preload.h"
#include "util/optimize/recipe/result.h"
#include "util/toolchain/rewrite.h"
#include "util/convert/annotate/sum.h"
#include "util/symbol/build-id.h"

/*
 * Compilers write their flags into the debug information. They get the profile as a descriptor,
 * so that its path is the same in every build.
 */
#define PROFILE_FD 200

struct launcher {
	const char *program;
	const char *const *argv;
	const char *work, *result_folder, *root;
	const struct variant *recorded; /* or NULL */
	struct path cwd, profile;
	struct call call;
	struct rewrite rewrite;
	struct result result;
	struct journal_entry entry;
};

/* The profiles that have the code of this call, whichever compiler they are for. */
static u64 launcher__find_profiles(struct launcher *launcher)
{
	const struct result *result = &launcher->result;
	const struct call *call = &launcher->call;
	const struct result_entry *entry;
	bool is_listed = false;
	u64 profiles = 0;

	/* Rust's names are unique, and a crate's generic code is compiled in the crates that use it. */
	if (launcher->entry.toolchain.compiler == COMPILER_RUSTC) {
		vec__for_each(&result->profiles, profile)
			if (profile->toolchain.compiler == COMPILER_RUSTC)
				profiles |= 1ULL << (profile - result->profiles.v);
		return profiles;
	}
	entry = call->links ? result__find_link(result, call->output ?: "a.out") : NULL;
	if (entry)
		return entry->profiles;
	vec__for_each(&launcher->entry.sources, source) {
		entry = result__find_source(result, *source, launcher->root);
		profiles |= entry ? entry->profiles : 0;
		is_listed |= !!entry;
	}
	if (!is_listed && call->sources.nr)
		launcher->entry.treatment = TREATED_UNLISTED;
	return profiles;
}

/* Of @profiles, those for this call's compiler: for its release if there are any. */
static u64 launcher__filter_profiles(const struct launcher *launcher, u64 profiles)
{
	const struct toolchain *toolchain = &launcher->entry.toolchain;
	u64 same_compiler = 0, same_release = 0;

	for (size_t i = 0; i < launcher->result.profiles.nr; i++) {
		const struct toolchain *recorded = &launcher->result.profiles.v[i].toolchain;

		same_compiler |= (u64)(recorded->compiler == toolchain->compiler) << i;
		same_release |= (u64)toolchain__same(recorded, toolchain) << i;
	}
	return (profiles & same_release) ?: (profiles & same_compiler);
}

/* A compiler takes one profile, in its own format. The first call to need a sum makes it. */
static int launcher__sum_profiles(const struct launcher *launcher, u64 profiles, const char *path,
				  struct error *err)
{
	const struct toolchain *toolchain = &launcher->entry.toolchain;
	struct profile_sum sum = { .fit = true };
	struct texts warnings = {};
	int ret = 0;

	if (path__exists(path))
		return 0;
	if (toolchain->compiler == COMPILER_GCC)
		sum.gcc = toolchain->release;
	for (size_t i = 0; !ret && i < launcher->result.profiles.nr; i++)
		if (profiles >> i & 1)
			ret = profile_sum__add(&sum,
					       path__format("%s/%s", launcher->result_folder,
							    launcher->result.profiles.v[i].name)
						       .str,
					       1, err);
	ret = ret ?: profile_sum__write(&sum, path, &warnings, err);
	texts__exit(&warnings);
	profile_sum__exit(&sum);
	return ret;
}

/* Open @path for the compiler to inherit, as *@name. */
static int pass_file(const char *path, struct path *name, struct error *err)
{
	int inherited, fd = file__open_regular(path, err);

	if (fd < 0)
		return fd;
	inherited = fcntl(fd, F_DUPFD, PROFILE_FD);
	if (inherited < 0)
		return error__errno(err, "%s: %m; raise the limit on open files (ulimit -n)", path);
	close(fd);
	*name = path__format("/proc/self/fd/%d", inherited);
	return 0;
}

static int launcher__use_profiles(struct launcher *launcher, u64 profiles, struct error *err)
{
	const struct result_profile *first =
		&launcher->result.profiles.v[__builtin_ctzll(profiles)];
	const struct toolchain *toolchain = &launcher->entry.toolchain;
	struct path path = path__format("%s/%s", launcher->result_folder, first->name);
	bool is_same = toolchain__same(&first->toolchain, toolchain);
	struct texts flags = {};
	int ret = 0;

	launcher->entry.treatment = is_same ? TREATED_PROFILED : TREATED_OTHER_RELEASE;
	if (!is_same || profiles & (profiles - 1)) {
		path = path__format("%s/sum-%" PRIx64 "-%u", launcher->work, profiles,
				    toolchain->release);
		ret = launcher__sum_profiles(launcher, profiles, path.str, err);
	}
	ret = ret ?: pass_file(path.str, &launcher->profile, err);
	if (ret)
		return ret;
	ret = is_same ? words__append(&flags, &first->flags) :
			variant__use_flags(launcher->result.variant, toolchain, NULL, &flags);
	ret = ret ?: rewrite__for_profile(&launcher->rewrite, launcher->profile.str, &flags);
	texts__exit(&flags);
	return ret ? error__nomem(err) : 0;
}

/* Propeller knows blocks by number, which holds only for the same source and compiler. */
static bool launcher__has_same_blocks(const struct launcher *launcher)
{
	vec__for_each(&launcher->entry.sources, source) {
		const struct result_entry *entry = result__find_source(&launcher->result, *source,
								       launcher->root);

		if (!entry || result_entry__has_drifted(entry, *source))
			return false;
	}
	return launcher->entry.treatment == TREATED_PROFILED;
}

/* Code that is in several binaries gets the layout of the most sampled. */
static int launcher__use_layout(struct launcher *launcher, u64 profiles, struct error *err)
{
	const struct result *result = &launcher->result;
	struct path stem, blocks;
	int ret;

	profiles &= result->laid_out;
	if (!profiles || launcher->entry.toolchain.compiler != result->layout->compiler)
		return 0;
	stem = path__format("%s/%s", launcher->result_folder,
			    result->profiles.v[__builtin_ctzll(profiles)].name);
	ret = layout__order_functions(&launcher->rewrite, launcher->program,
				      path__format("%s" ORDER_SUFFIX, stem.str).str, launcher->work,
				      err);
	if (ret || result->layout->layout != LAYOUT_BLOCKS || !launcher__has_same_blocks(launcher))
		return ret;
	ret = pass_file(path__format("%s" BLOCKS_SUFFIX, stem.str).str, &blocks, err);
	return !ret && layout__order_blocks(&launcher->rewrite, blocks.str) ? error__nomem(err) :
									      ret;
}

static int launcher__apply_result(struct launcher *launcher, struct error *err)
{
	int ret = result__read(&launcher->result, launcher->result_folder, err);
	u64 found, suitable;

	if (ret || !launcher->result.variant)
		return ret;
	found = launcher__find_profiles(launcher);
	suitable = launcher__filter_profiles(launcher, found);
	/* An older release may lack what the variant needs, or be unable to read its profile. */
	if (launcher->entry.toolchain.compiler == launcher->result.variant->compiler &&
	    !variant__suits(launcher->result.variant, &launcher->entry.toolchain, 1))
		suitable = 0;
	if (suitable) {
		ret = launcher__use_profiles(launcher, suitable, err);
		return ret ?: launcher__use_layout(launcher, suitable, err);
	}
	if (found && launcher->call.sources.nr)
		launcher->entry.treatment = TREATED_OTHER_COMPILER;
	return 0;
}

static int launcher__describe(struct launcher *launcher)
{
	struct journal_entry *entry = &launcher->entry;
	const struct call *call = &launcher->call;
	const char *output = call->output ?: call->links ? "a.out" : NULL;
	struct path real;
	int ret = 0;

	entry->links = call->links;
	vec__for_each(&call->sources, source)
		if (realpath(*source, real.str))
			ret = ret ?: texts__add(&entry->sources, "%s", real.str);
	vec__for_each(&call->objects, object)
		if (!word__matches(*object, WORDS("*.so", "*.so.*")) && realpath(*object, real.str))
			ret = ret ?: texts__add(&entry->objects, "%s", real.str);
	if (!output && entry->toolchain.compiler != COMPILER_RUSTC && call->sources.nr == 1) {
		const char *name = basename(call->sources.v[0]);

		real = path__format("%.*s.o", (int)((strrchr(name, '.') ?: name) - name), name);
		output = real.str;
	}
	if (!ret && output)
		ret = texts__add(&entry->output, "%s", path__absolute(output).str);
	if (!ret && output && !call->links)
		ret = words__add(&entry->command, WORDS(launcher->cwd.str, launcher->program)) ?:
			      words__add(&entry->command, launcher->argv);
	return ret;
}

static int launcher__rewrite(struct launcher *launcher, struct error *err)
{
	const struct call *call = &launcher->call;
	int ret = launcher__describe(launcher) ? error__nomem(err) : 0;

	if (call->has_profile)
		launcher->entry.treatment = TREATED_OWN_PROFILE;
	else if (call->sources.nr && !call__optimizes(call))
		launcher->entry.treatment = TREATED_UNOPTIMIZED;
	else if (!ret && launcher->result_folder)
		ret = launcher__apply_result(launcher, err);
	if (ret || !launcher->recorded)
		return ret;
	/* A link may hold optimized code, whatever its own sources are. */
	if (!call->links && (call->has_profile || !call__optimizes(call)))
		return 0;
	if (rewrite__for_recording(&launcher->rewrite, launcher->recorded) ||
	    layout__label(&launcher->rewrite, launcher->recorded))
		return error__nomem(err);
	return 0;
}

/* The words that were in response files may not fit a command line. */
static int launcher__add_words(const struct launcher *launcher, struct texts *argv,
			       struct error *err)
{
	struct path path = path__format("%s/arguments-%d", launcher->work, getpid());
	const struct rewrite *rewrite = &launcher->rewrite;
	struct output out;
	int ret;

	if (!rewrite->drops)
		return words__add(argv, launcher->argv + 1) ? error__nomem(err) : 0;
	if (!launcher->call.nr_files)
		return words__append(argv, &rewrite->words) ? error__nomem(err) : 0;
	ret = texts__add(argv, "@%s", path.str) ? error__nomem(err) :
						  output__open(&out, path.str, err);
	if (ret)
		return ret;
	vec__for_each(&rewrite->words, word) {
		word__print(out.fp, *word);
		fputc('\n', out.fp);
	}
	return output__commit(&out, err);
}

/* Returns only if it fails. */
static int launcher__exec(const struct launcher *launcher, struct error *err)
{
	struct texts argv = {};
	int ret;

	if (texts__add(&argv, "%s", launcher->argv[0]) ||
	    words__append(&argv, &launcher->rewrite.before))
		ret = error__nomem(err);
	else
		ret = launcher__add_words(launcher, &argv, err);
	if (!ret && (words__append(&argv, &launcher->rewrite.after) || !words__argv(&argv)))
		ret = error__nomem(err);
	if (!ret) {
		execv(launcher->program, argv.v);
		ret = error__errno(err, "cannot run %s: %m", launcher->program);
	}
	texts__exit(&argv);
	return ret;
}

/* The build may strip, move or remove a binary before its samples are converted. */
static int launcher__keep_binary(struct launcher *launcher, struct error *err)
{
	const char *output = launcher->entry.output.v[0];
	char text[BUILD_ID_TEXT_SIZE];
	struct build_id id;

	if (!build_id__read(&id, output))
		return 0;
	if (texts__add(&launcher->entry.build_id, "%s", build_id__text(&id, text)))
		return error__nomem(err);
	return path__copy(output, path__format("%s/" KEPT_BINARIES "/%s", launcher->work, text).str,
			  err);
}

/* Write @text, a Makefile, without the target or the prerequisite @name. */
static void print_without(FILE *fp, char *text, const char *name)
{
	for (char *at; (at = strstr(text, name));
	     text = at + strlen(name) + strspn(at + strlen(name), ":"))
		fwrite(text, 1, at - text - (at > text), fp);
	fprintf(fp, "%s\n", text);
}

/* rustc lists the profile among a crate's inputs. Cargo would miss it, and rebuild without it. */
static int launcher__mend_dep_info(const struct launcher *launcher, struct error *err)
{
	const char *folder = ".", *crate = "", *extra = "", *before = "";
	struct output out;
	struct path path;
	char *text;
	int ret;

	vec__for_each(&launcher->call.words, word) {
		if (!strcmp(before, "--out-dir"))
			folder = *word;
		else if (!strcmp(before, "--crate-name"))
			crate = *word;
		else if (strstarts(*word, "extra-filename="))
			extra = strchr(*word, '=') + 1;
		before = *word;
	}
	path = path__format("%s/%s%s.d", folder, crate, extra);
	text = file__read_text("%s", path.str);
	ret = text ? output__open(&out, path.str, err) : 0;
	if (text && !ret) {
		print_without(out.fp, text, launcher->profile.str);
		ret = output__commit(&out, err);
	}
	free(text);
	return ret;
}

static int launcher__note(const struct launcher *launcher, struct error *err)
{
	return journal_entry__append(&launcher->entry,
				     path__format("%s/" JOURNAL_NAME, launcher->work).str, err);
}

static int launcher__compile(struct launcher *launcher, struct error *err)
{
	bool is_rust = launcher->entry.toolchain.compiler == COMPILER_RUSTC;
	bool keeps = launcher->recorded && launcher->call.links;
	int status, ret = launcher__rewrite(launcher, err);
	pid_t pid;

	if (is_rust && launcher->rewrite.before.nr)
		setenv("RUSTC_BOOTSTRAP", "1", true);
	if (ret || (!keeps && !(is_rust && *launcher->profile.str)))
		return ret ?: launcher__note(launcher, err) ?: launcher__exec(launcher, err);
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (!pid)
		return launcher__exec(launcher, err);
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return error__errno(err, "cannot run %s: %m", launcher->program);
	if (status)
		return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	ret = keeps ? launcher__keep_binary(launcher, err) : launcher__mend_dep_info(launcher, err);
	return ret ?: launcher__note(launcher, err);
}

static int launcher__start(struct launcher *launcher, struct error *err)
{
	struct toolchain *toolchain = &launcher->entry.toolchain;
	int ret;

	unsetenv(ENV_TOOLS);
	toolchain__identify(toolchain, launcher->program, launcher->work);
	/* rustc links through a C compiler. What a C compiler starts is part of the same call. */
	if (toolchain->compiler == COMPILER_RUSTC)
		setenv(ENV_TOOLS, C_COMPILERS, true);
	if (toolchain->compiler == COMPILER_UNKNOWN)
		return launcher__exec(launcher, err);
	if (!getcwd(launcher->cwd.str, sizeof(launcher->cwd.str)))
		return error__errno(err, "the current folder: %m");
	ret = call__expand(&launcher->call, toolchain->compiler, launcher->argv + 1, err);
	if (!ret && call__classify(&launcher->call, toolchain->compiler, launcher->cwd.str))
		ret = error__nomem(err);
	if (ret || !launcher->call.makes_code || launcher->call.is_check)
		return ret ?: launcher__exec(launcher, err);
	return launcher__compile(launcher, err);
}

/* "sccache gcc -c a.c" becomes "gcc -c a.c", which comes back here. */
static int bypass_cache(const char *program, const char *const *argv, struct error *err)
{
	if (!strcmp(basename(argv[0]), basename(program)) && argv[1] && *argv[1] != '-') {
		execvp(argv[1], (char **)argv + 1);
		return error__errno(err, "cannot run %s: %m", argv[1]);
	}
	setenv(ENV_TOOLS, C_COMPILERS ":rustc", true);
	execv(program, (char **)argv);
	return error__errno(err, "cannot run %s: %m", program);
}

int launcher__run(const char *program, const char *const *argv, struct error *err)
{
	struct launcher launcher = {
		.program = program,
		.argv = argv,
		.work = getenv(ENV_WORK),
		.root = getenv(ENV_ROOT),
		.result_folder = getenv(ENV_RESULT),
		.recorded = variant__find(getenv(ENV_RECORD) ?: ""),
		.rewrite = { .call = &launcher.call, .toolchain = &launcher.entry.toolchain },
	};
	int ret;

	if (!launcher.work || !launcher.root)
		return error__set(err, -EINVAL,
				  LAUNCH_OPTION " works only within 'perf autofdo build'");
	if (!strcmp(program, GO_LAUNCH))
		return go__launch(argv, err);
	if (strstr(":" COMPILER_CACHES ":", path__format(":%s:", basename(program)).str))
		return bypass_cache(program, argv, err);
	ret = launcher__start(&launcher, err);
	journal_entry__exit(&launcher.entry);
	rewrite__exit(&launcher.rewrite);
	result__exit(&launcher.result);
	call__exit(&launcher.call);
	return ret;
}
