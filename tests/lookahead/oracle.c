// SPDX-License-Identifier: GPL-2.0
/*
 * oracle [--stopped] SAMPLES DEPTH GAP_US COMMAND...
 *
 * Judges look-ahead by the real CPU. About every GAP_US it stops a one-thread program, runs
 * ahead of it as the recorder would, and then single-steps it through the same branches. A run
 * starts from the registers of a timer's sample or, with --stopped, from all that a stop gives.
 * Prints "SAMPLES FULL BRANCHES WRONG", FULL being the samples that reached DEPTH.
 */
#include <stdio.h>

#ifdef __x86_64__
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <Zydis/Zydis.h>
#include "arch/arch.h"
#include "util/record/lookahead/engine/runner.h"

#define LOADING_US 10000

struct oracle {
	pid_t pid;
	struct runner *runner;
	bool stopped; /* runs start from all the registers, not from those of a sample */
	struct page_history history;
	ZydisDecoder decoder;
	u64 epoch;
	int signal; /* held back while stepping */
	unsigned long samples, full, branches, wrong;
};

static u64 read_ip(pid_t pid)
{
	return ptrace(PTRACE_PEEKUSER, pid, offsetof(struct user_regs_struct, rip), 0);
}

/* False if the instruction faults, or the program ends. */
static bool step(struct oracle *oracle)
{
	int status;

	for (;;) {
		ptrace(PTRACE_SINGLESTEP, oracle->pid, 0, 0);
		if (waitpid(oracle->pid, &status, 0) < 0 || !WIFSTOPPED(status))
			return false;
		if (WSTOPSIG(status) == SIGTRAP)
			return true;
		oracle->signal = WSTOPSIG(status);
		if (oracle->signal == SIGSEGV || oracle->signal == SIGFPE ||
		    oracle->signal == SIGILL)
			return false;
	}
}

/* The length of the instruction at @ip if it is a branch, else 0. */
static int branch_length(struct oracle *oracle, u64 ip)
{
	u8 bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
	struct iovec here = { bytes, sizeof(bytes) }, there = { (void *)ip, sizeof(bytes) };
	ssize_t got = process_vm_readv(oracle->pid, &here, 1, &there, 1, 0);
	ZydisDecodedInstruction insn;

	if (got <= 0 ||
	    !ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&oracle->decoder, NULL, bytes, got, &insn)))
		return 0;
	return insn.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE ? 0 : insn.length;
}

/* Stepping is so slow that the vDSO often finds the clock updated, and reads it again. */
static bool is_in_vdso(struct oracle *oracle, u64 ip)
{
	struct maps *maps = &oracle->runner->memory.maps;
	const struct vma *map = maps__find(maps, ip);
	char name[PATH_MAX] = "";

	if (map)
		maps__name(maps, map, name);
	return !strcmp(name, "[vdso]");
}

/* How many of the run's branches the thread really takes, before the first that differs. */
static size_t follow(struct oracle *oracle, const struct model_run *run)
{
	u64 ip = read_ip(oracle->pid), next;
	size_t nr = 0;

	for (; nr < run->nr; ip = next) {
		const struct model_branch *expected = &run->branches[nr];
		int length = branch_length(oracle, ip);
		bool same;

		if (!step(oracle))
			break;
		next = read_ip(oracle->pid);
		same = length && ip == expected->from && next == expected->to;
		if (!same && length && next != ip + length && is_in_vdso(oracle, ip)) {
			/* The two must leave it in the same way. */
			while (nr < run->nr && is_in_vdso(oracle, run->branches[nr].to))
				nr++;
			if (nr == run->nr || is_in_vdso(oracle, next))
				continue;
			same = next == run->branches[nr].to;
		}
		if (same)
			nr++;
		else if (length && next != ip + length)
			break;
	}
	if (nr < run->nr)
		fprintf(stderr, "branch %zu is not %#" PRIx64 " -> %#" PRIx64 ": at %#" PRIx64 "\n",
			nr, run->branches[nr].from, run->branches[nr].to, ip);
	return nr;
}

