// SPDX-License-Identifier: GPL-2.0
/* Whole runs of small programs, placed in this process's own memory. */
#include "tests/tests.h"

#ifdef __x86_64__
#include <unistd.h>
#include <sys/mman.h>
#include "arch/x86/model/model.h"
#include "util/base/file.h"
#include "util/lookahead/runner.h"

#define RX (PROT_READ | PROT_EXEC)
#define RW (PROT_READ | PROT_WRITE)

/* In the order of a sample. */
struct sampled_regs {
	u64 rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp, ip, flags, high[8];
};

static struct runner *runner;
static struct task self;
static u64 epoch;

static u8 *map(size_t pages, int prot)
{
	u8 *at = mmap(NULL, pages * MODEL_PAGE, prot, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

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
		TEST_ASSERT_OK(runner__new(&runner, &x86_model_ops, depth, &err), &err);
		self.pid = self.tid = getpid();
		self.maps_fd = task__open(self.pid, self.tid, "maps");
	}
	TEST_ASSERT(runner->ops->load_sample(runner->model, self.tid, &regs.rax, false));
	runner__run(runner, &self, epoch);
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
#define AFTER_JUMP(text, why)                                     \
	{                                                         \
		"\xeb\x00" text "\x0f\x05", sizeof(text) + 3, why \
	}
	static const struct {
		const char *text;
		size_t size;
		enum model_end why;
	} cases[] = {
		AFTER_JUMP("\x0f\x31", MODEL_UNMODELLED), /* rdtsc */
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
		AFTER_JUMP("\x66\x0f\x7e\xc0", MODEL_NEEDS_STOP), /* movd %xmm0,%eax */
		AFTER_JUMP("\xd9\xe8", MODEL_NEEDS_STOP), /* fld1 */
		/* pxor %xmm0,%xmm0; then movd %xmm0,%eax, or addsd %xmm0,%xmm0, which rounds */
		AFTER_JUMP("\x66\x0f\xef\xc0\x66\x0f\x7e\xc0", MODEL_SYSCALL),
		AFTER_JUMP("\x66\x0f\xef\xc0\xf2\x0f\x58\xc0", MODEL_NEEDS_STOP),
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

static int test__data_as_target(void)
{
	u64 ip = PLACE(map(1, RW), RX, "\xff\xe0"); /* jmp *%rax */
	const u64 targets[] = { 0, 1, -2, -20, 0x7365637265742121, (u64)&epoch };

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		EXPECT(run(1, (struct sampled_regs){ .ip = ip, .rax = targets[i] }), 0,
		       MODEL_FAULT);
	return TEST_OK;
}

static int test__clock(void)
{
	u64 ip = PLACE(map(1, RW), RX, "\x8b\x00\x0f\x05"); /* mov (%rax),%eax; syscall */
	char *maps = file__read_text("/proc/self/maps"), *line = strstr(maps, "[vvar]");

	if (!line)
		test__skip("there is no vDSO");
	while (line[-1] != '\n')
		line--;
	EXPECT(run(1, (struct sampled_regs){ .ip = ip, .rax = strtoull(line, NULL, 16) }), 0,
	       MODEL_UNREADABLE);
	free(maps);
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
	return TEST_OK;
}

static int test__changed_code(void)
{
	u8 *page = map(1, RW);
	struct sampled_regs regs = { .ip = PLACE(page, RX, COUNT_DOWN), .rcx = 6 };

	epoch = 1;
	EXPECT(run(100, regs), 5, MODEL_SYSCALL);
	PLACE(page, RX, "\x83\xe9\x02\x75\xfb\x0f\x05"); /* the same, by twos */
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

/* As kernels before 6.11 make us find them. */
static int test__maps_text(void)
{
	int fd = task__open(getpid(), getpid(), "maps");
	u8 *pages = map(600, RW);
	struct maps maps = { .no_query = true };
	char name[PATH_MAX];

	for (size_t i = 0; i < 600; i += 3)
		TEST_ASSERT(!mprotect(pages + i * MODEL_PAGE, MODEL_PAGE, RX) &&
			    !munmap(pages + (i + 1) * MODEL_PAGE, MODEL_PAGE));
	maps__reset(&maps, getpid(), fd);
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
	     TEST_CASE("never give data as a target", data_as_target),
	     TEST_CASE("never read the kernel's clock", clock),
	     TEST_CASE("write only their own copy", private_memory),
	     TEST_CASE("have bounded memory and work", limits),
	     TEST_CASE("notice changed code", changed_code),
	     TEST_CASE("find mappings on older kernels", maps_text));
#endif
