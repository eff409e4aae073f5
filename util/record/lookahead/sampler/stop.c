// SPDX-License-Identifier: GPL-2.0
/*
 * Staying attached would change what a program sees: a traced thread is sent even the signals
 * that it ignores, cannot gain privileges, and cannot be debugged. So each stop attaches anew.
 */
#include <poll.h>
#include <signal.h>
#include <unistd.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <linux/kernel.h>
#include "util/record/lookahead/sampler/stop.h"
#include "util/record/plan/target.h"

#define ALARM_SIGNAL SIGRTMAX
#define LINGER_NS 300000
/* How long the end of a recording waits for threads that have yet to stop, or to finish a transfer. */
#define FAREWELL_MS 1000
#define SYSCALL_STOP (SIGTRAP | 0x80)

static void on_alarm(int sig __maybe_unused)
{
}

/* waitid() has no time limit, so a timer's signal interrupts it. */
void stops__init(struct stops *stops, const struct arch_model_ops *ops)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = ALARM_SIGNAL };
	struct sigaction action = { .sa_handler = on_alarm };
	sigset_t set;

	*stops = (struct stops){ .ops = ops };
	event._sigev_un._tid = gettid();
	sigemptyset(&set);
	sigaddset(&set, ALARM_SIGNAL);
	stops->has_alarm = !sigaction(ALARM_SIGNAL, &action, NULL) &&
			   !pthread_sigmask(SIG_UNBLOCK, &set, NULL) &&
			   !timer_create(CLOCK_MONOTONIC, &event, &stops->alarm);
}

static void stops__release_pending(struct stops *stops)
{
	struct stop stop;

	for (int ms = 0; stops->pending.nr && ms < FAREWELL_MS; ms++) {
		poll(NULL, 0, 1);
		while (stops__next(stops, false, &stop))
			stops__release(stops, &stop);
	}
}

void stops__exit(struct stops *stops)
{
	stops__release_pending(stops);
	/* A transfer that is still blocked must get its registers back, and comes out short. */
	stops->ending = true;
	vec__for_each(&stops->pending, pending)
		ptrace(PTRACE_INTERRUPT, pending->tick.tid, 0, 0);
	stops__release_pending(stops);
	if (stops->has_alarm)
		timer_delete(stops->alarm);
	vec__exit(&stops->pending);
}

int stops__request(struct stops *stops, const struct tick *tick)
{
	if (vec__reserve(&stops->pending, 1))
		return -ENOMEM;
	if (ptrace(PTRACE_SEIZE, tick->tid, 0, PTRACE_O_TRACESYSGOOD))
		return error__last();
	/* This fails only if the thread is dying, and then its exit is reported. */
	ptrace(PTRACE_INTERRUPT, tick->tid, 0, 0);
	return vec__push(&stops->pending, { .tick = *tick });
}

/* It repeats, in case it first goes off before the wait has begun. */
static void stops__set_alarm(struct stops *stops, long ns)
{
	const struct itimerspec spec = { { 0, ns }, { 0, ns } };

	timer_settime(stops->alarm, 0, &spec, NULL);
}

/* Only look: a consumed report would take with it the signal that the thread is due. */
static bool stops__peek(struct stops *stops, bool linger, siginfo_t *info)
{
	int flags = WEXITED | WSTOPPED | WNOWAIT | __WALL | __WNOTHREAD;

	linger &= stops->has_alarm;
	info->si_pid = 0;
	if (linger)
		stops__set_alarm(stops, LINGER_NS);
	if (waitid(P_ALL, 0, info, linger ? flags : flags | WNOHANG) && errno == ECHILD)
		stops->pending.nr = 0;
	if (linger)
		stops__set_alarm(stops, 0);
	return info->si_pid;
}

/* A thread that was in execve() may have taken its leader's id; it then gets no sample. */
static struct pending_stop stops__take(struct stops *stops, pid_t tid)
{
	struct pending_stop taken = { .tick.tid = tid };

