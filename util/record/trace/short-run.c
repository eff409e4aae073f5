// SPDX-License-Identifier: GPL-2.0
#include <asm/termbits.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <linux/futex.h>
#include <linux/kernel.h>
#include "arch/arch.h"
#include "arch/code.h"
#include "util/base/clock.h"
#include "util/base/debug.h"
#include "util/base/file.h"
#include "util/perfdata/datafile.h"
#include "util/record/lookahead/engine/runner.h"
#include "util/record/session/synth.h"
#include "util/record/trace/short-run.h"
#include "util/symbol/elf-file.h"

/* A longer program runs for about a millisecond, and so gets samples. */
#define MAX_BRANCHES (2 << 20)
#define MAX_CALLS 500
/* Binding one symbol lazily takes about 20 steps, and libstdc++ binds dozens as it starts. */
#define MAX_STEPS 10000
/* Look-ahead reads no page that is absent, so a program's mappings are read first, up to this size. */
#define MAX_MAPPED (16 << 20)
#define STACK_DEPTH 2000
/* The kernel's ids count up from 1. */
#define EVENT_ID (1ULL << 62)
#define SYSCALL_STOP (SIGTRAP | 0x80)
#define EXEC_STOP (SIGTRAP | PTRACE_EVENT_EXEC << 8)

struct short_run {
	struct source source, *sampler;
	struct plan plan; /* This shares the sampler's events, and adds one. */
	struct plan_event *event;
	struct recording *rec;
	const struct arch *arch;
	pid_t pid;
	u64 entry; /* This is the address of the program's first instruction. */
	bool traced;
	int wakeup; /* This is always readable, so that the first drain comes at once. */

	int signal; /* This signal has stopped the program, and is still to be delivered. */
	int nr_calls, nr_steps;
	VEC(struct model_branch) branches; /* A pair of zeros stands for a system call. */
};

/* As in look-ahead's workers, the runner lasts as long as the process. */
static struct runner *runner;
static struct page_history history;

static struct short_run *to_short_run(struct source *source)
{
	return container_of(source, struct short_run, source);
}

/* These calls start no other task, and the recorder can wait for them. */
static bool is_brief(const struct model_call *call, bool loading)
{
#ifdef __x86_64__
	static const long brief[] = {
		SYS_access,	     SYS_arch_prctl,	 SYS_brk,
		SYS_clock_gettime,   SYS_close,		 SYS_fstat,
		SYS_getpid,	     SYS_getrandom,	 SYS_gettid,
		SYS_lseek,	     SYS_madvise,	 SYS_mmap,
		SYS_mprotect,	     SYS_mremap,	 SYS_munmap,
		SYS_newfstatat,	     SYS_pread64,	 SYS_prlimit64,
		SYS_readlink,	     SYS_readlinkat,	 SYS_rseq,
		SYS_rt_sigaction,    SYS_rt_sigprocmask, SYS_set_robust_list,
		SYS_set_tid_address, SYS_uname,		 SYS_write,
		SYS_writev,
	};

	for (size_t i = 0; i < ARRAY_SIZE(brief); i++)
		if (call->nr == brief[i])
			return true;
#endif
	/* pthread_once() wakes any waiters, and stdio asks whether a device is a terminal. */
	if (call->nr == SYS_futex)
		return (call->args[1] & FUTEX_CMD_MASK) == FUTEX_WAKE;
	if (call->nr == SYS_ioctl)
		return (u32)call->args[1] == TCGETS || (u32)call->args[1] == TCGETS2;
	return loading &&
	       (call->nr == SYS_openat || call->nr == SYS_read || call->nr == SYS_getcwd);
}

/* Return why the program has stopped, or 0 if it has ended. Its exit is left for the recorder. */
static int short_run__wait(struct short_run *run)
{
	siginfo_t info = {};

	if (TEMP_FAILURE_RETRY(waitid(P_PID, run->pid, &info, WEXITED | WSTOPPED | WNOWAIT)) ||
	    info.si_code != CLD_TRAPPED)
		return 0;
	run->signal = info.si_status < NSIG ? info.si_status : 0;
	return info.si_status;
}

