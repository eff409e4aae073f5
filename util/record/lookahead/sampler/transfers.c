// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/base/path.h"
#include "util/record/lookahead/sampler/calls.h"
#include "util/record/lookahead/sampler/transfers.h"

#define ERESTARTSYS 512
/* The kernel moves no more in one call, stop or no stop. */
#define MAX_TRANSFER 0x7ffff000
/* /dev/zero, /dev/full, /dev/random and /dev/urandom have this major number, and these minor ones. */
#define MEMORY_DEVICES 1
#define ENDLESS_MINORS (1U << 5 | 1U << 7 | 1U << 8 | 1U << 9)

/* Point @args' buffer at what is left of the first of the @nr iovecs at @iov that is not done. */
static bool aim_at_iovec(pid_t tid, u64 *args, u64 iov, u64 nr, u64 done)
{
	u64 *buffer = &args[1], *size = &args[2];

	for (u64 i = 0; i < nr && i < IOV_MAX; i++, done -= *size, iov += sizeof(struct iovec)) {
		if (!call__peek(tid, iov + offsetof(struct iovec, iov_len), size))
			return false;
		if (done >= *size)
			continue;
		if (!call__peek(tid, iov, buffer))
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
	return call__peek(tid, args[1] + offsetof(struct msghdr, msg_iov), &iov) &&
	       call__peek(tid, args[1] + offsetof(struct msghdr, msg_iovlen), &nr) &&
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

/* Return the number of @call, or of its form without an offset. The files that we finish ignore that. */
static long plain_call(const struct model_call *call)
{
	bool has_flags = call->args[5];

	if (call->nr == CALL(pread64))
		return CALL(read);
	if (call->nr == CALL(preadv) || (call->nr == CALL(preadv2) && !has_flags))
		return CALL(readv);
	return call->nr == CALL(pwritev2) && !has_flags && call->args[3] == (u64)-1 ? CALL(writev) :
										      call->nr;
}

/* Turn @call, which has moved ->result, into a call for the rest. False if nothing is left. */
static bool aim_at_rest(pid_t tid, struct model_call *call)
{
	u64 *args = call->args, done = call->result;
	long nr = call->nr = plain_call(call);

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

static struct path descriptor__path(pid_t tid, int fd)
{
	return path__format("/proc/%d/fd/%d", tid, fd);
}

/* The file's server, if it has one, is not asked. */
static bool descriptor__stat(pid_t tid, int fd, struct statx *file)
{
	return !statx(AT_FDCWD, descriptor__path(tid, fd).str, AT_STATX_DONT_SYNC,
		      STATX_TYPE | STATX_INO, file);
}

static bool is_endless_device(pid_t tid, int fd)
{
	struct statx file;

	return descriptor__stat(tid, fd, &file) && S_ISCHR(file.stx_mode) &&
	       file.stx_rdev_major == MEMORY_DEVICES && file.stx_rdev_minor < 32 &&
	       ENDLESS_MINORS >> file.stx_rdev_minor & 1;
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

static enum stream stream_of(pid_t tid, int fd, u64 inode)
{
	char protocol[32] = "";

	getxattr(descriptor__path(tid, fd).str, "system.sockprotoname", protocol,
		 sizeof(protocol) - 1);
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

	return !timeout || (call__peek(tid, timeout, &seconds) &&
			    call__peek(tid, timeout + sizeof(seconds), &ns) && (seconds || ns));
}

/* On a Unix stream, control data can end a recvmsg() early, and more can come with any byte. */
static bool transfer__allows_control_data(struct transfer *transfer, pid_t tid)
{
	u64 message = transfer->call.args[1], control, size, flags;

	if (!call__peek(tid, message + offsetof(struct msghdr, msg_control), &control) ||
	    !call__peek(tid, message + offsetof(struct msghdr, msg_controllen), &size) ||
	    !call__peek(tid, message + offsetof(struct msghdr, msg_flags), &flags))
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
	long nr = plain_call(call);
	u64 flags = call->args[nr == CALL(sendmsg) || nr == CALL(recvmsg) ? 2 : 3];
	int fd = call->args[nr == CALL(splice) ? 2 : 0];
	enum stream stream;
	struct statx file;

	if (nr == CALL(getrandom))
		return true;
	if (nr == CALL(read) || nr == CALL(readv))
		return is_endless_device(tid, fd);
	if (!descriptor__stat(tid, fd, &file) || descriptor_info(tid, fd, "flags:", 8) & O_NONBLOCK)
		return false;
	if (nr == CALL(write) || nr == CALL(writev))
		return S_ISFIFO(file.stx_mode) || S_ISSOCK(file.stx_mode) || S_ISCHR(file.stx_mode);
	if (nr == CALL(sendfile) || nr == CALL(splice))
		return S_ISSOCK(file.stx_mode) ||
		       is_endless_device(tid, call->args[nr == CALL(sendfile)]);
	if (flags & odd)
		return false;
	if (nr == CALL(sendto) || nr == CALL(sendmsg))
		return true;
	stream = stream_of(tid, fd, file.stx_ino);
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
