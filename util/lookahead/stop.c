// SPDX-License-Identifier: GPL-2.0
/*
 * Staying attached would change what a program sees: a traced thread is sent even the signals
 * that it ignores, cannot gain privileges, and cannot be debugged. So each stop attaches anew.
 */
#include <signal.h>
#include <unistd.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <linux/kernel.h>
#include "util/lookahead/stop.h"
#include "util/plan/target.h"

#define ALARM_SIGNAL SIGRTMIN
#define LINGER_NS 300000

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

void stops__exit(struct stops *stops)
{
	if (stops->has_alarm)
		timer_delete(stops->alarm);
	vec__exit(&stops->pending);
}

int stops__request(struct stops *stops, const struct tick *tick)
{
	if (vec__reserve(&stops->pending, 1))
		return -ENOMEM;
	if (ptrace(PTRACE_SEIZE, tick->tid, 0, 0))
		return error__last();
	/* This fails only if the thread is dying, and then its exit is reported. */
	ptrace(PTRACE_INTERRUPT, tick->tid, 0, 0);
	return vec__push(&stops->pending, *tick);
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
static struct tick stops__take(struct stops *stops, pid_t tid)
{
	struct tick tick = { .tid = tid };

	vec__for_each(&stops->pending, pending) {
		if (pending->tid == tid) {
			tick = *pending;
			*pending = stops->pending.v[--stops->pending.nr];
			break;
		}
	}
	return tick;
}

/* Hand a thread that died while seized to its parent. False if the recorder is that parent. */
static bool pass_on_exit(pid_t tid)
{
	siginfo_t info;

	if (task__status(tid, "Tgid", 10) == tid && task__status(tid, "PPid", 10) == getpid())
		return false;
	return !waitid(P_PID, tid, &info, WEXITED | WNOHANG | __WALL | __WNOTHREAD);
}

bool stops__next(struct stops *stops, bool linger, struct stop *stop)
{
	siginfo_t info;

	while (stops->pending.nr && stops__peek(stops, linger, &info)) {
		bool is_event = info.si_status >> 8 == PTRACE_EVENT_STOP;
		int signal = info.si_status & 0xff;

		if (info.si_code != CLD_TRAPPED) {
			if (!pass_on_exit(info.si_pid))
				return false;
			stops__take(stops, info.si_pid);
			continue;
		}
		*stop = (struct stop){ stops__take(stops, info.si_pid), is_event ? 0 : signal };
		/* A stop by job control is the program's own business, EINTR and all. */
		if (!is_event || signal == SIGTRAP)
			stops->ops->restart_call(info.si_pid);
		if (!is_event || signal != SIGTRAP)
			stop->tick.period = 0;
		return true;
	}
	return false;
}

void stops__release(struct stops *stops, const struct stop *stop)
{
	/* If it has been killed meanwhile, its exit is still ours to pass on. */
	if (ptrace(PTRACE_DETACH, stop->tick.tid, 0, (long)stop->signal))
		vec__push(&stops->pending, { .tid = stop->tick.tid });
}

int stops__check_access(void)
{
	/* No thread has this id, which the kernel notices only after any filter has had its say. */
	return ptrace(PTRACE_SEIZE, 0, 0, 0) && errno != ESRCH ? -errno : 0;
}