static int short_run__resume(struct short_run *run, enum __ptrace_request request)
{
	return ptrace(request, run->pid, 0, 0) ? 0 : short_run__wait(run);
}

/* Return whether the program has stopped at a trap of ours, of the kind @code. */
static bool short_run__has_trapped(struct short_run *run, int code)
{
	siginfo_t info;

	if (run->signal != SIGTRAP || ptrace(PTRACE_GETSIGINFO, run->pid, 0, &info) ||
	    info.si_code != code)
		return false;
	run->signal = 0;
	return true;
}

/* The program has stopped at the start of a system call. Return it, or one whose number is -1. */
static struct model_call short_run__call(const struct short_run *run)
{
	struct model_call call;

	if (!run->arch->model->read_call(run->pid, &call))
		call.nr = -1;
	return call;
}

static bool short_run__finish_call(struct short_run *run, bool loading)
{
	const struct model_call call = short_run__call(run);

	if (run->nr_calls++ < MAX_CALLS && is_brief(&call, loading))
		return short_run__resume(run, PTRACE_SYSCALL) == SYSCALL_STOP;
	pr_debug("not a short run: gave up at system call number %ld", call.nr);
	return false;
}

static u64 entry_point(pid_t pid)
{
	u64 entry = 0;
	char path[64], *data;
	size_t size;

	snprintf(path, sizeof(path), "/proc/%d/auxv", pid);
	if (file__read(path, 1 << 16, &data, &size, NULL))
		return 0;
	for (const Elf64_auxv_t *aux = (void *)data; (char *)(aux + 1) <= data + size; aux++)
		if (aux->a_type == AT_ENTRY)
			entry = aux->a_un.a_val;
	free(data);
	return entry;
}

/* The dynamic loader reads the CPU's counter, which look-ahead cannot follow, so it is left out. */
static bool short_run__load(struct short_run *run)
{
	int stop;

	if (short_run__wait(run) != EXEC_STOP ||
	    short_run__resume(run, PTRACE_SYSCALL) != SYSCALL_STOP)
		return false;
	run->entry = entry_point(run->pid);
	if (!run->entry || !run->arch->code->set_breakpoint(run->pid, run->entry))
		return false;
	do
		stop = short_run__resume(run, PTRACE_SYSCALL);
	while (stop == SYSCALL_STOP && short_run__finish_call(run, true));
	run->arch->code->set_breakpoint(run->pid, 0);
	return short_run__has_trapped(run, TRAP_HWBKPT);
}

static void touch_pages(const struct task *task)
{
	char *maps = file__read_text("/proc/%d/maps", task->pid), byte;
	u64 room = MAX_MAPPED;

	for (char *rest = maps; rest;) {
		struct vma vma;

		if (vma__parse(&vma, strsep(&rest, "\n")) || !(vma.flags & VMA_READ) ||
		    vma.flags & VMA_SHARED || vma.end - vma.start > room)
			continue;
		room -= vma.end - vma.start;
		for (u64 page = vma.start; page < vma.end; page += MODEL_PAGE)
			if (pread(task->fds[TASK_MEM], &byte, 1, page) != 1)
				break;
	}
	free(maps);
}

static bool short_run__step(struct short_run *run)
{
	if (run->nr_steps++ >= MAX_STEPS)
		return false;
	short_run__resume(run, PTRACE_SINGLESTEP);
	return short_run__has_trapped(run, TRAP_TRACE);
}

/* Leave the path from where the program has stopped in the runner. */
static bool short_run__look_ahead(struct short_run *run, bool has_new_pages)
{
	struct model_registers regs;
	struct task task;
	bool ready = !task__open(&task, run->pid, run->pid) &&
		     run->arch->model->read_stopped(run->pid, &regs) &&
		     run->arch->model->load_stopped(runner->model, &regs);

	if (ready && has_new_pages)
		touch_pages(&task);
	if (ready)
		runner__run(runner, &task, NULL, run->nr_calls + 1, UINT64_MAX);
	task__close(&task);
	return ready;
}

