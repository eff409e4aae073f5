// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/base/words.h"
#include "util/optimize/intercept/go.h"
#include "util/optimize/intercept/journal.h"
#include "util/optimize/intercept/launcher.h"
#include "util/optimize/intercept/preload.h"
#include "util/optimize/recipe/resolve.h"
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
	struct path cwd;
	struct call call;
	struct resolution resolution;
	struct result result;
	struct journal_entry entry;
};

/* Open @path for the compiler to inherit, as *@name. */
static int pass_file(void *ctx __maybe_unused, const char *path, struct path *name,
		     struct error *err)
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
	static const enum treatment treatments[NR_RESOLVED] = {
		[RESOLVED_PROFILED] = TREATED_PROFILED,
		[RESOLVED_OTHER_RELEASE] = TREATED_OTHER_RELEASE,
		[RESOLVED_UNLISTED] = TREATED_UNLISTED,
		[RESOLVED_OTHER_COMPILER] = TREATED_OTHER_COMPILER,
		[RESOLVED_UNOPTIMIZED] = TREATED_UNOPTIMIZED,
		[RESOLVED_OWN_PROFILE] = TREATED_OWN_PROFILE,
	};
	struct resolver resolver = {
		.result = &launcher->result,
		.folder = launcher->result_folder,
		.recorded = launcher->recorded,
		.root = launcher->root,
		.work = launcher->work,
		.name_file = pass_file,
	};
	int ret = launcher__describe(launcher) ? error__nomem(err) : 0;

	if (!ret && launcher->result_folder)
		ret = result__read(&launcher->result, launcher->result_folder, err);
	if (!ret)
		ret = resolver__resolve(&resolver, launcher->program, &launcher->entry.toolchain,
					&launcher->call, &launcher->resolution, err);
	launcher->entry.treatment = treatments[launcher->resolution.outcome];
	return ret;
}

/* Returns only if it fails. */
static int launcher__exec(const struct launcher *launcher, struct error *err)
{
	struct texts argv = {};
	int ret;

	texts__add(&argv, "%s", launcher->argv[0]);
	ret = rewrite__arguments(&launcher->resolution.rewrite, launcher->argv + 1, launcher->work,
				 &argv, err);
	if (!ret) {
		execv(launcher->program, words__argv(&argv));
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

static int launcher__note(const struct launcher *launcher, struct error *err)
{
	return journal_entry__append(&launcher->entry,
				     path__format("%s/" JOURNAL_NAME, launcher->work).str, err);
}

static int launcher__compile(struct launcher *launcher, struct error *err)
{
	bool keeps = launcher->recorded && launcher->call.links;
	int status, ret = launcher__rewrite(launcher, err);
	pid_t pid;

	vec__for_each(&launcher->resolution.rewrite.environment, setting)
		putenv(xstrdup(*setting));
	if (ret || (!keeps && !resolution__needs_finish(&launcher->resolution)))
		return ret ?: launcher__note(launcher, err) ?: launcher__exec(launcher, err);
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (!pid)
		return launcher__exec(launcher, err);
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return error__errno(err, "cannot run %s: %m", launcher->program);
	if (status)
		return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	ret = resolution__finish(&launcher->resolution, err);
	if (!ret && keeps)
		ret = launcher__keep_binary(launcher, err);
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
	if (!ret)
		call__classify(&launcher->call, toolchain->compiler, launcher->cwd.str);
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
	resolution__exit(&launcher.resolution);
	result__exit(&launcher.result);
	call__exit(&launcher.call);
	return ret;
}
