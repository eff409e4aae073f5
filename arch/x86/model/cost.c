// SPDX-License-Identifier: GPL-2.0
#include <sys/syscall.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "arch/x86/model/model.h"

/* Instructions are costed in thirds of a cycle, as about three simple ones run in each. */
#define THIRDS 3

#define NR_REGISTERS (NR_GPRS + 32)

/* In cycles. */
#define TAKEN_BRANCH 1
#define LOAD_LATENCY 5
#define STRING_START 15
/* Loads that do not wait for each other overlap. */
#define OVERLAPPING_MISSES 6
/* A page that is read in order is prefetched, and comes at the speed of memory. */
#define STREAMED_PAGE 900

#ifdef __x86_64__
#define REPEATS 32
#define COPIED_PAGES 3

/* The least time that @statement takes in a few tries, by the time stamp counter. */
#define TIME(statement)                                                          \
	({                                                                       \
		u64 __least = -1;                                                \
		for (int __try = 0; __try < 5; __try ++) {                       \
			u64 __start = x86_host__clock(NULL);                     \
			for (int __i = 0; __i < REPEATS; __i++)                  \
				statement;                                       \
			asm volatile("lfence" ::: "memory");                     \
			__least = min(__least, x86_host__clock(NULL) - __start); \
		}                                                                \
		__least;                                                         \
	})

static u8 pages[2][COPIED_PAGES * MODEL_PAGE] __attribute__((aligned(64)));

static void fill_pages(void)
{
	void *to = pages[1];
	size_t size = sizeof(pages[1]);

	asm volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(1) : "memory");
}