/* Let the program run until it has taken the last branch of @path. */
static bool short_run__catch_up(struct short_run *run, const struct model_run *path)
{
	const struct model_branch *last = &path->branches[path->nr - 1];
	struct model_registers regs;
	size_t times = 0;

	for (size_t i = 0; i < path->nr; i++)
		times += !memcmp(&path->branches[i], last, sizeof(*last));
	if (times > MAX_STEPS || !run->arch->code->set_breakpoint(run->pid, last->from))
		return false;
	while (times) {
		short_run__resume(run, PTRACE_SYSCALL);
		if (!short_run__has_trapped(run, TRAP_HWBKPT) || !short_run__step(run) ||
		    !run->arch->model->read_stopped(run->pid, &regs))
			break;
		times -= regs.ip == last->to;
	}
	run->arch->code->set_breakpoint(run->pid, 0);
	return !times;
}

/*
 * Add the branches up to the next system call. Returns false if they are not all known. The program
 * itself is stepped over the few instructions that look-ahead does not run, as in setjmp().
 */
static bool short_run__add_stretch(struct short_run *run, bool has_new_pages)
{
	const struct model_run *path = &runner->run;

	while (short_run__look_ahead(run, has_new_pages) &&
	       run->branches.nr + path->nr <= MAX_BRANCHES) {
		vec__append(&run->branches, path->branches, path->nr);
		if (path->end == MODEL_SYSCALL) {
			vec__add(&run->branches);
			return true;
		}
		if (path->end != MODEL_UNMODELLED ||
		    !(path->nr ? short_run__catch_up(run, path) : short_run__step(run)))
			break;
		has_new_pages = false;
	}
	pr_debug("not a short run: gave up after %zu branches", run->branches.nr);
	return false;
}

/* Returns true if the program has got to its exit, with all of its branches known. */
static bool short_run__follow(struct short_run *run)
{
	long call = -1;

	if (!short_run__load(run))
		return false;
	pages__find_clock();
	if (runner__new(&runner, run->arch->model, MAX_BRANCHES, &history, NULL))
		return false;
	while (short_run__add_stretch(run, call != SYS_write) &&
	       short_run__resume(run, PTRACE_SYSCALL) == SYSCALL_STOP) {
		call = short_run__call(run).nr;
		if (call == SYS_exit_group)
			return true;
		/* Look-ahead cannot start from within the call. */
		if (!short_run__finish_call(run, false) || !short_run__step(run))
			return false;
	}
	return false;
}

static void short_run__write_stack(struct short_run *run, const struct model_branch *branches,
				   size_t nr, u64 time)
{
	struct stack_sample {
		struct sample_head head;
		u64 nr;
		struct {
			u64 from, to, flags;
		} entries[];
	} * sample;
	size_t size = sizeof(*sample) + nr * sizeof(*sample->entries);

	sample = xcalloc(1, size);
	sample->head = (struct sample_head){ { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, size },
					     EVENT_ID,
					     branches[nr - 1].to,
					     run->pid,
					     run->pid,
					     time };
	sample->nr = nr;
	for (size_t i = 0; i < nr; i++) {
		/* A sample counts for the binary at its address, which should be the program. */
		if (llabs((s64)(branches[i].to - run->entry)) <
		    llabs((s64)(sample->head.ip - run->entry)))
			sample->head.ip = branches[i].to;
		sample->entries[i].from = branches[nr - 1 - i].from;
		sample->entries[i].to = branches[nr - 1 - i].to;
	}
	recording__write(run->rec, &sample->head.header);
	free(sample);
}

static void short_run__write(struct short_run *run)
{
	const struct model_branch *branches = run->branches.v;
	u64 time = clock__now();
	size_t first = 0;

	recording__keep_only(run->rec, EVENT_ID);
	synth__process(run->rec, run->pid, time, NULL);
	for (size_t i = 0; i < run->branches.nr; i++) {
		if (branches[i].to && i - first < STACK_DEPTH)
			continue;
		if (i > first)
			short_run__write_stack(run, branches + first, i - first, time);
		/* The next stack repeats a branch, or the code between the two would be in neither. */
		first = branches[i].to ? i - 1 : i + 1;
	}
}

