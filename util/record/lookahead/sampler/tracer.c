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
#include "util/base/clock.h"
#include "util/record/lookahead/sampler/calls.h"
#include "util/record/lookahead/sampler/tracer.h"
#include "util/record/plan/target.h"

#define ALARM_SIGNAL SIGRTMAX
#define LINGER_NS 300000
/* How long the end of a recording waits for threads that have yet to stop, or to finish a transfer. */
#define FAREWELL_MS 1000
#define SPARED_NS NSEC_PER_SEC
#define SYSCALL_STOP (SIGTRAP | 0x80)

static void on_alarm(int sig __maybe_unused)
{
}

/* waitid() has no time limit, so a timer's signal interrupts it. */
void tracer__init(struct tracer *tracer, const struct arch_model_ops *ops)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = ALARM_SIGNAL };
	struct sigaction action = { .sa_handler = on_alarm };
	sigset_t set;

	*tracer = (struct tracer){ .ops = ops };
	event._sigev_un._tid = gettid();
	sigemptyset(&set);
	sigaddset(&set, ALARM_SIGNAL);
	tracer->has_alarm = !sigaction(ALARM_SIGNAL, &action, NULL) &&
			    !pthread_sigmask(SIG_UNBLOCK, &set, NULL) &&
			    !timer_create(CLOCK_MONOTONIC, &event, &tracer->alarm);
}

static void tracer__release_pending(struct tracer *tracer)
{
	struct stop stop;

	for (int ms = 0; tracer->pending.nr && ms < FAREWELL_MS; ms++) {
		poll(NULL, 0, 1);
		while (tracer__next(tracer, false, &stop))
			tracer__release(tracer, &stop);
	}
}

void tracer__exit(struct tracer *tracer)
{
	tracer__release_pending(tracer);
	/* A transfer that is still blocked must get its registers back, and comes out short. */
	tracer->ending = true;
	vec__for_each(&tracer->pending, pending)
		ptrace(PTRACE_INTERRUPT, pending->tick.tid, 0, 0);
	tracer__release_pending(tracer);
	if (tracer->has_alarm)
		timer_delete(tracer->alarm);
	vec__exit(&tracer->pending);
}

static void tracer__spare(struct tracer *tracer, pid_t tid)
{
	size_t slot = tid % ARRAY_SIZE(tracer->spared);

	tracer->spared[slot].tid = tid;
	tracer->spared[slot].until = clock__now() + SPARED_NS;
}

int tracer__request(struct tracer *tracer, const struct tick *tick)
{
	size_t slot = tick->tid % ARRAY_SIZE(tracer->spared);

	if (tracer->spared[slot].tid == tick->tid && clock__now() < tracer->spared[slot].until)
		return -EAGAIN;
	if (ptrace(PTRACE_SEIZE, tick->tid, 0, PTRACE_O_TRACESYSGOOD))
		return error__last();
	/* This fails only if the thread is dying, and then its exit is reported. */
	ptrace(PTRACE_INTERRUPT, tick->tid, 0, 0);
	vec__push(&tracer->pending, { .tick = *tick });
	return 0;
}

/* It repeats, in case it first goes off before the wait has begun. */
static void tracer__set_alarm(struct tracer *tracer, long ns)
{
	const struct itimerspec spec = { { 0, ns }, { 0, ns } };

	timer_settime(tracer->alarm, 0, &spec, NULL);
}

/* Only look: a consumed report would take with it the signal that the thread is due. */
static bool tracer__peek(struct tracer *tracer, bool linger, siginfo_t *info)
{
	int flags = WEXITED | WSTOPPED | WNOWAIT | __WALL | __WNOTHREAD;

	linger &= tracer->has_alarm;
	info->si_pid = 0;
	if (linger)
		tracer__set_alarm(tracer, LINGER_NS);
	if (waitid(P_ALL, 0, info, linger ? flags : flags | WNOHANG) && errno == ECHILD)
		tracer->pending.nr = 0;
	if (linger)
		tracer__set_alarm(tracer, 0);
	return info->si_pid;
}

/* A thread that was in execve() may have taken its leader's id; it then gets no sample. */
static struct pending_stop tracer__take(struct tracer *tracer, pid_t tid)
{
	struct pending_stop taken = { .tick.tid = tid };

	vec__for_each(&tracer->pending, pending) {
		if (pending->tick.tid == tid) {
			taken = *pending;
			*pending = tracer->pending.v[--tracer->pending.nr];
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
	return call__ignored_signals(tid) >> (signal - 1) & 1;
}

/* Set a thread that has stopped with @status to work on a cut transfer. False if none is left. */
static bool tracer__finish_transfer(struct tracer *tracer, struct pending_stop *pending, int status)
{
	const struct arch_model_ops *ops = tracer->ops;
	bool is_event = status >> 8 == PTRACE_EVENT_STOP, goes_on;
	pid_t tid = pending->tick.tid;
	int signal = status & 0xff;

	/* A signal or a stop of the program's own would have cut the transfer without us too. */
	if (signal == SYSCALL_STOP)
		goes_on = transfer__continue(&pending->transfer, ops, tid);
	else
		goes_on = !tracer->ending &&
			  (is_event ? signal == SIGTRAP : is_ignored(tid, signal));

	if (!pending->finishing)
		goes_on = goes_on && transfer__begin(&pending->transfer, ops, tid);
	else if (!goes_on)
		transfer__end(&pending->transfer, ops, tid);
	if (!goes_on)
		return false;

	pending->finishing = true;
	if (tracer->ending)
		ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	ptrace(PTRACE_SYSCALL, tid, 0, 0);
	vec__push(&tracer->pending, *pending);
	return true;
}

bool tracer__next(struct tracer *tracer, bool linger, struct stop *stop)
{
	siginfo_t info;

	while (tracer->pending.nr && tracer__peek(tracer, linger, &info)) {
		bool is_event = info.si_status >> 8 == PTRACE_EVENT_STOP;
		int signal = info.si_status & 0xff;
		struct pending_stop pending;

		if (info.si_code != CLD_TRAPPED) {
			if (!pass_on_exit(info.si_pid))
				return false;
			tracer__take(tracer, info.si_pid);
			continue;
		}
		pending = tracer__take(tracer, info.si_pid);
		if (tracer__finish_transfer(tracer, &pending, info.si_status)) {
			linger = true;
			continue;
		}
		*stop = (struct stop){ pending.tick,
				       is_event || signal == SYSCALL_STOP ? 0 : signal };
		/* A stop by job control is the program's own business, EINTR and all. */
		if (!is_event || signal == SIGTRAP)
			call__restart(tracer->ops, info.si_pid);
		if (call__repeat_exec(tracer->ops, info.si_pid))
			tracer__spare(tracer, info.si_pid);
		if (!is_event || signal != SIGTRAP || pending.finishing)
			stop->tick.period = 0;
		return true;
	}
	return false;
}

void tracer__release(struct tracer *tracer, const struct stop *stop)
{
	/* If it has been killed meanwhile, its exit is still ours to pass on. */
	if (ptrace(PTRACE_DETACH, stop->tick.tid, 0, (long)stop->signal))
		vec__push(&tracer->pending, { .tick.tid = stop->tick.tid });
}

int tracer__check_access(void)
{
	/* No thread has this id, which the kernel notices only after any filter has had its say. */
	return ptrace(PTRACE_SEIZE, 0, 0, 0) && errno != ESRCH ? -errno : 0;
}
