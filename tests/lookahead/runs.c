// SPDX-License-Identifier: GPL-2.0
/* Whole runs of small programs, placed in this process's own memory. */
#include "tests/tests.h"

#ifdef __x86_64__
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>
#include <x86intrin.h>
#include <sys/mman.h>
#include "arch/x86/model/model.h"
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/record/lookahead/engine/runner.h"

#define RX (PROT_READ | PROT_EXEC)
#define RW (PROT_READ | PROT_WRITE)

/* In the order of a sample. */
struct sampled_regs {
	u64 rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp, ip, flags, high[8];
};

static struct runner *runner;
static struct task self;
static struct page_history history;
static u64 epoch, deadline = -1;

static u8 *map(size_t pages, int prot)
{
	u8 *at = mmap(NULL, pages * MODEL_PAGE, prot, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
		      -1, 0);

	TEST_ASSERT(at != MAP_FAILED);
	return at;
}

#define PLACE(at, prot, text) place(at, prot, text, sizeof(text) - 1)

static u64 place(u8 *at, int prot, const char *text, size_t size)
{
	TEST_ASSERT(!mprotect(at, MODEL_PAGE, RW));
	memcpy(at, text, size);
	TEST_ASSERT(!mprotect(at, MODEL_PAGE, prot));
	return (u64)at;
}

static const struct model_run *run(size_t depth, struct sampled_regs regs)
{
	struct error err;

	if (!runner) {
		TEST_ASSERT_OK(runner__new(&runner, &x86_model_ops, depth, &history, &err), &err);
		TEST_ASSERT(!task__open(&self, getpid(), getpid()));
		pages__find_clock();
	}
	TEST_ASSERT(runner->ops->load_sample(runner->model, &regs.rax, self.robust_list));
	runner__run(runner, &self, NULL, epoch, deadline);
	return &runner->run;
}

#define EXPECT(result, branches, why)                     \
	do {                                              \
		const struct model_run *__run = (result); \
		TEST_ASSERT_EQUAL(__run->end, why);       \
		TEST_ASSERT_EQUAL(__run->nr, branches);   \
	} while (0)

/* 1: dec %ecx; jnz 1b; syscall */
#define COUNT_DOWN "\xff\xc9\x75\xfc\x0f\x05"
#define COUNT_DOWN_BY_TWOS "\x83\xe9\x02\x75\xfb\x0f\x05"

static int test__depth(void)
{
	u64 ip = PLACE(map(1, RW), RX, COUNT_DOWN);
	const struct model_run *result = run(1500, (struct sampled_regs){ .ip = ip, .rcx = 9999 });

	EXPECT(result, 1500, MODEL_DEPTH);
	for (size_t i = 0; i < result->nr; i++)
		TEST_ASSERT(result->branches[i].from == ip + 2 && result->branches[i].to == ip);
	for (u64 turns = TRACE_SIZE; turns < TRACE_SIZE + 3; turns++)
		EXPECT(run(0, (struct sampled_regs){ .ip = ip, .rcx = turns }), turns - 1,
		       MODEL_SYSCALL);
	return TEST_OK;
}