static int short_run__start(struct source *source, struct recording *rec, struct error *err)
{
	struct short_run *run = to_short_run(source);
	int ret = run->sampler->ops->start(run->sampler, rec, err);

	run->rec = rec;
	run->traced = !ret && !ptrace(PTRACE_SEIZE, run->pid, 0,
				      PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD);
	vec__append(&source->fds, run->sampler->fds.v, run->sampler->fds.nr);
	vec__push(&source->fds, run->wakeup);
	return ret;
}

static int short_run__drain(struct source *source, struct error *err)
{
	struct short_run *run = to_short_run(source);

	if (run->traced) {
		if (short_run__follow(run))
			short_run__write(run);
		ptrace(PTRACE_DETACH, run->pid, 0, run->signal);
		run->traced = false;
		vec__exit(&run->branches);
	}
	source->fds.nr = run->sampler->fds.nr;
	return run->sampler->ops->drain(run->sampler, err);
}

static int short_run__stop(struct source *source, struct error *err)
{
	struct short_run *run = to_short_run(source);

	/* With no drain before this, the program waits after its exec, unless that has failed. */
	if (run->traced && short_run__wait(run))
		ptrace(PTRACE_DETACH, run->pid, 0, run->signal);
	return run->sampler->ops->stop(run->sampler, err);
}

static void short_run__delete(struct source *source)
{
	struct short_run *run = to_short_run(source);

	vec__exit(&run->event->ids);
	free(run->event->name);
	vec__exit(&run->plan.events);
	vec__exit(&source->fds);
	close(run->wakeup);
	run->sampler->ops->delete (run->sampler);
	free(run);
}

/* A tracer would cost a set-uid program its privileges. */
static bool is_worth_tracing(const struct target *target)
{
	struct elf_file *file;
	char path[PATH_MAX];
	struct stat st;
	bool has_dwarf;

	if (!target->workload || target->delayed || !target__find_command(target, path) ||
	    stat(path, &st) || st.st_mode & (S_ISUID | S_ISGID) ||
	    getxattr(path, "security.capability", NULL, 0) >= 0 ||
	    elf_file__open(path, &file, NULL))
		return false;
	has_dwarf = elf_file__has_dwarf(file);
	elf_file__close(file);
	return has_dwarf;
}

void short_run__add_to(struct source **source, const struct target *target)
{
	static const struct source_ops ops = { short_run__start, short_run__drain, short_run__stop,
					       short_run__delete };
	const struct arch *arch = arch__host();
	const struct plan *plan = (*source)->plan;
	struct short_run *run;

	if (!arch->model || !arch->code->set_breakpoint || !is_worth_tracing(target))
		return;
	run = xcalloc(1, sizeof(*run));
	*run = (struct short_run){ .source = { &ops, &run->plan,
					       .needs_orphans = (*source)->needs_orphans },
				   .sampler = *source,
				   .plan = *plan,
				   .arch = arch,
				   .pid = target->workload,
				   .wakeup = eventfd(1, EFD_CLOEXEC) };
	memset(&run->plan.events, 0, sizeof(run->plan.events));
	vec__append(&run->plan.events, plan->events.v, plan->events.nr);
	run->event = plan__add(&run->plan, SHORT_RUN_EVENT,
			       &(struct perf_event_attr){
				       .type = PERF_TYPE_HARDWARE,
				       .config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
				       .sample_period = STACK_DEPTH,
				       .sample_type = PLAN_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK,
				       .branch_sample_type = PERF_SAMPLE_BRANCH_ANY |
							     PERF_SAMPLE_BRANCH_USER,
				       .exclude_kernel = 1,
				       .sample_id_all = 1,
			       },
			       NULL);
	vec__push(&run->event->ids, EVENT_ID);
	*source = &run->source;
}
