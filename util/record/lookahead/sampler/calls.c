// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/record/lookahead/engine/task.h"
#include "util/record/lookahead/sampler/calls.h"
#include "util/record/plan/target.h"

#define ERESTARTSYS 512
#define ERESTARTNOHAND 514
/* The kernel moves no more in one call, stop or no stop. */
#define MAX_TRANSFER 0x7ffff000
/* The major number of /dev/zero and /dev/urandom. */
#define MEMORY_DEVICES 1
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
#define SIGNAL_BIT(signal) (1ULL << ((signal)-1))
/* libseccomp gives a call that this architecture lacks a number that no call has. */
#define CALL SCMP_SYS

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

bool call__may_interrupt_sibling(struct fragile_threads *fragile, pid_t pid, pid_t tid)
{
	pid_list threads = {};
	bool exposed;
	u64 signals;

	/* A process's signals are addressed to its main thread, and SIGCHLD to the child's parent. */
	if (tid != pid && !has_children(pid, tid))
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

static bool peek(pid_t tid, u64 addr, u64 *word)
{
	errno = 0;
	*word = ptrace(PTRACE_PEEKDATA, tid, addr, 0);
	return !errno;
}

/* A value of the auxiliary vector of a program that has just started, or 0. */
static u64 auxiliary_value(pid_t tid, u64 envp, u64 type)
{
	u64 at = envp, word;

	while (peek(tid, at, &word) && word)
		at += sizeof(word);
	for (at += sizeof(word); peek(tid, at, &word) && word; at += 2 * sizeof(word))
		if (word == type)
			return peek(tid, at + sizeof(word), &word) ? word : 0;
	return 0;
}

/* Whether the path at @addr in the thread's memory leads it to @file. */
static bool names_file(pid_t tid, u64 addr, const struct stat *file)
{
	char name[PATH_MAX + 1] = "", *path;
	struct stat found;
	bool same;
	u64 word;

	for (size_t at = 0; at < PATH_MAX && strlen(name) == at && peek(tid, addr + at, &word);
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
	if (stat(exe, &file) || !peek(tid, call.sp, &argc))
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

/* Point @args' buffer at what is left of the first of the @nr iovecs at @iov that is not done. */
static bool aim_at_iovec(pid_t tid, u64 *args, u64 iov, u64 nr, u64 done)
{
	u64 *buffer = &args[1], *size = &args[2];

	for (u64 i = 0; i < nr && i < IOV_MAX; i++, done -= *size, iov += sizeof(struct iovec)) {
		if (!peek(tid, iov + offsetof(struct iovec, iov_len), size))
			return false;
		if (done >= *size)
			continue;
		if (!peek(tid, iov, buffer))
			return false;
		*buffer += done;
		*size -= done;
		return true;
	}
	return false;
}

/* The address and the control data went with the first bytes, so the rest needs no message. */
static bool aim_at_message(pid_t tid, u64 *args, u64 done)
{
	u64 iov, nr;

	args[3] = args[2];
	args[4] = args[5] = 0;
	return peek(tid, args[1] + offsetof(struct msghdr, msg_iov), &iov) &&
	       peek(tid, args[1] + offsetof(struct msghdr, msg_iovlen), &nr) &&
	       aim_at_iovec(tid, args, iov, nr, done);
}

/* Skip @done of the *@count items of @size bytes at *@buffer, which may be NULL. */
static bool skip_items(u64 *buffer, u64 *count, size_t size, u64 done)
{
	if (done >= *count)
		return false;
	*count -= done;
	if (buffer)
		*buffer += done * size;
	return true;
}

/* Turn @call, which has moved ->result, into a call for the rest. False if nothing is left. */
static bool aim_at_rest(pid_t tid, struct model_call *call)
{
	u64 *args = call->args, done = call->result;
	long nr = call->nr;

	if (nr == CALL(read) || nr == CALL(write) || nr == CALL(sendto) || nr == CALL(recvfrom))
		return skip_items(&args[1], &args[2], 1, done);
	if (nr == CALL(getrandom))
		return skip_items(&args[0], &args[1], 1, done);
	if (nr == CALL(sendmmsg) || nr == CALL(recvmmsg))
		return skip_items(&args[1], &args[2], sizeof(struct mmsghdr), done);
	/* For these two, the kernel has moved the offsets on. */
	if (nr == CALL(sendfile))
		return skip_items(NULL, &args[3], 1, done);
	if (nr == CALL(splice)) {
		/* It would have ended when the pipe was empty. */
		args[5] |= SPLICE_F_NONBLOCK;
		return skip_items(NULL, &args[4], 1, done);
	}
	if (nr == CALL(readv) || nr == CALL(writev)) {
		call->nr = nr == CALL(readv) ? CALL(read) : CALL(write);
		return aim_at_iovec(tid, args, args[1], args[2], done);
	}
	if (nr == CALL(recvmsg) || nr == CALL(sendmsg)) {
		call->nr = nr == CALL(recvmsg) ? CALL(recvfrom) : CALL(sendto);
		return aim_at_message(tid, args, done);
	}
	return false;
}

/* Return the number after @label in what /proc says of the descriptor @fd, or -1. */
static long descriptor_info(pid_t tid, int fd, const char *label, int base)
{
	char *text = file__read_text("/proc/%d/fdinfo/%d", tid, fd);
	const char *found = text ? strstr(text, label) : NULL;
	long value = found ? strtol(found + strlen(label), NULL, base) : -1;

	free(text);
	return value;
}

static bool is_unix_stream(pid_t tid, u64 inode)
{
	char *table = file__read_text("/proc/%d/net/unix", tid);
	bool found = false;

	for (char *rest = table; rest && !found;) {
		unsigned long long listed;
		unsigned int type;

		found = sscanf(strsep(&rest, "\n"), "%*s %*s %*s %*s %x %*s %llu", &type,
			       &listed) == 2 &&
			listed == inode && type == SOCK_STREAM;
	}
	free(table);
	return found;
}

enum stream {
	STREAM_NONE,
	STREAM_TCP,
	STREAM_UNIX,
};

static enum stream stream_of(pid_t tid, const char *path, u64 inode)
{
	char protocol[32] = "";

	getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1);
	if (strstarts(protocol, "TCP"))
		return STREAM_TCP;
	/* Older kernels, such as 5.10, give Unix sockets of every type the shorter name. */
	if (!strcmp(protocol, "UNIX-STREAM") ||
	    (!strcmp(protocol, "UNIX") && is_unix_stream(tid, inode)))
		return STREAM_UNIX;
	return STREAM_NONE;
}

/* Whether some of a recvmmsg()'s time is left. The kernel has written the remainder to @timeout. */
static bool has_time_left(pid_t tid, u64 timeout)
{
	u64 seconds, ns;

	return !timeout || (peek(tid, timeout, &seconds) &&
			    peek(tid, timeout + sizeof(seconds), &ns) && (seconds || ns));
}

/* On a Unix stream, control data can end a recvmsg() early, and more can come with any byte. */
static bool transfer__allows_control_data(struct transfer *transfer, pid_t tid)
{
	u64 message = transfer->call.args[1], control, size, flags;

	if (!peek(tid, message + offsetof(struct msghdr, msg_control), &control) ||
	    !peek(tid, message + offsetof(struct msghdr, msg_controllen), &size) ||
	    !peek(tid, message + offsetof(struct msghdr, msg_flags), &flags))
		return false;
	transfer->takes_descriptors = control;
	return !size && !(flags & MSG_CTRUNC);
}

/* Whether the call moves all that it is asked to, unless a signal or an error comes. */
static bool transfer__is_never_short(struct transfer *transfer, pid_t tid)
{
	const struct model_call *call = &transfer->call;
	/* These flags make a short result normal, or give a second call a meaning of its own. */
	const u64 odd = MSG_DONTWAIT | MSG_PEEK | MSG_OOB | MSG_FASTOPEN | MSG_ZEROCOPY |
			MSG_WAITFORONE | MSG_ERRQUEUE;
	long nr = call->nr;
	u64 flags = call->args[nr == CALL(sendmsg) || nr == CALL(recvmsg) ? 2 : 3];
	int fd = call->args[nr == CALL(splice) ? 2 : 0];
	enum stream stream;
	struct statx file;
	char path[64];

	if (nr == CALL(getrandom))
		return true;
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", tid, fd);
	/* The file's server, if it has one, is not to be asked. */
	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &file) ||
	    descriptor_info(tid, fd, "flags:", 8) & O_NONBLOCK)
		return false;
	if (nr == CALL(read) || nr == CALL(readv))
		return S_ISCHR(file.stx_mode) && file.stx_rdev_major == MEMORY_DEVICES;
	if (nr == CALL(write) || nr == CALL(writev))
		return S_ISFIFO(file.stx_mode) || S_ISSOCK(file.stx_mode) || S_ISCHR(file.stx_mode);
	if (nr == CALL(sendfile) || nr == CALL(splice))
		return S_ISSOCK(file.stx_mode);
	if (flags & odd)
		return false;
	if (nr == CALL(sendto) || nr == CALL(sendmsg))
		return true;
	stream = stream_of(tid, path, file.stx_ino);
	/* On a stream the last message may be cut too. */
	if (nr == CALL(sendmmsg) || nr == CALL(recvmmsg))
		return !stream && (nr == CALL(sendmmsg) || has_time_left(tid, call->args[4]));
	if (!(flags & MSG_WAITALL) || !stream)
		return false;
	return nr == CALL(recvfrom) || stream == STREAM_TCP ||
	       transfer__allows_control_data(transfer, tid);
}

