// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "arch/x86/model/emit.h"

void emit__bytes(struct block *b, const void *bytes, size_t size)
{
	memcpy(b->bytes + b->size, bytes, size);
	b->size += size;
}

void emit__u32(struct block *b, u32 value)
{
	emit__bytes(b, &value, sizeof(value));
}

void emit__borrow(struct block *b, int reg)
{
	EMIT(b, 0x50 + reg);
}

void emit__give_back(struct block *b, int reg)
{
	EMIT(b, 0x58 + reg);
}

void emit__constant(struct block *b, int reg, u64 value)
{
	if (value >> 32)
		EMIT(b, 0x48);
	EMIT(b, 0xb8 + reg);
	emit__bytes(b, &value, value >> 32 ? 8 : 4);
}

void emit__address(struct block *b, int reg, u64 addr, int pushed)
{
	if (!b->module.number) {
		emit__constant(b, reg, addr);
		return;
	}
	EMIT(b, 0x48, OP_LOAD, modrm(2, reg, RSP), 0x24);
	emit__u32(b, offsetof(struct core, bases) + 8 * (b->module.number + pushed));
	/* LEA leaves the flags alone. A distant address takes several. */
	for (s64 rest = addr - b->module.base, part; rest; rest -= part) {
		part = max_t(s64, min_t(s64, rest, INT32_MAX), INT32_MIN);
		EMIT(b, 0x48, OP_LEA, modrm(2, reg, reg));
		emit__u32(b, part);
	}
}

void emit__core(struct block *b, u8 op, int reg, int member, int pushed)
{
	EMIT(b, 0x48 | (reg >> 3) << 2, op, modrm(1, reg, RSP), 0x24, member + 8 * pushed);
}

void emit__indirect(struct block *b, u8 op, int reg, int pointer)
{
	EMIT(b, 0x48 | (reg >> 3) << 2, op, modrm(0, reg, pointer));
}

void emit__call(struct block *b, int helper)
{
	const struct model *model = b->model;

	EMIT(b, 0xe8);
	emit__u32(b,
		  model->cache->start + helper * HELPER_SIZE - (model->cache->next + b->size + 4));
	if (helper <= HELPER_POP)
		b->flag_savers[b->nr_flag_savers++] = b->size;
}

void emit__call_with(struct block *b, int helper, u32 argument)
{
	EMIT(b, 0x68);
	emit__u32(b, argument);
	emit__call(b, helper);
}

static void swap_with_rsi(struct block *b, int reg)
{
	if (reg != RSI)
		EMIT(b, 0x48, 0x87, modrm(3, reg, RSI));
}

void emit__call_on(struct block *b, int helper, int reg)
{
	swap_with_rsi(b, reg);
	emit__call(b, helper);
	swap_with_rsi(b, reg);
}

/* The data that a helper finds after its call. */
static void put_call_data(struct block *b, const void *data, size_t size)
{
	EMIT(b, 0xeb, size);
	emit__bytes(b, data, size);
}

void emit__requirement(struct block *b, int kind, struct regmask regs)
{
	if (regmask__contains(b->known, regs))
		return;
	emit__call_with(b, HELPER_REQUIRE, kind);
	put_call_data(b, &(struct requirement){ regs, b->addr - b->module.base, b->module.number },
		      sizeof(struct requirement));
	if (kind == REQUIRE_STRICTLY)
		b->known = regmask__or(b->known, regs);
}

void emit__require(struct block *b, u64 others)
{
	emit__requirement(b, REQUIRE_STRICTLY, (struct regmask){ .others = others });
}

void emit__require_address(struct block *b, const ZydisDecodedOperand *op)
{
	int base = x86_gpr(op->mem.base), index = x86_gpr(op->mem.index);

	emit__require(b, (base < 0 ? 0 : REGS_GPR(base)) | (index < 0 ? 0 : REGS_GPR(index)));
}

void emit__flow(struct block *b, struct flow flow, int pointer)
{
	bool is_known;

	if (!b->model->tracking)
		flow.access = 0;
	is_known = !(flow.access & FLOW_LOADS) &&
		   regmask__contains(b->known, regmask__or(flow.reads, flow.lanes));
	if (!flow.access &&
	    regmask__contains(is_known ? b->known : (struct regmask){}, flow.writes))
		return;
	flow.first_bytes = flow.size < 8 ? (1ULL << 8 * flow.size) - 1 : -1ULL;
	swap_with_rsi(b, flow.access ? pointer : RSI);
	emit__call(b, pointer < 0 ? HELPER_FLOW : HELPER_MEMORY_FLOW);
	put_call_data(b, &flow, sizeof(flow));
	swap_with_rsi(b, flow.access ? pointer : RSI);
	b->known = is_known ? regmask__or(b->known, flow.writes) :
			      regmask__without(b->known, flow.writes);
}

void emit__word_flow(struct block *b, int access, u64 others, int pointer)
{
	struct flow flow = { .size = sizeof(u64), .access = access };

	*(access == FLOW_LOADS ? &flow.writes : &flow.reads) = (struct regmask){ .others = others };
	/* A fast block has nothing unknown in memory or in a general register. */
	if (b->model->tracking)
		emit__flow(b, flow, pointer);
}

void emit__require_loaded(struct block *b)
{
	if (b->model->tracking)
		emit__require(b, REGS_TEMPORARY);
}

void emit__known(struct block *b, u64 others)
{
	emit__flow(b, (struct flow){ .writes.others = others }, -1);
}