static void copy_pages(void)
{
	void *to = pages[0], *from = pages[1];
	size_t size = sizeof(pages[0]);

	asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

/* This file's estimate for one turn of the loop below. */
#define CYCLES_PER_CALL 8
#define CALLS 64

/* This is in assembly, so that its speed does not depend on our own compiler flags. */
static void call_in_loop(void)
{
	u64 value = 0, turns = CALLS;

	asm volatile("lea -128(%%rsp), %%rsp\n" /* Step over the red zone. */
		     "jmp 2f\n"
		     ".p2align 4\n"
		     "1: lea 1(%0, %0, 2), %0\n"
		     "ret\n"
		     ".p2align 4\n"
		     "2: call 1b\n"
		     "dec %1\n"
		     "jnz 2b\n"
		     "lea 128(%%rsp), %%rsp"
		     : "+r"(value), "+r"(turns));
}

#define NESTED_CALLS 6

/* Make a cheap system call that the sandbox allows, and then return through @depth more functions. */
static noinline void call_kernel(int depth)
{
	if (depth)
		call_kernel(depth - 1);
	else
		syscall(SYS_close, -1);
	asm volatile("");
}

/* Like TIME(), for a load from memory. Each waits for the last, in an order that is not prefetched. */
static u64 time_flushed_loads(void)
{
	const size_t line = 64, lines = sizeof(pages) / line;
	u64 least = -1;

	memset(pages, 0, sizeof(pages));
	for (int try = 0; try < 5; try++) {
		u64 start, loaded = 0;

		for (size_t i = 0; i < lines; i++)
			asm volatile("clflush (%0)" : : "r"((u8 *)pages + i * line) : "memory");
		asm volatile("mfence; lfence" ::: "memory");
		start = x86_host__clock(NULL);
		for (size_t i = 0; i < REPEATS; i++)
			loaded = ((volatile u8 *)pages)[loaded + i * (i + 1) * 67 % lines * line];
		asm volatile("lfence" ::: "memory");
		least = min(least, x86_host__clock(NULL) - start);
	}
	return least;
}

void costs__init(struct costs *costs)
{
	u64 value = 1, high = 1, word = 0;
	/*
	 * A recent CPU runs ordinary code faster than this file reckons. The slow instructions are
	 * therefore timed against such code, rather than against the clock's cycles.
	 */
	double cycle = (double)TIME(call_in_loop()) / CALLS / CYCLES_PER_CALL;
	double nested = TIME(call_kernel(NESTED_CALLS)), flat = TIME(call_kernel(0));

	/* A return that the CPU mispredicts takes as long as several calls. */
	costs->keeps_predictors = (nested - flat) / NESTED_CALLS < 2 * CYCLES_PER_CALL * cycle;
	costs->divide = TIME(asm volatile("or $-256, %0; xor %k1, %k1; div %2"
					  : "+a"(value), "=&d"(high)
					  : "r"(1009UL))) /
			cycle;
	costs->clock = TIME(asm volatile("rdtsc" : "=a"(value), "=d"(high))) / cycle;
	costs->lock = TIME(asm volatile("lock incq %0" : "+m"(word))) / cycle;
	costs->page_fill = TIME(fill_pages()) / cycle / COPIED_PAGES;
	costs->page_copy = TIME(copy_pages()) / cycle / COPIED_PAGES;
	/* The walk of the page tables misses about half of the time too. */
	costs->miss = time_flushed_loads() / cycle * 1.5;
}
#else
void costs__init(struct costs *costs __maybe_unused)
{
}
#endif

void costs__exit(struct costs *costs)
{
	hashmap__exit(&costs->blocks);
}

void costs__forget(struct costs *costs)
{
	hashmap__clear(&costs->blocks);
}

/* The cycles for which a slow instruction holds up the others, or 0. */
static u32 stall_of(const struct costs *costs, const ZydisDecodedInstruction *info)
{
	if (info->attributes & ZYDIS_ATTRIB_HAS_LOCK ||
	    (info->mnemonic == ZYDIS_MNEMONIC_XCHG && info->attributes & ZYDIS_ATTRIB_HAS_MODRM &&
	     info->raw.modrm.mod != 3))
		return costs->lock;
	if (info->meta.category == ZYDIS_CATEGORY_STRINGOP)
		return info->attributes & ZYDIS_ATTRIB_HAS_REP ? STRING_START : 4;
	switch (info->mnemonic) {
	case ZYDIS_MNEMONIC_DIV:
	case ZYDIS_MNEMONIC_IDIV:
		return info->operand_width == 64 ? costs->divide : min(costs->divide, 10U);
	case ZYDIS_MNEMONIC_RDTSC:
		return costs->clock;
	case ZYDIS_MNEMONIC_RDTSCP:
	case ZYDIS_MNEMONIC_MFENCE:
		return costs->clock + 15;
	case ZYDIS_MNEMONIC_LFENCE:
		return 15;
	case ZYDIS_MNEMONIC_F2XM1:
	case ZYDIS_MNEMONIC_FCOS:
	case ZYDIS_MNEMONIC_FPATAN:
	case ZYDIS_MNEMONIC_FPREM:
	case ZYDIS_MNEMONIC_FPTAN:
	case ZYDIS_MNEMONIC_FSIN:
	case ZYDIS_MNEMONIC_FSINCOS:
	case ZYDIS_MNEMONIC_FYL2X:
		return 100;
	default:
		return 0;
	}
}

/* Its latency, and the time until the next like it can start, in thirds of a cycle. */
static struct insn_cost time_of(const struct costs *costs, const ZydisDecodedInstruction *info)
{
	u16 stall = min(stall_of(costs, info) * THIRDS, (u32)UINT16_MAX / 2);
	const char *name;

	if (stall)
		return (struct insn_cost){ .latency = stall, .throughput = stall };
	switch (info->meta.category) {
	case ZYDIS_CATEGORY_CALL:
	case ZYDIS_CATEGORY_RET:
	case ZYDIS_CATEGORY_UNCOND_BR:
		/* A call takes a cycle more than a jump, and so does a target that is not fixed. */
		return (struct insn_cost){
			.throughput = 1 + THIRDS * ((info->meta.category == ZYDIS_CATEGORY_CALL) +
						    !info->raw.imm[0].is_relative)
		};
	case ZYDIS_CATEGORY_SSE:
	case ZYDIS_CATEGORY_AVX:
	case ZYDIS_CATEGORY_AVX512:
	case ZYDIS_CATEGORY_VFMA:
	case ZYDIS_CATEGORY_X87_ALU:
	case ZYDIS_CATEGORY_CONVERT:
		name = ZydisMnemonicGetString(info->mnemonic);
		if (strstr(name, "div") || strstr(name, "sqrt"))
			return (struct insn_cost){ .latency = 14 * THIRDS,
						   .throughput = 5 * THIRDS };
		/* The names of integer vector instructions start with P or VP. */
		return (struct insn_cost){ .latency = name[*name == 'v'] == 'p' ? THIRDS :
										  4 * THIRDS,
					   .throughput = 1 };
	default:
		if (info->mnemonic == ZYDIS_MNEMONIC_IMUL || info->mnemonic == ZYDIS_MNEMONIC_MUL)
			return (struct insn_cost){ .latency = 3 * THIRDS, .throughput = 1 };
		return (struct insn_cost){ .latency = THIRDS, .throughput = 1 };
	}
}

/* The CPU follows %rsp apart from the rest, so nothing waits for it. */
static u64 register_bit(ZydisRegister reg)
{
	int gpr = x86_gpr(reg);

	if (reg >= ZYDIS_REGISTER_XMM0 && reg <= ZYDIS_REGISTER_ZMM31)
		return 1ULL << (NR_GPRS + (reg - ZYDIS_REGISTER_XMM0) % 32);
	return gpr < 0 || gpr == RSP ? 0 : 1ULL << gpr;
}

/*
 * A load of a global variable waits for the last store to it. Recent CPUs pass values in other memory
 * on with no delay, so only this kind is followed.
 */
static u64 block_cost__variable_bit(struct block_cost *block, const struct insn *insn,
				    const ZydisDecodedOperand *op)
{
	u64 addr = insn->addr + insn->info.length + op->mem.disp.value;
	size_t i = 0;

	if (op->mem.base != ZYDIS_REGISTER_RIP)
		return 0;
	while (i < block->nr_variables && block->variables[i] != addr)
		i++;
	if (i == BLOCK_VARIABLES)
		return 0;
	block->variables[i] = addr;
	block->nr_variables = max(block->nr_variables, i + 1);
	return 1ULL << (NR_REGISTERS + i);
}

void block_cost__add(struct block_cost *block, const struct costs *costs, const struct insn *insn)
{
	struct insn_cost cost = time_of(costs, &insn->info);

	for (size_t i = 0; i < insn->info.operand_count; i++) {
		const ZydisDecodedOperand *op = &insn->operands[i];
		bool reads = op->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
		bool writes = op->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

		if (op->type == ZYDIS_OPERAND_TYPE_REGISTER) {
			cost.reads |= reads ? register_bit(op->reg.value) : 0;
			cost.writes |= writes ? register_bit(op->reg.value) : 0;
		} else if (op->type == ZYDIS_OPERAND_TYPE_MEMORY) {
			u64 variable = block_cost__variable_bit(block, insn, op);

			cost.reads |= reads ? variable : 0;
			cost.writes |= writes ? variable : 0;
			cost.reads |= register_bit(op->mem.base) | register_bit(op->mem.index);
			/* A load is waited for if it replaces a register, as in a walk of a list, or updates a variable. */
			if (reads && insn->info.meta.category == ZYDIS_CATEGORY_DATAXFER)
				cost.latency = LOAD_LATENCY * THIRDS;
			else if (reads && writes && variable)
				cost.latency += LOAD_LATENCY * THIRDS;
			cost.throughput += writes;
		}
	}
	block->insns[block->nr++] = cost;
	block->size += insn->info.length;
}

/* Go through the block once, and return when the last of its results is @ready. */
static u32 follow_dependencies(const struct block_cost *block, u32 *ready)
{
	u32 last = 0;

	for (const struct insn_cost *insn = block->insns; insn < block->insns + block->nr; insn++) {
		u32 time = 0;

		for (u64 regs = insn->reads; regs; regs &= regs - 1)
			time = max(time, ready[__builtin_ctzll(regs)]);
		time += insn->latency;
		for (u64 regs = insn->writes; regs; regs &= regs - 1)
			ready[__builtin_ctzll(regs)] = time;
		last = max(last, time);
	}
	return last;
}

/* What is kept of a block. It fits a hash map's value, and the times are in thirds of a cycle. */
struct block_summary {
	u64 size : 16;
	u64 throughput : 24; /* the time of all its instructions */
	u64 turn : 24; /* in a loop, the greater of that and the chain that each turn adds to */
};

int costs__add_block(struct costs *costs, u64 module, u64 addr, const struct block_cost *block)
{
	struct hashmap_entry *entry = hashmap__get(&costs->blocks, module, addr);
	u32 ready[NR_REGISTERS + BLOCK_VARIABLES] = {}, throughput = 0, first, chain;
	struct block_summary summary;

	if (!entry)
		return -ENOMEM;
	for (size_t i = 0; i < block->nr; i++)
		throughput += block->insns[i].throughput;
	first = follow_dependencies(block, ready);
	chain = follow_dependencies(block, ready) - first;
	summary = (struct block_summary){ block->size, throughput, max(throughput, chain) };
	memcpy(&entry->val, &summary, sizeof(summary));
	return 0;
}

u32 costs__range(const struct costs *costs, u64 module, u64 start, u64 from, bool loops)
{
	const struct hashmap_entry *entry;
	u32 throughput = 0, turn = 0;

	while (start <= from && (entry = hashmap__find(&costs->blocks, module, start))) {
		struct block_summary block;

		memcpy(&block, &entry->val, sizeof(block));
		throughput += block.throughput;
		turn += block.turn;
		start += block.size;
	}
	/* Elsewhere, what looks like a chain is mostly a register that is used again. */
	if (!loops)
		turn = min(turn, throughput + throughput / 8);
	return TAKEN_BRANCH + (turn + THIRDS / 2) / THIRDS;
}

/* Whether @addr seems to come from what the last miss loaded, as a pointer or as an index. */
static bool waits_for_last_miss(const struct costs *costs, const struct frame *frame, u64 addr)
{
	u32 low = costs->loaded;

	if (addr - costs->loaded < MODEL_PAGE)
		return true;
	/* Small numbers are in some register by chance. */
	if (low < MODEL_PAGE)
		return false;
	for (size_t i = 0; i < NR_GPRS; i++)
		if ((u32)frame->regs[i] == low)
			return true;
	/* The register that the access borrowed. */
	return (u32)frame->argument == low;
}

u32 costs__miss(struct costs *costs, const struct frame *frame, u64 addr, const u8 *copy,
		bool write, bool cold)
{
	bool waits = !write && waits_for_last_miss(costs, frame, addr);
	u64 page = addr / MODEL_PAGE;

	/* Data that is reached through a miss is likely to miss too, even in a page in use. */
	if (!cold && !waits)
		return 0;
	for (size_t i = 0; i < RECENT_MISSES; i++) {
		if (costs->missed_pages[i] + 1 == page || costs->missed_pages[i] == page + 1) {
			costs->missed_pages[i] = page;
			return STREAMED_PAGE;
		}
	}
	costs->missed_pages[costs->nr_misses++ % RECENT_MISSES] = page;
	if (write)
		return costs->miss / OVERLAPPING_MISSES;
	costs->loaded = 0;
	memcpy(&costs->loaded, copy,
	       min(sizeof(costs->loaded), (size_t)(MODEL_PAGE - addr % MODEL_PAGE)));
	return waits ? costs->miss : costs->miss / OVERLAPPING_MISSES;
}

u64 costs__string(const struct costs *costs, unsigned int kind, u64 bytes)
{
	if (kind & STRING_COMPARES)
		return 2 * bytes;
	return bytes * (kind & STRING_READS ? costs->page_copy : costs->page_fill) / MODEL_PAGE;
}

u32 costs__gather(const struct costs *costs __maybe_unused, unsigned int lanes)
{
	return 4 + 2 * lanes;
}