static int test__unknowns(void)
{
/* movd %xmm0,%eax; test %eax,%eax; js 1f; 1: */
#define BRANCH_ON_XMM0 "\x66\x0f\x7e\xc0\x85\xc0\x78\x00"
#define AFTER_JUMP(text, why)                                     \
	{                                                         \
		"\xeb\x00" text "\x0f\x05", sizeof(text) + 3, why \
	}
	static const struct {
		const char *text;
		size_t size;
		enum model_end why;
	} cases[] = {
		AFTER_JUMP("\x0f\xa2", MODEL_UNMODELLED), /* cpuid */
		AFTER_JUMP("\x0f\xc7\xf0", MODEL_UNMODELLED), /* rdrand %eax */
		AFTER_JUMP("\xcd\x80", MODEL_UNMODELLED), /* int $0x80 */
		AFTER_JUMP("\xfd", MODEL_UNMODELLED), /* std */
		AFTER_JUMP("\x0f\x01\xef", MODEL_UNMODELLED), /* wrpkru */
		AFTER_JUMP("\x8e\xe0", MODEL_UNMODELLED), /* mov %eax,%fs */
		AFTER_JUMP("\xf3\x90", MODEL_SPINS), /* pause */
		AFTER_JUMP("\xf7\xf1", MODEL_FAULT), /* div %ecx */
		AFTER_JUMP("\x8b\x00", MODEL_UNREADABLE), /* mov (%rax),%eax */
		AFTER_JUMP("\x89\x05\x00\x00\x00\x00", MODEL_FAULT), /* mov %eax,0(%rip) */
		AFTER_JUMP(BRANCH_ON_XMM0, MODEL_UNKNOWN),
		/* movd %xmm0,%eax; and then nothing, or mov (%rax),%eax, or jmp *%rax */
		AFTER_JUMP("\x66\x0f\x7e\xc0", MODEL_SYSCALL),
		AFTER_JUMP("\x66\x0f\x7e\xc0\x8b\x00", MODEL_UNKNOWN),
		AFTER_JUMP("\x66\x0f\x7e\xc0\xff\xe0", MODEL_UNKNOWN),
		/* pxor %xmm0,%xmm0; addsd %xmm0,%xmm0, or addsd %xmm1,%xmm0 */
		AFTER_JUMP("\x66\x0f\xef\xc0\xf2\x0f\x58\xc0" BRANCH_ON_XMM0, MODEL_SYSCALL),
		AFTER_JUMP("\x66\x0f\xef\xc0\xf2\x0f\x58\xc1" BRANCH_ON_XMM0, MODEL_UNKNOWN),
		/* cvtsi2sd %eax,%xmm1; movapd %xmm1,%xmm0, which copies an unknown upper half too */
		AFTER_JUMP("\xf2\x0f\x2a\xc8\x66\x0f\x28\xc1" BRANCH_ON_XMM0, MODEL_SYSCALL),
		/* fld1; fucomip %st(1),%st; js 1f; 1: */
		AFTER_JUMP("\xd9\xe8\xdf\xe9\x78\x00", MODEL_UNKNOWN),
		AFTER_JUMP("\x64\x48\x8b\x04\x25\x00\x00\x00\x00",
			   MODEL_SYSCALL), /* mov %fs:0,%rax */
	};
	u8 *page = map(1, RW);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		printf("case %zu\n", i);
		EXPECT(run(10, (struct sampled_regs){ .ip = place(page, RX, cases[i].text,
								  cases[i].size) }),
		       1, cases[i].why);
	}
	return TEST_OK;
}

static int test__marks_in_memory(void)
{
	/* movsd %xmm0,(%rdi); 1: cmpb $0,(%rsi); js 1b; syscall */
	u64 spill = PLACE(map(1, RW), RX, "\xf2\x0f\x11\x07\x80\x3e\x00\x78\xfb\x0f\x05");
	/* The same, with movq $0,(%rdi) after the first store. */
	u64 overwrite = PLACE(map(1, RW), RX,
			      "\xf2\x0f\x11\x07\x48\xc7\x07\0\0\0\0\x80\x3e\x00\x78\xfb\x0f\x05");
	/* movsd %xmm0,(%rsi); rep movsb; 1: cmpb $0,-1(%rdi); js 1b; syscall */
	u64 copy = PLACE(map(1, RW), RX,
			 "\xf2\x0f\x11\x06\xf3\xa4\x80\x7f\xff\x00\x78\xfa\x0f\x05");
	u64 data = (u64)map(2, RW) + MODEL_PAGE - 4;

	for (int offset = -1; offset <= 8; offset++) {
		struct sampled_regs regs = { .ip = spill, .rdi = data, .rsi = data + offset };

		EXPECT(run(10, regs), 0, offset >= 0 && offset < 8 ? MODEL_UNKNOWN : MODEL_SYSCALL);
		regs.ip = overwrite;
		EXPECT(run(10, regs), 0, MODEL_SYSCALL);
	}
	for (u64 size = 8; size <= 9; size++)
		EXPECT(run(10,
			   (struct sampled_regs){
				   .ip = copy, .rsi = data + 64, .rdi = data + 128, .rcx = size }),
		       0, size == 8 ? MODEL_UNKNOWN : MODEL_SYSCALL);
	return TEST_OK;
}

