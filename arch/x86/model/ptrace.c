// SPDX-License-Identifier: GPL-2.0
/* Reading and writing the registers of a thread in a ptrace stop. arch/model.h has the contracts. */
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <linux/kernel.h>
#include "arch/x86/model/model.h"

#define USER64_CS 0x33
#define FXSAVE_SIZE 512
#define SYSCALL_INSN 0x050f
#define SYSCALL_SIZE 2
#define CALL_EXECVE 59

/* NT_PRSTATUS, spelt out so that every host can compile it. */
struct regset {
	u64 r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi;
	s64 call; /* the number of the system call that the thread is in, or negative */
	u64 ip, cs, flags, rsp, ss, fs_base, gs_base, ds, es, fs, gs;
};

/* Returns the number of bytes that were copied, or 0. */
static size_t transfer(int request, pid_t tid, long set, void *data, size_t size)
{
	struct iovec iov = { data, size };

	return ptrace(request, tid, set, &iov) ? 0 : iov.iov_len;
}

/* This fails for a 32-bit thread too. */
static bool regset__get(struct regset *r, pid_t tid)
{
	return transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, r, sizeof(*r)) == sizeof(*r) &&
	       r->cs == USER64_CS;
}

bool x86_ptrace__read_registers(pid_t tid, struct model_registers *regs)
{
	u64 *xstate = regs->words + STOPPED_XSTATE;
	struct regset r;

	if (!regset__get(&r, tid) || r.call >= 0)
		return false;
	*regs = (struct model_registers){ r.ip,
					  { r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp,
					    r.ip, r.flags, r.r8, r.r9, r.r10, r.r11, r.r12, r.r13,
					    r.r14, r.r15, [STOPPED_FS_BASE] = r.fs_base } };
	return transfer(PTRACE_GETREGSET, tid, NT_X86_XSTATE, xstate, XSTATE_SIZE) ||
	       transfer(PTRACE_GETREGSET, tid, NT_PRFPREG, xstate, FXSAVE_SIZE);
}

static bool is_syscall_insn(pid_t tid, u64 addr)
{
	return (u16)ptrace(PTRACE_PEEKTEXT, tid, addr, 0) == SYSCALL_INSN;
}

bool x86_ptrace__read_call(pid_t tid, struct model_call *call)
{
	struct regset r;

	if (!regset__get(&r, tid) || r.call < 0)
		return false;
	*call = (struct model_call){ .nr = r.call,
				     .args = { r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9 },
				     .result = r.rax,
				     .ip = r.ip,
				     .sp = r.rsp };
	memcpy(call->saved, &r, sizeof(r));
	/* A call that is made with INT 0x80 has other numbers. An exec returns to a new program. */
	return (r.call == CALL_EXECVE && !r.rax) || is_syscall_insn(tid, r.ip - SYSCALL_SIZE);
}

bool x86_ptrace__return_from_call(pid_t tid, const struct model_call *call)
{
	struct regset r;

	memcpy(&r, call->saved, sizeof(r));
	r.rax = call->result;
	return transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, &r, sizeof(r));
}

bool x86_ptrace__issue_call(pid_t tid, const struct model_call *call)
{
	struct regset r;
	u64 *args[] = { &r.rdi, &r.rsi, &r.rdx, &r.r10, &r.r8, &r.r9 };

	memcpy(&r, call->saved, sizeof(r));
	for (size_t i = 0; i < ARRAY_SIZE(args); i++)
		*args[i] = call->args[i];
	r.rax = call->nr;
	r.ip = call->ip - SYSCALL_SIZE;
	r.call = -1;
	return transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, &r, sizeof(r));
}

u64 x86_ptrace__find_call_insn(pid_t tid, u64 addr, size_t size)
{
	for (u64 at = addr; at < addr + size; at++)
		if (is_syscall_insn(tid, at))
			return at + SYSCALL_SIZE;
	return 0;
}
