// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/record/plan/target.h"
#include "util/record/session/workload.h"

/* A signal sent to our whole process group has reached the workload too: let it act first. */
#define PASS_DELAY_MS 200

/* perf changes PATH, PREFIX and more; procfs still has what it was started with. */
static void restore_environment(pid_t perf)
{
	VEC(char *) vars = {};
	char path[64], *text;
	size_t size;

	snprintf(path, sizeof(path), "/proc/%d/environ", perf ?: getpid());
	if (file__read(path, 1 << 30, &text, &size, NULL))
		return;
	for (char *var = text; var < text + size; var += strlen(var) + 1)
		vec__push(&vars, var);
	vec__push(&vars, NULL);
	environ = vars.v;
}

static __noreturn void workload__exec(struct workload *workload, const struct texts *env, int link)
{
	int cause;
	char go;

	restore_environment(workload->signals->perf);
	for (size_t i = 0; env && i < env->nr; i++)
		putenv(env->v[i]);
	if (TEMP_FAILURE_RETRY(read(link, &go, 1)) != 1)
		_exit(1);
	signals__restore(workload->signals);
	execvp(workload->argv[0], (char **)workload->argv);
	cause = errno;
	send(link, &cause, sizeof(cause), MSG_NOSIGNAL);
	_exit(1);
}

/*
 * File capabilities (setcap) make us undumpable, and so would the child be until its exec: neither
 * perf events nor /proc would let us at it. The kernel still keeps out all who lack our capabilities.
 */
static pid_t fork_dumpable(void)
{
	bool hidden = prctl(PR_GET_DUMPABLE) != 1 && getuid() == geteuid() && getgid() == getegid();
	pid_t pid;

	if (hidden)
		prctl(PR_SET_DUMPABLE, 1);
	pid = fork();
	if (hidden && pid)
		prctl(PR_SET_DUMPABLE, 0);
	return pid;
}

int workload__prepare(struct workload *workload, const char **argv, const struct texts *env,
		      struct signals *signals, struct error *err)
{
	int link[2], ret;
	pid_t pid;

	*workload = (struct workload){ .argv = argv, .signals = signals, .link = -1 };
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link))
		return error__errno(err, "cannot start %s: %m%s", argv[0],
				    errno == EMFILE ? "; raise the limit (ulimit -n)" : "");

	fflush(NULL);
	pid = fork_dumpable();
	if (!pid) {
		close(link[0]);
		workload__exec(workload, env, link[1]);
	}
	ret = pid < 0 ? error__errno(err, "cannot start %s: %m", argv[0]) : 0;
	close(link[1]);
	if (ret) {
		close(link[0]);
		return ret;
	}
	workload->pid = pid;
	workload->link = link[0];
	return 0;
}

int workload__start(struct workload *workload, bool adopt_orphans, struct error *err)
{
	const char *name = workload->argv[0];
	int cause;

	if (adopt_orphans)
		prctl(PR_SET_CHILD_SUBREAPER, 1);
	send(workload->link, "", 1, MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(read(workload->link, &cause, sizeof(cause))) != sizeof(cause)) {
		close(workload->link);
		workload->link = -1;
		return 0;
	}

	workload__cancel(workload);
	if (cause == ENOENT && !strchr(name, '/'))
		return error__set(err, -cause, "cannot run %s: command not found; %s", name,
				  access(name, X_OK) ? "check its name and PATH" :
						       "put ./ before a program in this folder");
	return error__set(err, -cause, "cannot run %s: %m; %s", name,
			  cause == ENOENT ? "check its path" :
					    "check that it is an executable file");
}

void workload__cancel(struct workload *workload)
{
	if (!workload->pid || workload->link < 0)
		return;
	close(workload->link);
	workload->link = -1;
	waitpid(workload->pid, NULL, 0);
	workload->pid = 0;
}

bool workload__runs(struct workload *workload)
{
	for (;;) {
		siginfo_t info = {};
		int status;

		/* Only look, since the stop of a child that one of our threads traces shows too. */
		if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WNOTHREAD) ||
		    !info.si_pid || info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED ||
		    waitpid(info.si_pid, &status, WNOHANG) <= 0)
			return workload->pid;
		if (info.si_pid == workload->pid) {
			workload->status = signals__exit_status(workload->signals, status);
			workload->pid = 0;
		}
	}
}

static void workload__pass_signal(struct workload *workload)
{
	int sig = workload->signals->to_pass;

	workload->signals->to_pass = 0;
	/* A script's background jobs start out ignoring these, yet the user means it to end. */
	if ((sig == SIGINT || sig == SIGQUIT) &&
	    task__status(workload->pid, "SigIgn", 16) >> (sig - 1) & 1)
		sig = SIGTERM;
	kill(workload->pid, sig);
}

bool workload__wait(struct workload *workload, int timeout_ms)
{
	u64 end = timeout_ms < 0 ? ~0ULL : clock__now() + timeout_ms * NSEC_PER_MSEC, pass_at = 0;

	while (workload__runs(workload)) {
		u64 now = clock__now();

		if (workload->signals->abandoned || now >= end)
			return false;
		if (workload->signals->to_pass && !pass_at)
			pass_at = now + PASS_DELAY_MS * NSEC_PER_MSEC;
		if (pass_at && now >= pass_at) {
			workload__pass_signal(workload);
			pass_at = 0;
		}
		signals__wait(workload->signals, NULL, 0, PASS_DELAY_MS / 2);
	}
	return true;
}
