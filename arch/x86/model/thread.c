// SPDX-License-Identifier: GPL-2.0
/* A real thread's registers, as a sample or a ptrace stop gives them. */
#include <elf.h>
#include <unistd.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <linux/kernel.h>
#include "arch/x86/model/model.h"

#define FLAG_DIRECTION 0x400
#define MXCSR_STATUS 0x3f
#define USER64_CS 0x33
#define ERESTARTNOHAND 514

/* NT_PRSTATUS, spelt out so that every host can compile it. */
struct stopped_regs {
	u64 r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi;
	u64 call; /* the number of the system call that it is in, or negative */
	u64 ip, cs, flags, rsp, ss, fs_base, gs_base, ds, es, fs, gs;
};

/*
 * The calls that any stop makes fail with EINTR, as signal(7) lists them, and that have
 * then done nothing. connect() has, and so has close().
 */
static const u16 restartable_calls[] = {
	0,   1,	  19,  20, /* read, write, readv, writev */
	43,  288, /* accept, accept4 */
	44,  45,  46,  47, 299, 307, /* sendto, recvfrom, sendmsg, recvmsg, recvmmsg, sendmmsg */
	65,  220, /* semop, semtimedop */
	128, /* rt_sigtimedwait */
	208, 426, /* io_getevents, io_uring_enter */
	232, 281, 441, /* epoll_wait, epoll_pwait, epoll_pwait2 */
};

bool x86_thread__load_sample(struct model *model, pid_t tid, const u64 *regs, bool usual_rounding)
{
	static const u8 order[] = { RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP };
	struct start *start = &model->start;

	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		start->regs[order[i]] = *regs++;
	start->ip = *regs++;
	start->flags = *regs++;
	memcpy(start->regs + 8, regs, 8 * sizeof(*regs));
	start->tid = tid;
	start->usual_rounding = usual_rounding;
	start->complete = false;
	return !(start->flags & FLAG_DIRECTION);
}

/* A 32-bit thread's set has another size. */
static bool transfer(int request, pid_t tid, long set, void *data, size_t size)
{
	struct iovec iov = { data, size };

	return !ptrace(request, tid, set, &iov) && (set != NT_PRSTATUS || iov.iov_len == size);
}

static bool load_xstate(struct model *model, pid_t tid)
{
	struct xstate *xstate = &model->start.xstate;
	u64 mask = model->core->xsave_mask;

	memset(xstate, 0, sizeof(*xstate));
	if (!mask)
		return transfer(PTRACE_GETREGSET, tid, NT_PRFPREG, xstate, 512);
	if (!transfer(PTRACE_GETREGSET, tid, NT_X86_XSTATE, xstate, sizeof(*xstate)))
		return false;
	xstate->present &= mask;
	return true;
}

bool x86_thread__load_stopped(struct model *model, pid_t tid, bool *usual_rounding)
{
	struct start *start = &model->start;
	struct stopped_regs r;

	if (!transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, &r, sizeof(r)) || r.cs != USER64_CS ||
	    (s64)r.call >= 0 || !load_xstate(model, tid))
		return false;
	*usual_rounding = (start->xstate.mxcsr & ~MXCSR_STATUS) == USUAL_MXCSR &&
			  start->xstate.x87_control == USUAL_X87_CONTROL;
	if (!x86_thread__load_sample(model, tid,
				     (const u64[]){ r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp,
						    r.rsp, r.ip, r.flags, r.r8, r.r9, r.r10, r.r11,
						    r.r12, r.r13, r.r14, r.r15 },
				     *usual_rounding))
		return false;
	start->thread_pointer = r.fs_base;
	start->complete = true;
	return true;
}

void x86_thread__restart_call(pid_t tid)
{
	struct stopped_regs r;

	if (!transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, &r, sizeof(r)) || r.cs != USER64_CS ||
	    (s64)r.rax != -EINTR)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(restartable_calls); i++) {
		if (r.call != restartable_calls[i])
			continue;
		/* The kernel makes this EINTR again if a signal handler is due to run. */
		r.rax = -ERESTARTNOHAND;
		transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, &r, sizeof(r));
	}
}

/*
 * glibc tells the kernel of each thread's list of robust mutexes, whose head is a little way
 * into the block that %fs points at. That block's first and third words are its own address.
 */
u64 x86_thread__pointer(struct model *model)
{
	const u64 alignment = 64, reach = 1024;
	size_t size;
	u64 head = 0;

	if (model->start.complete || syscall(SYS_get_robust_list, model->start.tid, &head, &size))
		return 0;
	for (u64 at = head & -alignment; at && head - at < reach; at -= alignment) {
		const u64 *words = x86_model__access(model, at, 3 * sizeof(*words), false);

		if (!words)
			break;
		if (words[0] == at && words[2] == at)
			return at;
	}
	return 0;
}