static int test__masked_access(void)
{
	/* vmovq %rax,%xmm1; vpmaskmovd (%rdi),%ymm1,%ymm0; syscall */
	u64 vex = PLACE(map(1, RW), RX, "\xc4\xe1\xf9\x6e\xc8\xc4\xe2\x75\x8c\x07\x0f\x05");
	/* kmovd %eax,%k1; vmovdqu8 (%rdi),%ymm0{%k1}; vmovdqu8 %ymm0,(%rdi){%k1}; syscall */
	u64 evex =
		PLACE(map(1, RW), RX,
		      "\xc5\xfb\x92\xc8\x62\xf1\x7f\x29\x6f\x07\x62\xf1\x7f\x29\x7f\x07\x0f\x05");
	u8 *guard = map(2, RW) + MODEL_PAGE;
	struct sampled_regs regs = { .rdi = (u64)guard - 4, .rsp = (u64)map(1, RW) };

	if (!__builtin_cpu_supports("avx2"))
		test__skip("needs AVX2");
	TEST_ASSERT(!mprotect(guard, MODEL_PAGE, PROT_NONE));
	/* The masks select none of the bytes, the four before the guard page, and eight. */
	for (int bytes = 0; bytes <= 8; bytes += 4) {
		regs.ip = vex;
		regs.rax = bytes ? -1ULL >> (64 - 8 * bytes) : 0;
		EXPECT(run(10, regs), 0, bytes > 4 ? MODEL_FAULT : MODEL_SYSCALL);
		regs.ip = evex;
		regs.rax = (1 << bytes) - 1;
		if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
			EXPECT(run(10, regs), 0, bytes > 4 ? MODEL_FAULT : MODEL_SYSCALL);
	}
	return TEST_OK;
}

static int test__unknown_mask(void)
{
	/*
	 * vpcmpeqd %ymm0,%ymm0,%ymm0; vpxor %ymm2,%ymm0,%ymm1, which is unknown and not 0;
	 * vpmaskmovd %ymm0,%ymm1,(%rdi); 1: cmpb $0,(%rsi); js 1b; syscall
	 */
	u64 store = PLACE(
		map(1, RW), RX,
		"\xc5\xfd\x76\xc0\xc5\xfd\xef\xca\xc4\xe2\x75\x8e\x07\x80\x3e\x00\x78\xfb\x0f\x05");
	u8 *guard = map(3, RW) + MODEL_PAGE, *above = guard + MODEL_PAGE;
	/* The store begins at the first address, and a branch depends on the byte at the second. */
	const struct {
		u8 *stored, *tested;
		enum model_end why;
	} cases[] = {
		{ guard - 4, guard - 5, MODEL_SYSCALL },
		{ guard - 4, guard - 1, MODEL_UNKNOWN },
		{ above - 4, above + 27, MODEL_UNKNOWN },
		{ above - 4, above + 28, MODEL_SYSCALL },
	};

	if (!__builtin_cpu_supports("avx2"))
		test__skip("needs AVX2");
	TEST_ASSERT(!mprotect(guard, MODEL_PAGE, PROT_NONE));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct sampled_regs regs = { .ip = store,
					     .rdi = (u64)cases[i].stored,
					     .rsi = (u64)cases[i].tested };

		EXPECT(run(10, regs), 0, cases[i].why);
	}
	return TEST_OK;
}

static int test__data_as_target(void)
{
	u64 ip = PLACE(map(1, RW), RX, "\xff\xe0"); /* jmp *%rax */
	const u64 targets[] = { 0, 1, -2, -20, 0x7365637265742121, (u64)&epoch };

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		EXPECT(run(1, (struct sampled_regs){ .ip = ip, .rax = targets[i] }), 0,
		       MODEL_FAULT);
	return TEST_OK;
}

static u64 saved(u64 addr)
{
	return *(u64 *)(memory__page(&runner->memory, model__page_of(addr))->bytes +
			addr % MODEL_PAGE);
}

