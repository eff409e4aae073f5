// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <linux/kernel.h>
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/record/lookahead/sampler/calls.h"
#include "util/record/plan/target.h"

#define ERESTARTNOHAND 514
/*
 * The C library sends these two only to single threads. No thread can block them through it, and
 * posix_spawn() leaves them ignored.
 */
#define LIBC_SIGNALS (SIGNAL_BIT(32) | SIGNAL_BIT(33))
/* Looking at more threads than this before a stop would take too long. */
#define MAX_SIBLINGS 256
/* The C library starts a thread with all signals blocked. After this much CPU time it has its own mask. */
#define THREAD_START_NS NSEC_PER_MSEC
/* Past this many, all are forgotten, since most will have ended. */
#define MAX_FRAGILE_THREADS 65536
/* For this long after a process has collected a child, any of its threads may be making the next. */
#define FORKING_NS NSEC_PER_SEC
#define SIGNAL_BIT(signal) (1ULL << ((signal)-1))

/* clang-format off */
/*
 * The calls that any stop makes fail with EINTR, as signal(7) lists them, and that have then done
 * nothing. connect() and close() have done something.
 */
static const int restartable_calls[] = {
	CALL(read), CALL(write), CALL(readv), CALL(writev), CALL(preadv2), CALL(pwritev2),
	CALL(accept), CALL(accept4), CALL(sendto), CALL(recvfrom), CALL(sendmsg), CALL(recvmsg),
	CALL(sendmmsg), CALL(recvmmsg), CALL(sendfile), CALL(splice), CALL(semop), CALL(semtimedop),
	CALL(rt_sigtimedwait), CALL(io_getevents), CALL(io_uring_enter),
	CALL(epoll_wait), CALL(epoll_pwait), CALL(epoll_pwait2),
};

/* The waits that the kernel itself resumes after a signal that has no handler. */
static const int resumed_calls[] = {
	CALL(futex), CALL(nanosleep), CALL(clock_nanosleep), CALL(poll), CALL(ppoll), CALL(select),
	CALL(pselect6), CALL(wait4), CALL(waitid), CALL(pause), CALL(rt_sigsuspend),
	CALL(restart_syscall),
};

/* The waits that always fail with EINTR after such a signal. */
static const int fragile_calls[] = {
	CALL(epoll_wait), CALL(epoll_pwait), CALL(epoll_pwait2), CALL(rt_sigtimedwait),
	CALL(semop), CALL(semtimedop), CALL(io_getevents), CALL(io_uring_enter),
};
/* clang-format on */

static bool is_listed(long nr, const int *calls, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (calls[i] == nr)
			return true;
	return false;
}

u64 call__ignored_signals(pid_t tid)
{
	u64 by_default = SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH);

	return task__status(tid, "SigIgn", 16) | (by_default & ~task__status(tid, "SigCgt", 16));
}

static bool has_children(pid_t pid, pid_t tid)
{
	char *children = file__read_text("/proc/%d/task/%d/children", pid, tid);
	bool found = children && *children;

	free(children);
	return found;
}

/* Return whether the thread has ever been found in a fragile call. It is in the call @nr now. */
static bool fragile_threads__note(struct fragile_threads *fragile, pid_t pid, pid_t tid, long nr)
{
	bool found;

	pthread_mutex_lock(&fragile->lock);
	if (fragile->seen.nr >= MAX_FRAGILE_THREADS)
		hashmap__clear(&fragile->seen);
	if (is_listed(nr, fragile_calls, ARRAY_SIZE(fragile_calls)))
		hashmap__get(&fragile->seen, pid, tid);
	found = hashmap__find(&fragile->seen, pid, tid);
	pthread_mutex_unlock(&fragile->lock);
	return found;
}

/* A thread in the middle of fork() shows no sign of it, and its child can end during a stop. */
static bool fragile_threads__may_be_forking(struct fragile_threads *fragile, pid_t pid,
					    const struct task_state *state)
{
	u64 now = clock__now(), since;
	struct hashmap_entry *entry;

	if (!state->children_faults)
		return false;
	pthread_mutex_lock(&fragile->lock);
	if (fragile->collected.nr >= MAX_FRAGILE_THREADS)
		hashmap__clear(&fragile->collected);
	entry = hashmap__get(&fragile->collected, pid, state->children_faults);
	since = entry->val = entry->val ?: now;
	pthread_mutex_unlock(&fragile->lock);
	return now < since + FORKING_NS;
}

/* Whether the thread would not notice being woken for one of @signals. */
static bool is_immune(struct fragile_threads *fragile, pid_t pid, pid_t tid, u64 signals)
{
	/* This reads "running", or starts with the number of the call that the thread sleeps in. */
	char *text = file__read_text("/proc/%d/task/%d/syscall", pid, tid);
	struct task_usage usage;
	bool resumes;
	long nr;

	if (!text || sscanf(text, "%ld", &nr) != 1)
		nr = -1;
	free(text);
	/* A thread that uses a fragile call may wake and enter it while the other one is stopped. */
	resumes = !fragile_threads__note(fragile, pid, tid, nr) &&
		  is_listed(nr, resumed_calls, ARRAY_SIZE(resumed_calls));
	if (resumes)
		return true;
	if (nr < 0 && (!task__read_usage(pid, tid, &usage) || usage.runtime < THREAD_START_NS))
		return false;
	return !(signals & ~task__status(tid, "SigBlk", 16));
}

