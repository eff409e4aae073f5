// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/record/session/signals.h"

/*
 * Real-time, so that it is read after a Ctrl-C that killed the parent. Code that needs a
 * signal of its own counts up from SIGRTMIN, so this one counts down. Valgrind takes the last.
 */
#define SIGNAL_PARENT_DIED (SIGRTMAX - 1)
/* The value of a signal that the front passes on. */
enum {
	SENT_TO_US = 1,
	SENT_BY_TERMINAL
};

/* Whether @pid is a perf whose command line has our name without its "perf-". */
static bool is_perf_running_us(pid_t pid)
{
	const char *name = strchr(program_invocation_short_name, '-');
	char path[64], *args, *comm = file__read_text("/proc/%d/comm", pid);
	bool found = false, is_perf = comm && (!strcmp(comm, "perf") || strstarts(comm, "perf_"));
	size_t size;

	free(comm);
	snprintf(path, sizeof(path), "/proc/%d/cmdline", pid);
	if (!is_perf || !name || file__read(path, 1 << 30, &args, &size, NULL))
		return false;
	for (const char *arg = args; arg < args + size && !found; arg += strlen(arg) + 1)
		found = !strcmp(arg, name + 1);
	free(args);
	return found;
}

static bool is_ignored(int sig)
{
	struct sigaction action;

	return !sigaction(sig, NULL, &action) && action.sa_handler == SIG_IGN;
}

static void end_with_parent(pid_t parent)
{
	prctl(PR_SET_PDEATHSIG, SIGNAL_PARENT_DIED);
	if (getppid() != parent)
		raise(SIGNAL_PARENT_DIED);
}

int signals__init(struct signals *signals, struct error *err)
{
	pid_t parent = getppid();
	sigset_t set;

	*signals = (struct signals){ .user_ignores_children = is_ignored(SIGCHLD) };
	/* Only exits matter, and look-ahead's stops would wake us for nothing. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP },
		  NULL);

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGQUIT);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGNAL_PARENT_DIED);
	if (!is_ignored(SIGHUP)) /* nohup */
		sigaddset(&set, SIGHUP);
	signals->watched = set;
	signals->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals->fd < 0)
		return error__errno(err, "cannot watch for signals: %m%s",
				    errno == EMFILE ? "; raise the limit (ulimit -n)" : "");
	/* A closed standard error must not cost the recording. */
	sigaddset(&set, SIGPIPE);
	sigprocmask(SIG_BLOCK, &set, &signals->user_mask);

	/* Stock perf blocks SIGWINCH, and dies of signals without passing them on. */
	if (is_perf_running_us(parent)) {
		signals->perf = parent;
		sigdelset(&signals->user_mask, SIGWINCH);
		end_with_parent(parent);
	}
	return 0;
}

void signals__watch_switch(struct signals *signals)
{
	sigaddset(&signals->watched, SIGUSR2);
	signalfd(signals->fd, &signals->watched, 0);
	sigprocmask(SIG_BLOCK, &signals->watched, NULL);
}

void signals__exit(struct signals *signals)
{
	close(signals->fd);
}

void signals__restore(const struct signals *signals)
{
	if (signals->user_ignores_children)
		signal(SIGCHLD, SIG_IGN);
	sigprocmask(SIG_SETMASK, &signals->user_mask, NULL);
}

/* Pass the ending signals that have come to @child or, if that is 0, note them. */
static void signals__read(struct signals *signals, pid_t child)
{
	struct signalfd_siginfo info;

	while (read(signals->fd, &info, sizeof(info)) == sizeof(info)) {
		int sig = info.ssi_signo, how = SENT_TO_US;

		if (info.ssi_code == SI_KERNEL ||
		    (info.ssi_code == SI_QUEUE && info.ssi_int == SENT_BY_TERMINAL))
			how = SENT_BY_TERMINAL;
		if (sig == SIGNAL_PARENT_DIED) {
			/* perf died of a signal: one that we had too, or else one meant for us. */
			if (signals->front || signals->ending)
				continue;
			sig = SIGTERM;
		}
		if (sig == SIGCHLD)
			continue;
		if (sig == SIGUSR2) {
			signals->wants_switch = true;
			if (child)
				kill(child, sig);
			continue;
		}

		signals->ending = signals->ending ?: sig;
		if (child)
			sigqueue(child, sig, (union sigval){ .sival_int = how });
		else if (how == SENT_TO_US)
			signals->to_pass = sig;
	}
}

void signals__wait(struct signals *signals, const int *fds, size_t nr, int timeout_ms)
{
	struct pollfd watched[nr + 1];

	for (size_t i = 0; i <= nr; i++)
		watched[i] = (struct pollfd){ i < nr ? fds[i] : signals->fd, POLLIN, 0 };
	poll(watched, nr + 1, timeout_ms);
	/* The signal only wakes us, since another thread could take it. */
	signals->abandoned = signals->front && getppid() != signals->front;
	signals__read(signals, 0);
}

int signals__exit_status(const struct signals *signals, int wait_status)
{
	int status = WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) :
						WEXITSTATUS(wait_status);

	/* perf takes 127 to mean "no such command", and may then run us again. */
	return status == 127 && signals->perf ? 1 : status;
}

int signals__fork_front(struct signals *signals, int *status, struct error *err)
{
	struct pollfd readable = { signals->fd, POLLIN, 0 };
	pid_t front = getpid(), child;
	int wait_status;

	fflush(NULL);
	child = fork();
	if (child < 0)
		return error__errno(err, "cannot start the recorder: %m");
	if (!child) {
		signals->front = front;
		end_with_parent(front);
		return 0;
	}

	while (waitpid(child, &wait_status, WNOHANG) != child) {
		poll(&readable, 1, -1);
		signals__read(signals, child);
	}
	*status = signals__exit_status(signals, wait_status);
	if (WIFSIGNALED(wait_status))
		return error__set(
			err, -EINTR,
			"the recorder was killed (%s); the program runs on, and 'perf autofdo convert' can use what was recorded",
			strsignal(WTERMSIG(wait_status)));
	return 1;
}