static int test__clock(void)
{
	/* rdtsc; mov %eax,(%rdi); mov %edx,4(%rdi); syscall */
	u64 ip = PLACE(map(1, RW), RX, "\x0f\x31\x89\x07\x89\x57\x04\x0f\x05");
	u64 data = (u64)map(2, RW), before = __rdtsc(), now;

	EXPECT(run(1000, (struct sampled_regs){ .ip = ip, .rdi = data }), 0, MODEL_SYSCALL);
	TEST_ASSERT(saved(data) >= before && saved(data) <= __rdtsc());

	/* call *%rax; hlt. Where the clock has no vDSO, this ends at a system call. */
	ip = PLACE(map(1, RW), RX, "\xff\xd0\xf4");
	before = clock__now();
	do
		run(0, (struct sampled_regs){
			       .ip = ip,
			       .rax = (u64)dlsym(dlopen("libc.so.6", RTLD_NOW), "clock_gettime"),
			       .rdi = CLOCK_MONOTONIC,
			       .rsi = data,
			       .rsp = data + 2 * MODEL_PAGE });
	while (runner->run.end == MODEL_SPINS);
	if (runner->run.end == MODEL_SYSCALL)
		test__skip("the vDSO cannot read this clock");
	TEST_ASSERT_EQUAL(runner->run.end, MODEL_FAULT);
	now = saved(data) * NSEC_PER_SEC + saved(data + 8);
	TEST_ASSERT(now >= before && now <= clock__now());
	return TEST_OK;
}