static bool run_ahead(struct oracle *oracle, const struct task *task)
{
	struct runner *runner = oracle->runner;
	struct model_registers regs;

	if (!runner->ops->read_stopped(task->tid, &regs))
		return false;
	/* What a stop gives starts with the registers of a sample. */
	if (oracle->stopped ?
		    !runner->ops->load_stopped(runner->model, &regs) :
		    !runner->ops->load_sample(runner->model, regs.words, task->robust_list))
		return false;
	runner__run(runner, task, NULL, ++oracle->epoch, -1);
	return true;
}

static void judge(struct oracle *oracle)
{
	const struct model_run *run = &oracle->runner->run;
	struct task task;

	if (!task__open(&task, oracle->pid, oracle->pid) && run_ahead(oracle, &task)) {
		oracle->samples++;
		oracle->full += run->end == MODEL_DEPTH;
		oracle->branches += run->nr;
		oracle->wrong += run->nr - follow(oracle, run);
	}
	task__close(&task);
}

/* Until the program has had @us more of CPU time, however loaded the machine is, or has ended. */
static void let_run(pid_t pid, unsigned int us)
{
	struct task_usage start, now;
	siginfo_t ended = {};

	if (!task__read_usage(pid, pid, &start))
		return;
	do
		usleep(us);
	while (!waitid(P_PID, pid, &ended, WEXITED | WNOHANG | WNOWAIT) && !ended.si_pid &&
	       task__read_usage(pid, pid, &now) && now.runtime - start.runtime < us * 500ULL);
}

/* Until there are enough samples, or the program ends. */
static void watch(struct oracle *oracle, char **command, unsigned long samples, int gap)
{
	int status;

	oracle->pid = vfork(); /* NOLINT: we are not to stop it before its exec */
	if (!oracle->pid) {
		execvp(command[0], command);
		_exit(127);
	}
	let_run(oracle->pid, LOADING_US);
	while (oracle->samples < samples) {
		let_run(oracle->pid, gap / 2 + rand() % gap);
		ptrace(PTRACE_SEIZE, oracle->pid, 0, PTRACE_O_EXITKILL);
		ptrace(PTRACE_INTERRUPT, oracle->pid, 0, 0);
		if (waitpid(oracle->pid, &status, 0) < 0 || !WIFSTOPPED(status)) {
			if (status)
				exit(1);
			return;
		}
		oracle->signal = status >> 16 ? 0 : WSTOPSIG(status);
		if (!oracle->signal)
			judge(oracle);
		ptrace(PTRACE_DETACH, oracle->pid, 0, oracle->signal);
	}
	kill(oracle->pid, SIGKILL);
	waitpid(oracle->pid, NULL, 0);
}

int main(int argc, char **argv)
{
	static struct oracle oracle;
	unsigned long samples;
	struct error err;
	cpu_set_t one;
	FILE *result;

	oracle.stopped = argc > 1 && !strcmp(argv[1], "--stopped");
	argc -= oracle.stopped;
	argv += oracle.stopped;
	if (argc < 5)
		return 129;
	samples = atol(argv[1]);
	if (runner__new(&oracle.runner, arch__host()->model, atol(argv[2]), &oracle.history,
			&err)) {
		fprintf(stderr, "%s\n", err.msg);
		return 1;
	}
	pages__find_clock();
	ZydisDecoderInit(&oracle.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	/* Stepping is much faster on one CPU. */
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	result = fdopen(dup(STDOUT_FILENO), "w");
	if (!result || !freopen("/dev/null", "w", stdout))
		return 1;

	for (int runs = 0; runs < 100 && oracle.samples < samples; runs++)
		watch(&oracle, argv + 4, samples, atoi(argv[3]));
	fprintf(result, "%lu %lu %lu %lu\n", oracle.samples, oracle.full, oracle.branches,
		oracle.wrong);
	return fclose(result);
}

#else

int main(void)
{
	fputs("needs x86-64\n", stderr);
	return 2;
}

#endif
