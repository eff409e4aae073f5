// SPDX-License-Identifier: GPL-2.0
/* Running translated code on this CPU. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>
#include <sys/mman.h>
#include <linux/kernel.h>
#include "arch/x86/model/model.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <x86intrin.h>

#define STACK_SIZE (128 << 10) /* a signal's frame goes here too */
#define XSAVE_UP_TO_AVX512 0xe7

extern const u8 x86_runtime[], x86_runtime_end[];
void x86_core__resume(struct core *core);

static const int fault_signals[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL };
static struct sigaction other_handlers[NSIG];
static unsigned int xsave_offsets[8];
static __thread struct model *running;

/* An instruction that would fault in the thread, such as a division by zero, faults here too. */
static void on_fault(int sig, siginfo_t *info, void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	const u8 *ip = (const u8 *)regs[REG_RIP];

	if (running && info->si_code > 0 && ip >= running->cache->start &&
	    ip < running->cache->end) {
		regs[REG_RIP] = (greg_t)(running->cache->start + HELPER_FAULT * HELPER_SIZE);
		regs[REG_RSP] = (greg_t)running->core - 16;
		return;
	}
	/* A fault of our own comes again by itself. */
	if (sigaction(sig, &other_handlers[sig], NULL))
		_exit(128 + sig);
	if (info->si_code <= 0)
		raise(sig);
}

static void set_up_once(void)
{
	unsigned int size, ecx, edx;
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO };

	for (size_t i = 0; i < ARRAY_SIZE(fault_signals); i++)
		sigaction(fault_signals[i], &action, &other_handlers[fault_signals[i]]);
	for (size_t i = 0; i < ARRAY_SIZE(xsave_offsets); i++)
		__get_cpuid_count(0xd, i, &size, &xsave_offsets[i], &ecx, &edx);
}

static u64 xsave_mask(void)
{
	unsigned int eax, ebx, ecx, edx;

	if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_OSXSAVE))
		return 0;
	asm("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
	return eax & XSAVE_UP_TO_AVX512;
}

int x86_host__init(struct model *model, struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
	struct model_cache *cache = model->cache;
	u8 *data;

	if (!cache->write(cache, cache->start, x86_runtime, x86_runtime_end - x86_runtime))
		return error__errno(err, "cannot write generated code: %m");
	data = mmap(NULL, STACK_SIZE + sizeof(struct core), PROT_READ | PROT_WRITE, flags, -1, 0);
	if (data == MAP_FAILED)
		return error__errno(err, "cannot map a stack for generated code: %m");
	model->core = (struct core *)(data + STACK_SIZE);
	model->core->xsave_mask = xsave_mask();
	pthread_once(&once, set_up_once);
	return 0;
}

void x86_host__exit(struct model *model)
{
	if (model->core)
		munmap((u8 *)model->core - STACK_SIZE, STACK_SIZE + sizeof(struct core));
}

void x86_host__resume(struct model *model)
{
	running = model;
	x86_core__resume(model->core);
	running = NULL;
}

u8 *x86_host__first_block(const struct model *model)
{
	return model->cache->start + round_up(x86_runtime_end - x86_runtime, MODEL_PAGE);
}

size_t x86_host__xsave_offset(unsigned int nr)
{
	return xsave_offsets[nr];
}

u64 x86_host__clock(u32 *cpu)
{
	return cpu ? __rdtscp(cpu) : __rdtsc();
}

#else

int x86_host__init(struct model *model __maybe_unused, struct error *err)
{
	return error__set(err, -ENOTSUP, "this build cannot run x86-64 code");
}

void x86_host__exit(struct model *model __maybe_unused)
{
}

void x86_host__resume(struct model *model __maybe_unused)
{
}

u8 *x86_host__first_block(const struct model *model)
{
	return model->cache->start;
}

size_t x86_host__xsave_offset(unsigned int nr __maybe_unused)
{
	return 0;
}

u64 x86_host__clock(u32 *cpu __maybe_unused)
{
	return 0;
}

#endif
