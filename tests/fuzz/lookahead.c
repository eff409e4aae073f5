// SPDX-License-Identifier: GPL-2.0
/* The input is machine code, and also the data and registers that it starts with. */
#include <stdlib.h>
#include <unistd.h>
#include <sys/mman.h>
#include <linux/kernel.h>
#include "arch/arch.h"
#include "util/record/lookahead/engine/runner.h"

#define DEPTH 600
#define DATA_SIZE (4 * MODEL_PAGE)
/* Of the registers in a sample. */
enum {
	STACK_POINTER = 7,
	INSTRUCTION_POINTER,
	FLAGS,
	NR_REGS = 18
};

int LLVMFuzzerTestOneInput(const u8 *input, size_t size);

static struct runner *runner;
static struct task self;
static struct page_history history;
static u8 *code, *data;

static void set_up(void)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS;

	code = mmap(NULL, 2 * MODEL_PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, flags, -1, 0);
	data = mmap(NULL, DATA_SIZE, PROT_READ | PROT_WRITE, flags, -1, 0);
	if (code == MAP_FAILED || data == MAP_FAILED || task__open(&self, getpid(), getpid()) ||
	    runner__new(&runner, arch__host()->model, DEPTH, &history, NULL))
		abort();
}

int LLVMFuzzerTestOneInput(const u8 *input, size_t size)
{
	static u8 before[DATA_SIZE];
	u64 regs[NR_REGS];
	u8 *start;

	if (!runner)
		set_up();
	if (size < NR_REGS || size > MODEL_PAGE)
		return 0;
	for (size_t i = 0; i < DATA_SIZE; i += size)
		memcpy(before + i, input, min(size, DATA_SIZE - i));
	memcpy(data, before, DATA_SIZE);
	/* The last bytes choose small numbers, or pointers to around a page's end. */
	for (size_t i = 0; i < NR_REGS; i++) {
		u8 choice = input[size - 1 - i];

		regs[i] = choice & 1 && i != STACK_POINTER ?
				  choice / 2 :
				  (u64)data + 2 * MODEL_PAGE + (s8)choice;
	}
	start = code + MODEL_PAGE - input[size - 1];
	memset(code, 0xcc, 2 * MODEL_PAGE);
	memcpy(start, input, size);
	regs[INSTRUCTION_POINTER] = (u64)start;
	regs[FLAGS] = input[size - 2];

	if (!runner->ops->load_sample(runner->model, regs, self.robust_list))
		abort();
	/* Most inputs are new programs; the others replace the code of the one before. */
	self.state.program += size % 8;
	runner__run(runner, &self, NULL, 0, -1);
	if (runner->run.nr > DEPTH || (runner->run.end == MODEL_DEPTH && runner->run.nr != DEPTH) ||
	    memcmp(data, before, DATA_SIZE) || memcmp(start, input, size))
		abort();
	return 0;
}