bool call__may_interrupt_sibling(struct fragile_threads *fragile, pid_t pid, pid_t tid,
				 const struct task_state *state)
{
	pid_list threads = {};
	bool exposed;
	u64 signals;

	/* A process's signals are addressed to its main thread, and SIGCHLD to the child's parent. */
	if (tid != pid && !fragile_threads__may_be_forking(fragile, pid, state) &&
	    !has_children(pid, tid))
		return false;
	signals = call__ignored_signals(tid) & (tid == pid ? ~LIBC_SIGNALS : SIGNAL_BIT(SIGCHLD));
	task__list(pid, &threads);
	exposed = signals && threads.nr > MAX_SIBLINGS;
	for (size_t i = 0; signals && !exposed && i < threads.nr; i++)
		exposed = threads.v[i] != tid && !is_immune(fragile, pid, threads.v[i], signals);
	vec__exit(&threads);
	return exposed;
}

void call__restart(const struct arch_model_ops *ops, pid_t tid)
{
	struct model_call call;

	if (!ops->read_call(tid, &call) || call.result != -EINTR ||
	    !is_listed(call.nr, restartable_calls, ARRAY_SIZE(restartable_calls)))
		return;
	/* The kernel makes this EINTR again if a signal handler is due to run. */
	call.result = -ERESTARTNOHAND;
	ops->return_from_call(tid, &call);
}

bool call__peek(pid_t tid, u64 addr, u64 *word)
{
	errno = 0;
	*word = ptrace(PTRACE_PEEKDATA, tid, addr, 0);
	return !errno;
}

/* A value of the auxiliary vector of a program that has just started, or 0. */
static u64 auxiliary_value(pid_t tid, u64 envp, u64 type)
{
	u64 at = envp, word;

	while (call__peek(tid, at, &word) && word)
		at += sizeof(word);
	for (at += sizeof(word); call__peek(tid, at, &word) && word; at += 2 * sizeof(word))
		if (word == type)
			return call__peek(tid, at + sizeof(word), &word) ? word : 0;
	return 0;
}

/* Whether the path at @addr in the thread's memory leads it to @file. */
static bool names_file(pid_t tid, u64 addr, const struct stat *file)
{
	char name[PATH_MAX + 1] = "", *path;
	struct stat found;
	bool same;
	u64 word;

	for (size_t at = 0;
	     at < PATH_MAX && strlen(name) == at && call__peek(tid, addr + at, &word);
	     at += sizeof(word))
		memcpy(name + at, &word, sizeof(word));
	path = xasprintf("/proc/%d/%s/%s", tid, name[0] == '/' ? "root" : "cwd", name);
	same = !stat(path, &found) && found.st_dev == file->st_dev && found.st_ino == file->st_ino;
	free(path);
	return same;
}

/*
 * Write a path to the thread's own program below its new stack at @sp, and return its address. This
 * serves where the path that was given leads there no more, as after fexecve().
 */
static u64 poke_own_path(pid_t tid, u64 sp)
{
	u64 words[4] = {}, addr = sp - sizeof(words);

	snprintf((char *)words, sizeof(words), "/proc/%d/exe", tid);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (ptrace(PTRACE_POKEDATA, tid, addr + i * sizeof(*words), words[i]))
			return 0;
	return addr;
}

/* The program has not run an instruction, and its stack has the arguments for the second exec. */
bool call__repeat_exec(const struct arch_model_ops *ops, pid_t tid)
{
	struct model_call call;
	struct stat file;
	char exe[64];
	u64 argc, envp;

	if (!ops->read_call(tid, &call) || call.nr != CALL(execve) || call.result)
		return false;
	snprintf(exe, sizeof(exe), "/proc/%d/exe", tid);
	if (stat(exe, &file) || !call__peek(tid, call.sp, &argc))
		return false;
	if (!(file.st_mode & (S_ISUID | S_ISGID)) &&
	    getxattr(exe, "security.capability", NULL, 0) <= 0)
		return false;
	envp = call.sp + (argc + 2) * sizeof(u64);
	call.args[0] = auxiliary_value(tid, envp, AT_EXECFN);
	if (!names_file(tid, call.args[0], &file))
		call.args[0] = poke_own_path(tid, call.sp);
	call.args[1] = call.sp + sizeof(u64);
	call.args[2] = envp;
	call.ip = ops->find_call_insn(tid, auxiliary_value(tid, envp, AT_SYSINFO_EHDR),
				      2 * MODEL_PAGE);
	return call.ip && names_file(tid, call.args[0], &file) && ops->issue_call(tid, &call);
}
