// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/base/clock.h"
#include "util/base/debug.h"
#include "util/base/file.h"
#include "util/base/words.h"
#include "util/base/command.h"
#include "util/base/path.h"

/* How long a daemon may outlive its command, and any process may take to end when told to. */
#define GRACE_NS (3 * NSEC_PER_SEC)
#define POLL_NS (100 * NSEC_PER_MSEC)
#define TAIL_BYTES 1400

static volatile sig_atomic_t last_signal;

static void note_signal(int sig)
{
	last_signal = sig;
}

void command__catch_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	struct sigaction old, action = { .sa_handler = note_signal, .sa_flags = SA_RESTART };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		/* nohup is respected. */
		if (!sigaction(signals[i], NULL, &old) &&
		    (signals[i] != SIGHUP || old.sa_handler != SIG_IGN))
			sigaction(signals[i], &action, NULL);
	}
}

int command__interrupted(void)
{
	return last_signal;
}

void command__resume(void)
{
	last_signal = 0;
}

static int redirect(int fd, const char *path, int flags)
{
	int opened = open(path, flags | O_CLOEXEC, 0600);

	return opened < 0 || dup2(opened, fd) < 0 ? -1 : 0;
}

static __noreturn void command__exec(const struct command *command, const sigset_t *mask)
{
	const int create = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;

	sigprocmask(SIG_SETMASK, mask, NULL);
	if (command->log && (setpgid(0, 0) || redirect(STDIN_FILENO, "/dev/null", O_RDONLY) ||
			     redirect(STDERR_FILENO, command->log, create) ||
			     redirect(STDOUT_FILENO, command->out ?: command->log, create)))
		_exit(126);
	for (size_t i = 0; command->env && i < command->env->nr; i++)
		putenv(command->env->v[i]);
	execvp(command->argv[0], (char **)command->argv);
	pr_err("cannot run %s: %m", command->argv[0]);
	_exit(path__exists(command->argv[0]) ? 126 : 127);
}

/* A command that is being waited for. */
struct run {
	struct command *command;
	pid_t pid;
	u64 start, ended; /* ->ended is 0 while the command's own process lives */
	u64 told; /* when it was told to end, or 0 */
};

static double seconds(struct timeval time)
{
	return time.tv_sec + time.tv_usec / 1e6;
}

/* Collect the processes that have ended. Returns whether any that we wait for is left. */
static bool run__reap(struct run *run)
{
	struct command *command = run->command;
	struct rusage usage;
	int status;
	pid_t pid;

	while ((pid = wait4(command->adopts ? -1 : run->pid, &status, WNOHANG, &usage)) > 0) {
		command->cpu += seconds(usage.ru_utime) + seconds(usage.ru_stime);
		command->system += seconds(usage.ru_stime);
		command->peak_bytes = max_t(u64, command->peak_bytes, usage.ru_maxrss * 1024);
		if (command->collected)
			vec__push(command->collected, (struct collected){ pid, status });
		if (pid != run->pid)
			continue;
		run->ended = clock__now();
		command->wall = (double)(run->ended - run->start) / NSEC_PER_SEC;
		command->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	}
	/* A build that was told to end should have stopped writing before the next one begins. */
	return !pid || (run->told && command->log && !kill(-run->pid, 0) &&
			clock__now() < run->told + 2 * GRACE_NS);
}

/* Signal the command and the daemons that we have adopted, which are all our children. */
static void run__signal(const struct run *run, int sig)
{
	char *children = run->command->adopts ?
				 file__read_text("/proc/self/task/%d/children", gettid()) :
				 NULL;
	pid_t child;

	if (run->command->log)
		kill(-run->pid, sig);
	else if (!run->ended)
		kill(run->pid, sig);
	for (char *rest = children; rest && (child = strtol(rest, &rest, 10)) > 0;)
		kill(child, sig);
	free(children);
}

static void run__show(const struct run *run, u64 now)
{
	const struct command *command = run->command;
	double spent = (double)(now - run->start) / NSEC_PER_SEC;
	char *text;

	if (!command->title || spent >= command->expected)
		return;
	text = xasprintf("%s, about %.0f s left", command->title, command->expected - spent + 0.5);
	progress__update(text, 100 * spent, 100 * command->expected + 1);
	free(text);
}

static void run__wait(struct run *run, const sigset_t *child_ended)
{
	while (run__reap(run)) {
		u64 now = clock__now();
		bool overdue = run->ended && now > run->ended + GRACE_NS;

		if (!run->told && (last_signal || overdue)) {
			run->command->left_running = overdue;
			run->told = now;
			/* In our own group, the terminal has sent it these already. */
			if (run->command->log || last_signal == SIGTERM || last_signal == SIGHUP ||
			    tcgetpgrp(STDERR_FILENO) != getpgrp())
				run__signal(run, SIGTERM);
		} else if (run->told && run->command->log && now > run->told + GRACE_NS) {
			run__signal(run, SIGKILL);
			if (now > run->told + 2 * GRACE_NS)
				break;
		}
		run__show(run, now);
		sigtimedwait(child_ended, NULL, &(struct timespec){ .tv_nsec = POLL_NS });
	}
}

int command__run(struct command *command, struct error *err)
{
	struct run run = { command, .start = clock__now() };
	sigset_t child_ended, mask;
	int ret = 0;

	command->cpu = command->system = 0;
	command->left_running = false;
	if (last_signal)
		return error__set(err, -EINTR, "interrupted");
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&child_ended);
	sigaddset(&child_ended, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child_ended, &mask);
	prctl(PR_SET_CHILD_SUBREAPER, command->adopts);
	run.pid = fork();
	if (!run.pid)
		command__exec(command, &mask);
	if (run.pid < 0) {
		ret = error__errno(err, "cannot start a process: %m");
	} else {
		if (command->log)
			setpgid(run.pid, run.pid);
		run__wait(&run, &child_ended);
	}
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	if (command->title)
		progress__end();
	return last_signal ? error__set(err, -EINTR, "interrupted") : ret;
}

static void append_tail(struct error *err, const char *path, size_t limit)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char tail[TAIL_BYTES + 1] = "", *start = tail;
	off_t size;
	ssize_t got;

	if (fd < 0)
		return;
	size = lseek(fd, 0, SEEK_END);
	got = pread(fd, tail, limit, size > (off_t)limit ? size - limit : 0);
	close(fd);
	while (got > 0 && tail[got - 1] == '\n')
		tail[--got] = '\0';
	for (ssize_t i = 0; i < got; i++)
		tail[i] = tail[i] ?: '?';
	if (size > (off_t)limit && strchr(tail, '\n'))
		start = strchr(tail, '\n') + 1;
	if (got > 0)
		error__append(err, "\n%s", start);
}

int command__check(const struct command *command, const char *what, struct error *err)
{
	if (!command->status)
		return 0;
	error__format(err, -ECHILD, "%s failed with exit status %d", what, command->status);
	if (command->out)
		append_tail(err, command->out, TAIL_BYTES / 2);
	if (command->log)
		append_tail(err, command->log, command->out ? TAIL_BYTES / 2 : TAIL_BYTES);
	return -ECHILD;
}

int command__succeed(struct command *command, const char *what, struct error *err)
{
	return command__run(command, err) ?: command__check(command, what, err);
}

void command__ask(const char *const *argv, const char *answer)
{
	struct path temp = path__format("%s.%d", answer, getpid());
	struct texts env = {};
	struct command command = { argv, &env, "/dev/null", .out = temp.str };

	texts__add(&env, "LC_ALL=C");
	if (!command__run(&command, NULL))
		rename(temp.str, answer);
	texts__exit(&env);
}
