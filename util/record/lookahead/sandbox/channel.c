// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <linux/kernel.h>
#include "util/record/lookahead/sandbox/channel.h"

#define FDS_SIZE (NR_TASK_FILES * sizeof(int))

union fds_message {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(FDS_SIZE)];
};

static size_t channel__slot_size(const struct channel *channel)
{
	size_t per_branch = sizeof(struct model_branch) + sizeof(u16);

	return round_up(sizeof(struct queued_run) + channel->depth * per_branch, sizeof(u64));
}

static size_t channel__shared_size(const struct channel *channel)
{
	return sizeof(*channel->shared) + channel->nr_slots * channel__slot_size(channel);
}

static struct queued_run *channel__slot(const struct channel *channel, unsigned int number)
{
	return (void *)(channel->shared + 1) +
	       number % channel->nr_slots * channel__slot_size(channel);
}

int channel__init(struct channel *channel, int cpu, size_t depth, size_t nr_slots)
{
	const int type = SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK;
	void *shared;

	*channel = (struct channel){ cpu, { -1, -1 }, .depth = depth, .nr_slots = nr_slots };
	if (socketpair(AF_UNIX, type, 0, channel->sockets))
		return error__last();
	shared = mmap(NULL, channel__shared_size(channel), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (shared == MAP_FAILED)
		return error__last();
	channel->shared = shared;
	return 0;
}

void channel__exit(struct channel *channel)
{
	if (channel->sockets[0] >= 0) {
		close(channel->sockets[0]);
		close(channel->sockets[1]);
	}
	if (channel->shared)
		munmap(channel->shared, channel__shared_size(channel));
}

u64 channel__deadline(const struct channel *channel, u64 time)
{
	u64 maps_ns = channel->shared->maps_ns;

	return time + HOLD_NS + min(maps_ns, (u64)MAX_MAPS_NS);
}

bool channel__send(int socket, const void *message, size_t size, const int *fds)
{
	union fds_message control = { .header = { .cmsg_len = CMSG_LEN(FDS_SIZE),
						  .cmsg_level = SOL_SOCKET,
						  .cmsg_type = SCM_RIGHTS } };
	struct iovec iov = { (void *)message, size };
	struct msghdr header = { .msg_iov = &iov, .msg_iovlen = 1 };

	if (fds) {
		memcpy(CMSG_DATA(&control.header), fds, FDS_SIZE);
		header.msg_control = &control;
		header.msg_controllen = sizeof(control);
	}
	return sendmsg(socket, &header, MSG_DONTWAIT | MSG_NOSIGNAL) == (ssize_t)size;
}

int channel__receive(int socket, void *message, size_t size, int *fds)
{
	union fds_message control = {};
	struct iovec iov = { message, size };
	struct msghdr header = { .msg_iov = &iov,
				 .msg_iovlen = 1,
				 .msg_control = fds ? &control : NULL,
				 .msg_controllen = fds ? sizeof(control) : 0 };
	ssize_t got = recvmsg(socket, &header, MSG_DONTWAIT);

	if (got < 0)
		return error__last();
	if (fds) {
		memset(fds, 0xff, FDS_SIZE);
		if (header.msg_controllen)
			memcpy(fds, CMSG_DATA(&control.header),
			       min(control.header.cmsg_len - CMSG_LEN(0), FDS_SIZE));
	}
	if (header.msg_flags & MSG_CTRUNC)
		return -EMFILE;
	return got == (ssize_t)size && !(header.msg_flags & MSG_TRUNC) ? 0 : -EBADMSG;
}

bool channel__push(struct channel *channel, const struct queued_run *head,
		   const struct model_run *run)
{
	struct channel_shared *shared = channel->shared;
	struct queued_run *slot = channel__slot(channel, shared->head);

	if (shared->head - shared->tail >= channel->nr_slots)
		return false;
	*slot = *head;
	memcpy(mempcpy(slot + 1, run->branches, head->nr * sizeof(*run->branches)), run->cycles,
	       head->nr * sizeof(*run->cycles));
	shared->head++;
	return true;
}

bool channel__pop(struct channel *channel, struct queued_run *head, struct model_branch *branches,
		  u16 *cycles)
{
	struct channel_shared *shared = channel->shared;
	unsigned int tail = shared->tail;
	const struct queued_run *slot = channel__slot(channel, tail);
	const struct model_branch *queued = (const void *)(slot + 1);

	if (tail == shared->head)
		return false;
	*head = *(const volatile struct queued_run *)slot;
	if (head->time && head->time == channel->withheld)
		return false;
	head->nr = min(head->nr, (u64)channel->depth);
	memcpy(branches, queued, head->nr * sizeof(*branches));
	memcpy(cycles, queued + head->nr, head->nr * sizeof(*cycles));
	shared->tail = tail + 1;
	return true;
}