	vec__for_each(&stops->pending, pending) {
		if (pending->tick.tid == tid) {
			taken = *pending;
			*pending = stops->pending.v[--stops->pending.nr];
			break;
		}
	}
	return taken;
}

/* Hand a thread that died while seized to its parent. False if the recorder is that parent. */
static bool pass_on_exit(pid_t tid)
{
	siginfo_t info;

	if (task__status(tid, "Tgid", 10) == tid && task__status(tid, "PPid", 10) == getpid())
		return false;
	return !waitid(P_PID, tid, &info, WEXITED | WNOHANG | __WALL | __WNOTHREAD);
}

/* The thread would not have been sent such a signal, were it not traced. */
static bool is_ignored(pid_t tid, int signal)
{
	bool by_default = signal == SIGCHLD || signal == SIGURG || signal == SIGWINCH;

	return task__status(tid, "SigIgn", 16) >> (signal - 1) & 1 ||
	       (by_default && !(task__status(tid, "SigCgt", 16) >> (signal - 1) & 1));
}

/* Set a thread that has stopped with @status to work on a cut transfer. False if none is left. */
static bool stops__finish_transfer(struct stops *stops, struct pending_stop *pending, int status)
{
	const struct arch_model_ops *ops = stops->ops;
	bool is_event = status >> 8 == PTRACE_EVENT_STOP, goes_on;
	pid_t tid = pending->tick.tid;
	int signal = status & 0xff;

	/* A signal or a stop of the program's own would have cut the transfer without us too. */
	if (signal == SYSCALL_STOP)
		goes_on = ops->continue_transfer(tid, &pending->transfer);
	else
		goes_on = !stops->ending &&
			  (is_event ? signal == SIGTRAP : is_ignored(tid, signal));

	if (!pending->finishing)
		goes_on = goes_on && ops->begin_transfer(tid, &pending->transfer);
	else if (!goes_on)
		ops->end_transfer(tid, &pending->transfer);
	if (!goes_on)
		return false;

	pending->finishing = true;
	if (stops->ending)
		ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	ptrace(PTRACE_SYSCALL, tid, 0, 0);
	/* It has just been taken from there, so there is room. */
	vec__push(&stops->pending, *pending);
	return true;
}

bool stops__next(struct stops *stops, bool linger, struct stop *stop)
{
	siginfo_t info;

	while (stops->pending.nr && stops__peek(stops, linger, &info)) {
		bool is_event = info.si_status >> 8 == PTRACE_EVENT_STOP;
		int signal = info.si_status & 0xff;
		struct pending_stop pending;

		if (info.si_code != CLD_TRAPPED) {
			if (!pass_on_exit(info.si_pid))
				return false;
			stops__take(stops, info.si_pid);
			continue;
		}
		pending = stops__take(stops, info.si_pid);
		if (stops__finish_transfer(stops, &pending, info.si_status)) {
			linger = true;
			continue;
		}
		*stop = (struct stop){ pending.tick,
				       is_event || signal == SYSCALL_STOP ? 0 : signal };
		/* A stop by job control is the program's own business, EINTR and all. */
		if (!is_event || signal == SIGTRAP)
			stops->ops->restart_call(info.si_pid);
		if (!is_event || signal != SIGTRAP || pending.finishing)
			stop->tick.period = 0;
		return true;
	}
	return false;
}

void stops__release(struct stops *stops, const struct stop *stop)
{
	/* If it has been killed meanwhile, its exit is still ours to pass on. */
	if (ptrace(PTRACE_DETACH, stop->tick.tid, 0, (long)stop->signal))
		vec__push(&stops->pending, { .tick.tid = stop->tick.tid });
}

int stops__check_access(void)
{
	/* No thread has this id, which the kernel notices only after any filter has had its say. */
	return ptrace(PTRACE_SEIZE, 0, 0, 0) && errno != ESRCH ? -errno : 0;
}