static int test__absent_pages(void)
{
	u64 ip = PLACE(map(1, RW), RX, "\x8b\x00\x0f\x05"); /* mov (%rax),%eax; syscall */
	int fd = memfd_create("file", 0);
	u8 *pages[2], resident;

	TEST_ASSERT(!ftruncate(fd, MODEL_PAGE));
	pages[0] = mmap(NULL, MODEL_PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pages[1] = mmap(NULL, MODEL_PAGE, RW, MAP_SHARED, fd, 0);
	for (size_t i = 0; i < ARRAY_SIZE(pages); i++) {
		const struct sampled_regs regs = { .ip = ip, .rax = (u64)pages[i] };

		EXPECT(run(1, regs), 0, MODEL_UNREADABLE);
		TEST_ASSERT(!mincore(pages[i], MODEL_PAGE, &resident) && !resident);
		*(volatile u8 *)pages[i] = 1;
		EXPECT(run(1, regs), 0, MODEL_SYSCALL);
	}
	return TEST_OK;
}

static u64 map_file(int fd, int flags)
{
	return (u64)mmap(NULL, MODEL_PAGE, RW, flags | MAP_POPULATE, fd, 0);
}

static int test__alias(void)
{
	/* incb (%rdi); cmpb $1,(%rsi); je 1f; 1: syscall. And the same, reading first. */
	u64 store = PLACE(map(1, RW), RX, "\xfe\x07\x80\x3e\x01\x74\x00\x0f\x05");
	u64 load = PLACE(map(1, RW), RX, "\x8a\x06\xfe\x07\x80\x3e\x01\x74\x00\x0f\x05");
	int fd = memfd_create("twice", 0);
	u64 first, second;

	TEST_ASSERT(!ftruncate(fd, MODEL_PAGE));
	first = map_file(fd, MAP_SHARED);
	second = map_file(fd, MAP_SHARED);
	EXPECT(run(9, (struct sampled_regs){ .ip = store, .rdi = first, .rsi = second }), 0,
	       MODEL_ALIASED);
	EXPECT(run(0, (struct sampled_regs){ .ip = load, .rdi = first, .rsi = second }), 0,
	       MODEL_ALIASED);
	EXPECT(run(0, (struct sampled_regs){ .ip = store, .rdi = first, .rsi = first }), 1,
	       MODEL_SYSCALL);
	/* A write to a private mapping shows nowhere else. */
	EXPECT(run(0, (struct sampled_regs){ .ip = store,
					     .rdi = map_file(fd, MAP_PRIVATE),
					     .rsi = second }),
	       0, MODEL_SYSCALL);
	return TEST_OK;
}

static int test__shared_memory(void)
{
	/* 1: dec %ecx; jnz 1b; mov (%rdi),%eax; jmp 2f; 2: jmp 3f; 3: syscall */
	u64 ip = PLACE(map(1, RW), RX, "\xff\xc9\x75\xfc\x8b\x07\xeb\x00\xeb\x00\x0f\x05");
	u8 *page = map(1, RW);
	struct sampled_regs regs = { .ip = ip, .rcx = 6, .rdi = (u64)page };

	EXPECT(run(100, regs), 7, MODEL_SYSCALL);
	self.state.has_siblings = true;
	EXPECT(run(0, regs), 7, MODEL_SYSCALL);
	TEST_ASSERT_EQUAL(runner->certain, 7);

	/* As if another thread had written before the run was checked. */
	page[0] = 1;
	memory__recheck(&runner->memory);
	TEST_ASSERT_EQUAL(runner->memory.certain, 5);
	TEST_ASSERT_EQUAL(runner->memory.stable, 5);
	/* The line may be another thread's own, until it changes under a run that is seen to use it. */
	EXPECT(run(0, regs), 7, MODEL_SYSCALL);
	TEST_ASSERT_EQUAL(runner->certain, 7);
	page[0] = 2;
	memory__recheck(&runner->memory);
	TEST_ASSERT_EQUAL(runner->memory.stable, 5);
	/* That line stays in doubt, as it could change and change back; the next does not. */
	EXPECT(run(0, regs), 7, MODEL_SYSCALL);
	TEST_ASSERT_EQUAL(runner->certain, 5);
	TEST_ASSERT_EQUAL(runner->stable, 7);
	regs.rdi += 64;
	EXPECT(run(0, regs), 7, MODEL_SYSCALL);
	TEST_ASSERT_EQUAL(runner->certain, 7);
	return TEST_OK;
}

static int test__patched_file(void)
{
	int fd = memfd_create("code", 0), mem = open("/proc/self/mem", O_WRONLY);
	struct sampled_regs regs = { .rcx = 6 };

	TEST_ASSERT(write(fd, COUNT_DOWN, sizeof(COUNT_DOWN)) > 0);
	regs.ip = (u64)mmap(NULL, MODEL_PAGE, RX, MAP_PRIVATE | MAP_POPULATE, fd, 0);
	EXPECT(run(100, regs), 5, MODEL_SYSCALL);
	EXPECT(run(0, regs), 5, MODEL_SYSCALL);
	if (pwrite(mem, COUNT_DOWN_BY_TWOS, sizeof(COUNT_DOWN_BY_TWOS), regs.ip) < 0)
		test__skip("this kernel lets no code be patched through /proc");
	EXPECT(run(0, regs), 2, MODEL_SYSCALL);
	return TEST_OK;
}

/* The estimated cycles of one turn of a loop. */
static u64 turn_cost(u64 ip, u64 data)
{
	EXPECT(run(20, (struct sampled_regs){ .ip = ip, .rbx = data }), 20, MODEL_DEPTH);
	return runner->run.cycles[10];
}

static int test__costs(void)
{
	u64 chase, least = -1;

	/* 1: inc %eax; jmp 1b */
	TEST_ASSERT(turn_cost(PLACE(map(1, RW), RX, "\xff\xc0\xeb\xfc"), 0) <= 2);
	/* 1: imul %eax,%eax; imul %eax,%eax; jmp 1b */
	TEST_ASSERT_EQUAL(turn_cost(PLACE(map(1, RW), RX, "\x0f\xaf\xc0\x0f\xaf\xc0\xeb\xf8"), 0),
			  7);
	/* 1: mov 2f(%rip),%eax; inc %eax; mov %eax,2f(%rip); jmp 1b. The next page starts at 2. */
	TEST_ASSERT_EQUAL(
		turn_cost(PLACE(map(2, RW), RX,
				"\x8b\x05\xfa\x0f\0\0\xff\xc0\x89\x05\xf2\x0f\0\0\xeb\xf0"),
			  0),
		8);
	/* 1: xor %edx,%edx; div %rbx; jmp 1b */
	TEST_ASSERT(turn_cost(PLACE(map(1, RW), RX, "\x31\xd2\x48\xf7\xf3\xeb\xf9"), 3) >=
		    runner->model->costs.divide);

	/* 1: mov (%rbx),%rbx; jmp 1b, through new pages and then through the same ones. */
	chase = PLACE(map(1, RW), RX, "\x48\x8b\x1b\xeb\xfb");
	/* One list in twenty has two pages in one slot of the history, which both stay new. */
	for (int lists = 0; lists < 8 && least >= 100; lists++) {
		u64 *list = (u64 *)map(200, RW), data = (u64)list;

		for (size_t page = 0; page < 150; page += 7)
			list[page * MODEL_PAGE / 8] = data + (page + 7) * MODEL_PAGE;
		TEST_ASSERT(turn_cost(chase, data) > 200);
		least = turn_cost(chase, data);
	}
	TEST_ASSERT(least < 100);
	return TEST_OK;
}

static int test__private_memory(void)
{
	/* 1: decq (%rdi); jnz 1b; syscall */
	u64 ip = PLACE(map(1, RW), RX, "\x48\xff\x0f\x75\xfb\x0f\x05"), count = 7;
	u8 *straddling = map(2, RW) + MODEL_PAGE - 3;

	memcpy(straddling, &count, sizeof(count));
	EXPECT(run(100, (struct sampled_regs){ .ip = ip, .rdi = (u64)straddling }), 6,
	       MODEL_SYSCALL);
	TEST_ASSERT(!memcmp(straddling, &count, sizeof(count)));
	return TEST_OK;
}

static int test__limits(void)
{
	/* 1: mov (%rdi),%eax; add $4096,%rdi; jmp 1b */
	u64 walk = PLACE(map(1, RW), RX, "\x8b\x07\x48\x81\xc7\x00\x10\x00\x00\xeb\xf5");
	/* 1: mov %rsi,%rdi; mov $65536,%ecx; rep stosb; jmp 1b */
	u64 fill = PLACE(map(1, RW), RX, "\x48\x89\xf7\xb9\x00\x00\x01\x00\xf3\xaa\xeb\xf4");
	u64 data = (u64)map(2 * MEMORY_PAGES, RW);

	EXPECT(run(4000, (struct sampled_regs){ .ip = walk, .rdi = data }), MEMORY_PAGES - 1,
	       MODEL_LIMIT);
	TEST_ASSERT_EQUAL(run(0, (struct sampled_regs){ .ip = fill, .rsi = data })->end,
			  MODEL_LIMIT);
	TEST_ASSERT(runner->run.nr > 10 && runner->run.nr < 1000);
	deadline = clock__now();
	EXPECT(run(0, (struct sampled_regs){ .ip = walk, .rdi = data }), 0, MODEL_LIMIT);
	return TEST_OK;
}

static int test__changed_code(void)
{
	u8 *page = map(1, RW);
	struct sampled_regs regs = { .ip = PLACE(page, RX, COUNT_DOWN), .rcx = 6 };

	epoch = 1;
	EXPECT(run(100, regs), 5, MODEL_SYSCALL);
	PLACE(page, RX, COUNT_DOWN_BY_TWOS);
	epoch++;
	EXPECT(run(0, regs), 2, MODEL_SYSCALL);

	/* Writable code can change within an epoch. */
	PLACE(page, RX | PROT_WRITE, COUNT_DOWN);
	EXPECT(run(0, regs), 5, MODEL_SYSCALL);
	/* movb $0x90,0(%rip); a jump that this has just destroyed */
	PLACE(page, RX | PROT_WRITE, "\xc6\x05\x00\x00\x00\x00\x90\xeb\xfe");
	EXPECT(run(0, regs), 0, MODEL_NEW_CODE);

	PLACE(page, RX, COUNT_DOWN);
	epoch++;
	EXPECT(run(0, regs), 5, MODEL_SYSCALL);
	TEST_ASSERT(!munmap(page, MODEL_PAGE));
	EXPECT(run(0, regs), 0, MODEL_UNREADABLE);
	return TEST_OK;
}

/* call 1f; 1: lea 2f(%rip), %rax; xchg (%rsp), %rax; add $20, %rax; jmp *%rax; 2: syscall; int3; ret */
#define FINDS_ITSELF \
	"\xe8\0\0\0\0\x48\x8d\x05\x0a\0\0\0\x48\x87\x04\x24\x48\x83\xc0\x14\xff\xe0\x0f\x05\xcc\xc3"

static u64 map_code(int fd)
{
	u8 *at = mmap(NULL, MODEL_PAGE, RX, MAP_PRIVATE | MAP_POPULATE, fd, 0);

	TEST_ASSERT(at != MAP_FAILED);
	return (u64)at;
}

/* Run the file's code at @ip, as if in a process of its own. Returns the bytes that it translated. */
static size_t run_as_program(u64 program, u64 ip)
{
	struct sampled_regs regs = { .ip = ip, .rsp = (u64)map(1, RW) + MODEL_PAGE };
	const u8 *before = runner->cache.view.next;

	self.state.program = program;
	EXPECT(run(0, regs), 3, MODEL_SYSCALL);
	TEST_ASSERT_EQUAL(runner->run.branches[0].from, ip);
	TEST_ASSERT_EQUAL(runner->run.branches[0].to, ip + 5);
	TEST_ASSERT_EQUAL(runner->run.branches[1].to, ip + 25);
	TEST_ASSERT_EQUAL(runner->run.branches[2].to, ip + 22);
	return runner->cache.view.next - before;
}

static int test__shared_code(void)
{
	int fd = memfd_create("code", 0);
	u64 first, second, patched;

	TEST_ASSERT(write(fd, FINDS_ITSELF, sizeof(FINDS_ITSELF)) == sizeof(FINDS_ITSELF));
	first = map_code(fd);
	second = map_code(fd);
	patched = PLACE((u8 *)map_code(fd), RX, COUNT_DOWN);
	run(100, (struct sampled_regs){});

	TEST_ASSERT(run_as_program(1, first) > 0);
	TEST_ASSERT_EQUAL(run_as_program(2, second), 0);
	/* One program has the file twice. */
	run_as_program(2, first);
	run_as_program(2, second);
	/* A process that has changed its copy neither gets the others' code nor spoils it. */
	self.state.program = 3;
	EXPECT(run(0, (struct sampled_regs){ .ip = patched, .rcx = 6 }), 5, MODEL_SYSCALL);
	run_as_program(1, first);
	run_as_program(4, second);
	return TEST_OK;
}

/* As kernels before 6.11 make us find them. */
static int test__maps_text(void)
{
	int fd = open("/proc/self/maps", O_RDONLY);
	u8 *pages = map(600, RW);
	struct maps maps = { .no_query = true };
	char name[PATH_MAX];

	for (size_t i = 0; i < 600; i += 3)
		TEST_ASSERT(!mprotect(pages + i * MODEL_PAGE, MODEL_PAGE, RX) &&
			    !munmap(pages + (i + 1) * MODEL_PAGE, MODEL_PAGE));
	maps__reset(&maps, fd);
	for (size_t i = 0; i < 600; i++) {
		const struct vma *found = maps__find(&maps, (u64)pages + i * MODEL_PAGE + i);

		if (i % 3 == 1)
			TEST_ASSERT(!found);
		else
			TEST_ASSERT(found &&
				    found->flags == (VMA_READ | (i % 3 ? VMA_WRITE : VMA_EXEC)));
	}
	maps__name(&maps, maps__find(&maps, (u64)test__maps_text), name);
	TEST_ASSERT_HAS(name, "perf");
	maps__exit(&maps);
	return TEST_OK;
}

DEFINE_SUITE(lookahead_runs, "look-ahead's runs", TEST_CASE("end at the depth", depth),
	     TEST_CASE("end where they cannot know", unknowns),
	     TEST_CASE("follow unknown values through memory", marks_in_memory),
	     TEST_CASE("pass a masked access beside a guard page", masked_access),
	     TEST_CASE("do so with an unknown mask too", unknown_mask),
	     TEST_CASE("never give data as a target", data_as_target),
	     TEST_CASE("read the clocks", clock), TEST_CASE("fault no page in", absent_pages),
	     TEST_CASE("end at a written page that is mapped twice", alias),
	     TEST_CASE("are doubted from memory that others change", shared_memory),
	     TEST_CASE("notice code that is patched through /proc", patched_file),
	     TEST_CASE("cost more where the code is slow", costs),
	     TEST_CASE("write only their own copy", private_memory),
	     TEST_CASE("have bounded memory and work", limits),
	     TEST_CASE("notice changed code", changed_code),
	     TEST_CASE("share a file's code between processes", shared_code),
	     TEST_CASE("find mappings on older kernels", maps_text));
#endif
