// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include "util/base/words.h"
#include "util/optimize/intercept/scratch.h"
#include "util/optimize/intercept/tool.h"

static bool is_wrapper(const char *program)
{
	return word__matches(basename(program), WORDS("ccache", "sccache*", "distcc", "icecc"));
}

/* Find the program that ->argv starts, past the links by which the present wrapper stands in. */
static void tool__find_wrapped(struct tool *tool)
{
	const char *name = tool->argv[0];
	struct path real;

	tool->name = path__format("%s", name);
	if (!strchr(name, '/') ||
	    (realpath(name, real.str) && !strcmp(real.str, tool->compiler.str)))
		tool->name = find_on_path(basename(name), tool->compiler.str);
	tool->compiler = realpath(tool->name.str, real.str) ? real : (struct path){};
}

void tool__init(struct tool *tool, const char *program, const char *const *argv)
{
	*tool = (struct tool){ path__format("%s", program), .argv = argv,
			       .cache_program = program };
	if (word__matches(basename(program), WORDS("ccache", "sccache*")))
		tool->cache = *basename(program) == 'c' ? CACHE_CCACHE : CACHE_SCCACHE;
	/* A wrapper is called by the compiler's name, or has that as its first argument. */
	for (int depth = 0; is_wrapper(tool->compiler.str); depth++) {
		if (is_wrapper(tool->argv[0]))
			tool->argv++;
		if (!tool->argv[0] || *tool->argv[0] == '-' || depth > 4)
			tool->compiler = (struct path){};
		else
			tool__find_wrapped(tool);
	}
}

int become(const char *program, const char *const *argv, struct error *err)
{
	execv(program, (char **)argv);
	return error__errno(err, "cannot run %s: %m", program);
}

int run_to_end(const char *program, const char *const *argv, struct error *err)
{
	int status;
	pid_t pid;

	signal(SIGCHLD, SIG_DFL);
	pid = vfork(); /* NOLINT: the child makes only system calls. */
	if (!pid) {
		/* A build tool stops a call by signalling the process that it started. */
		prctl(PR_SET_PDEATHSIG, SIGTERM); /* NOLINT */
		execv(program, (char **)argv);
		_exit(126);
	}
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return error__errno(err, "cannot run %s: %m", program);
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	setrlimit(RLIMIT_CORE, &(struct rlimit){});
	signal(WTERMSIG(status), SIG_DFL);
	raise(WTERMSIG(status));
	return 128 + WTERMSIG(status);
}

int run_on_trial(const char *program, const char *const *argv, struct error *err)
{
	int shown = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO);
	int held = memfd_create("stderr", MFD_CLOEXEC), ret;
	char text[4096];
	ssize_t got;

	if (shown < 0 || held < 0 || dup2(held, STDERR_FILENO) < 0)
		return error__errno(err, "cannot hold the messages of %s: %m", program);
	ret = run_to_end(program, argv, err);
	dup2(shown, STDERR_FILENO);
	for (off_t at = 0; !ret && (got = pread(held, text, sizeof(text), at)) > 0; at += got)
		fwrite(text, 1, got, stderr);
	close(held);
	close(shown);
	return ret;
}