/*
 * Make the thread call for the rest. That call would drop any descriptors that come with the bytes.
 * If the program wants those, it therefore first peeks, and then takes the @peeked bytes.
 */
static bool transfer__issue(struct transfer *transfer, const struct arch_model_ops *ops, pid_t tid,
			    u64 peeked)
{
	struct model_call rest = transfer->call;

	if (rest.result >= MAX_TRANSFER || !aim_at_rest(tid, &rest))
		return false;
	transfer->is_peeking = transfer->takes_descriptors && !peeked;
	if (transfer->is_peeking)
		rest.args[3] = MSG_PEEK;
	else if (peeked)
		rest.args[2] = peeked;
	return ops->issue_call(tid, &rest);
}

bool transfer__begin(struct transfer *transfer, const struct arch_model_ops *ops, pid_t tid)
{
	struct model_call *call = &transfer->call, rest;

	*transfer = (struct transfer){};
	if (!ops->read_call(tid, call) || call->result <= 0)
		return false;
	rest = *call;
	return aim_at_rest(tid, &rest) && transfer__is_never_short(transfer, tid) &&
	       transfer__issue(transfer, ops, tid, 0);
}

bool transfer__continue(struct transfer *transfer, const struct arch_model_ops *ops, pid_t tid)
{
	struct model_call *call = &transfer->call, latest;

	if (!ops->read_call(tid, &latest))
		return false;
	/* This is the result on the way into a call. */
	if (latest.result == -ENOSYS)
		return true;
	if (latest.result > 0 && transfer->is_peeking)
		return !descriptor_info(tid, call->args[0], "scm_fds:", 10) &&
		       transfer__issue(transfer, ops, tid, latest.result);
	if (latest.result > 0)
		call->result += latest.result;
	/* Even a signal that the thread ignores interrupts it, as long as it is traced. */
	else if (latest.result != -ERESTARTSYS && latest.result != -EINTR)
		return false;
	if (call->nr == CALL(recvmmsg) && !has_time_left(tid, call->args[4]))
		return false;
	return transfer__issue(transfer, ops, tid, 0);
}

void transfer__end(const struct transfer *transfer, const struct arch_model_ops *ops, pid_t tid)
{
	ops->return_from_call(tid, &transfer->call);
}
