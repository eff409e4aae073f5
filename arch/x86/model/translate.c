// SPDX-License-Identifier: GPL-2.0
/*
 * Turns a thread's code, a basic block at a time, into code that is safe to run here.
 * An instruction that only computes is copied, with its memory operand pointed at our copy
 * of memory. Those that use the stack or branch become calls of the helpers in runtime.S.
 */
#include <linux/kernel.h>
#include "arch/x86/model/emit.h"

/* Once an instruction sets all flags before any has read them, no helper need keep them. */
static void follow_flags(struct block *b, const ZydisDecodedInstruction *info)
{
	switch (info->mnemonic) {
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_CMP:
	case ZYDIS_MNEMONIC_OR:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_TEST:
	case ZYDIS_MNEMONIC_XOR:
		while (b->nr_flag_savers) {
			u8 *field = b->bytes + b->flag_savers[--b->nr_flag_savers] - 4;
			u32 distance;

			memcpy(&distance, field, 4);
			distance += HELPER_FLAGS_DEAD * HELPER_SIZE;
			memcpy(field, &distance, 4);
		}
		break;
	default:
		if (info->cpu_flags && info->cpu_flags->tested)
			b->nr_flag_savers = 0;
	}
}

/* These return whether the block goes on. */
static bool end_run(struct block *b, enum model_end why)
{
	emit__call_with(b, HELPER_END, why);
	return false;
}

static u32 add_edge(struct block *b, u64 from, u64 to)
{
	struct model *model = b->model;

	vec__push(&model->edges, { .from = from - b->module.base,
				   .to = to ? to - b->module.base : 0,
				   .module = b->module.number });
	return model->edges.nr - 1;
}

static bool fall_through(struct block *b, u64 to)
{
	emit__call_with(b, HELPER_LINK, add_edge(b, to, to));
	return false;
}

static u64 next_addr(const struct insn *insn)
{
	return insn->addr + insn->info.length;
}

static bool take_direct(struct block *b, const struct insn *insn)
{
	u64 to = next_addr(insn) + insn->operands[0].imm.value.s;
	u32 edge;

	if (!to || to == b->module.base)
		return end_run(b, MODEL_FAULT);
	edge = add_edge(b, insn->addr, to);
	emit__call_with(b, HELPER_NOTE, edge);
	emit__call_with(b, HELPER_LINK, edge);
	return false;
}

/* To core.target. Each site has its own jump, so that the CPU can predict it. */
static bool take_indirect(struct block *b, const struct insn *insn)
{
	emit__call_with(b, HELPER_JUMP, add_edge(b, insn->addr, 0));
	EMIT(b, 0xff, modrm(1, 4, RSP), 0x24, CORE_NEXT);
	return false;
}

/* A register to borrow that is none of @busy, or -1. */
static int pick(unsigned int busy)
{
	static const u8 choices[] = { RSI, RDI, RBX, RCX, RDX, RAX };

	for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
		if (!(busy & 1U << choices[i]))
			return choices[i];
	return -1;
}

/* The thread's %rsp is fetched into the borrowed register, which thus cannot be the index. */
static unsigned int busy_for_address(const ZydisDecodedOperand *op)
{
	int index = x86_gpr(op->mem.index);

	return x86_gpr(op->mem.base) == RSP && index >= 0 ? 1U << index : 0;
}

static bool is_ip_relative(const ZydisDecodedOperand *op)
{
	return op->mem.base == ZYDIS_REGISTER_RIP || op->mem.base == ZYDIS_REGISTER_EIP;
}

/* Leave the effective address of @op in @reg, which has been borrowed. */
static void put_address(struct block *b, const struct insn *insn, const ZydisDecodedOperand *op,
			int reg)
{
	int base = x86_gpr(op->mem.base), index = x86_gpr(op->mem.index);
	bool wide = insn->info.address_width == 64;
	s64 disp = op->mem.disp.value;
	int mod = base < 0 ? 0 : disp == (s8)disp ? 1 : 2;

	if (is_ip_relative(op)) {
		emit__address(b, reg, next_addr(insn) + disp, 1);
		if (!wide)
			EMIT(b, OP_STORE, modrm(3, reg, reg));
		return;
	}
	if (base == RSP) {
		emit__core(b, OP_LOAD, reg, CORE_SP, 1);
		base = reg;
	}
	EMIT(b, 0x40 | wide << 3 | (index >= 8) << 1 | (base >= 8), OP_LEA);
	if (index < 0 && base >= 0 && (base & 7) != RSP)
		EMIT(b, modrm(mod, reg, base));
	else
		EMIT(b, modrm(mod, reg, RSP),
		     modrm(index < 0 ? 0 : __builtin_ctz(op->mem.scale), index < 0 ? RSP : index,
			   base < 0 ? RBP : base));
	if (mod == 1)
		EMIT(b, disp);
	else
		emit__u32(b, disp);
}

/* BT, BTC, BTR or BTS with the bit's number in a register: it reaches beyond a memory operand. */
static bool has_bit_number(const struct insn *insn)
{
	return insn->info.opcode_map == ZYDIS_OPCODE_MAP_0F && (insn->info.opcode & 0xe7) == 0xa3;
}

/* An atomic operation that can take a lock, as opposed to one that only counts or sets bits. */
static bool may_take_lock(const ZydisDecodedInstruction *info)
{
	switch (info->mnemonic) {
	case ZYDIS_MNEMONIC_XCHG:
		return true;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_OR:
	case ZYDIS_MNEMONIC_SUB:
		return false;
	default:
		return info->attributes & ZYDIS_ATTRIB_HAS_LOCK;
	}
}

static void put_masking(struct block *b, struct masking masking)
{
	EMIT(b, 0xc7, modrm(1, 0, RSP), 0x24, CORE_MASKING + 8);
	emit__bytes(b, &masking, sizeof(masking));
}

/* As put_address(), but a pointer into our copy. */
static void put_pointer(struct block *b, const struct insn *insn, const ZydisDecodedOperand *op,
			int reg)
{
	bool writes = op->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	int helper = writes ? HELPER_STORE : HELPER_LOAD;
	struct masking masking = x86_insn__masking(insn, op);

	if (has_bit_number(insn)) {
		emit__core(b, OP_STORE, x86_gpr(insn->operands[1].reg.value), CORE_SPARE, 1);
		EMIT(b, 0xc6, modrm(1, 0, RSP), 0x24, CORE_TARGET + 8,
		     op->size / 8 | (writes ? BIT_WRITES : 0));
	}
	put_address(b, insn, op, reg);
	if (op->mem.segment == ZYDIS_REGISTER_FS)
		emit__call_on(b, HELPER_TLS, reg);
	if (may_take_lock(&insn->info))
		emit__call_on(b, HELPER_LOCK, reg);
	for (unsigned int bits = 8; bits < op->size; bits *= 2)
		helper++;
	if (masking.element_size)
		put_masking(b, masking);
	emit__call_on(b, has_bit_number(insn) ? HELPER_BIT : helper, reg);
	if (masking.element_size)
		put_masking(b, (struct masking){});
}

/* Copy @insn with its memory operand at @pointer, and with @sp for %rsp. Either may be -1. */
static void put_rewritten(struct block *b, const struct insn *insn, int pointer, int sp)
{
	const ZydisDecodedInstruction *info = &insn->info;
	size_t start = info->raw.prefix_count, tail = info->length;
	u8 byte = insn->bytes[info->raw.modrm.offset], keep = pointer < 0 ? 0xff : 0xfc, *opcode;

	/* Segment, address-size and LOCK prefixes have no more work to do. */
	for (size_t i = 0; i < start; i++)
		if (insn->bytes[i] == 0x66 || insn->bytes[i] == 0xf2 || insn->bytes[i] == 0xf3)
			EMIT(b, insn->bytes[i]);
	if (start && (insn->bytes[start - 1] & 0xf0) == 0x40)
		EMIT(b, insn->bytes[start - 1] & keep);
	opcode = b->bytes + b->size;
	emit__bytes(b, insn->bytes + start, info->raw.modrm.offset - start);
	/* Three-byte VEX and EVEX hold REX.X and REX.B too, inverted. */
	if (pointer >= 0 && (opcode[0] == 0xc4 || opcode[0] == 0x62))
		opcode[1] |= 0x60;

	for (size_t i = 0; sp >= 0 && i < info->operand_count; i++) {
		const ZydisDecodedOperand *op = &insn->operands[i];

		if (op->type != ZYDIS_OPERAND_TYPE_REGISTER || x86_gpr(op->reg.value) != RSP)
			continue;
		if (op->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG)
			byte = modrm(byte >> 6, sp, byte);
		else
			byte = modrm(3, byte >> 3, sp);
	}
	EMIT(b, pointer < 0 ? byte : modrm(0, byte >> 3, pointer));

	/* What follows the addressing bytes is immediate. */
	start = info->raw.modrm.offset + 1 + !!(info->attributes & ZYDIS_ATTRIB_HAS_SIB) +
		info->raw.disp.size / 8;
	emit__bytes(b, insn->bytes + start, tail - start);
}

/* Go clears memory by this very instruction, which its assembly code does not use for data. */
static bool may_store_go_zero(const struct insn *insn)
{
	return insn->info.mnemonic == ZYDIS_MNEMONIC_MOVUPS &&
	       insn->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       insn->operands[1].reg.value == ZYDIS_REGISTER_XMM15;
}

/* Check, before an instruction that computes, all that must be known for it. */
static void put_requirements(struct block *b, const struct insn *insn, struct usage *usage)
{
	struct flow *flow = &usage->flow;
	bool leaves_vectors = flow->access & FLOW_STORES || flow->writes.others & REGS_SAMPLED;

	if (may_store_go_zero(insn))
		emit__requirement(b, REQUIRE_GO_ZERO, flow->reads);
	if (flow->access)
		emit__require_address(b, usage->memory);
	if (usage->needs_inputs || (leaves_vectors && !b->model->tracking) ||
	    (flow->access && has_bit_number(insn)))
		emit__requirement(b, REQUIRE_STRICTLY, regmask__or(flow->reads, flow->lanes));
	/* HELPER_BIT checks the marks itself, as only it knows the address. */
	if (has_bit_number(insn))
		flow->access = 0;
	if (usage->needs_inputs && b->model->tracking)
		flow->writes.others |= REGS_TEMPORARY;
}

/* Pass on the marks of the bytes that a masked load reads, apart from the rest of the register. */
static void put_loaded_flow(struct block *b, const struct usage *usage, int pointer)
{
	struct flow flow = { .size = usage->flow.size, .access = FLOW_LOADS };

	flow.reads.others = usage->flow.reads.others;
	flow.writes.others = REGS_TEMPORARY;
	emit__flow(b, flow, pointer);
}

static bool translate_computation(struct block *b, const struct insn *insn)
{
	const ZydisDecodedOperand *memory;
	int pointer = -1, sp = -1, pushed = 0;
	struct usage usage;

	if (!x86_insn__usage(insn, &usage))
		return end_run(b, MODEL_UNMODELLED);
	x86_insn__flow(insn, b->loaded, &usage);
	memory = usage.memory;
	b->loading = usage.loaded;
	put_requirements(b, insn, &usage);
	if (memory && memory->mem.type == ZYDIS_MEMOP_TYPE_AGEN && !is_ip_relative(memory) &&
	    x86_gpr(memory->mem.base) != RSP && !(usage.gprs & 1U << RSP))
		memory = NULL;
	if (!memory)
		emit__flow(b, usage.flow, -1);
	if (!memory && !(usage.gprs & 1U << RSP)) {
		emit__bytes(b, insn->bytes, insn->info.length);
		return true;
	}

	if (memory) {
		pointer = pick(usage.gprs | busy_for_address(memory));
		if (pointer < 0 || (has_bit_number(insn) && usage.gprs & 1U << RSP))
			return end_run(b, MODEL_UNMODELLED);
		usage.gprs |= 1U << pointer;
		emit__borrow(b, pointer);
		pushed++;
		if (memory->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
			put_address(b, insn, memory, pointer);
		else
			put_pointer(b, insn, memory, pointer);
		if (usage.loaded.vector)
			put_loaded_flow(b, &usage, pointer);
		emit__flow(b, usage.flow, pointer);
	}
	if (usage.gprs & 1U << RSP) {
		sp = pick(usage.gprs);
		if (sp < 0)
			return end_run(b, MODEL_UNMODELLED);
		emit__borrow(b, sp);
		emit__core(b, OP_LOAD, sp, CORE_SP, ++pushed);
	}
	put_rewritten(b, insn, pointer, sp);
	if (sp >= 0) {
		emit__core(b, OP_STORE, sp, CORE_SP, pushed);
		emit__give_back(b, sp);
	}
	if (memory)
		emit__give_back(b, pointer);
	if (usage.needs_inputs)
		emit__require_loaded(b);
	return true;
}

/* Copy the 64-bit register or memory operand @op to @member of the core, as REGS_TEMPORARY. */
static bool put_fetch(struct block *b, const struct insn *insn, const ZydisDecodedOperand *op,
		      int member)
{
	int reg;

	if (op->size != 64)
		return false;
	if (op->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		reg = x86_gpr(op->reg.value);
		if (reg < 0 || reg == RSP)
			return false;
		emit__core(b, OP_STORE, reg, member, 0);
		if (b->model->tracking)
			emit__flow(b,
				   (struct flow){ .reads.others = REGS_GPR(reg),
						  .writes.others = REGS_TEMPORARY },
				   -1);
		return true;
	}
	if (op->type != ZYDIS_OPERAND_TYPE_MEMORY || op->mem.segment == ZYDIS_REGISTER_GS)
		return false;
	reg = pick(busy_for_address(op));
	emit__require_address(b, op);
	emit__borrow(b, reg);
	put_pointer(b, insn, op, reg);
	emit__word_flow(b, FLOW_LOADS, REGS_TEMPORARY, reg);
	emit__indirect(b, OP_LOAD, reg, reg);
	emit__core(b, OP_STORE, reg, member, 1);
	emit__give_back(b, reg);
	return true;
}

/* Push or pop the thread's register @reg. */
static void put_stack(struct block *b, int helper, int reg)
{
	int pointer = pick(1U << reg);

	emit__require(b, REGS_GPR(RSP));
	emit__borrow(b, pointer);
	emit__call_on(b, helper, pointer);
	emit__word_flow(b, helper == HELPER_PUSH ? FLOW_STORES : FLOW_LOADS, REGS_GPR(reg),
			pointer);
	emit__indirect(b, helper == HELPER_PUSH ? OP_STORE : OP_LOAD, reg, pointer);
	emit__give_back(b, pointer);
}

/* Push *@constant or, without one, core.spare. */
static void put_push_value(struct block *b, const u64 *constant, bool is_address)
{
	emit__require(b, REGS_GPR(RSP));
	emit__borrow(b, RSI);
	emit__call(b, HELPER_PUSH);
	emit__word_flow(b, FLOW_STORES, constant ? 0 : REGS_TEMPORARY, RSI);
	emit__borrow(b, RAX);
	if (is_address)
		emit__address(b, RAX, *constant, 2);
	else if (constant)
		emit__constant(b, RAX, *constant);
	else
		emit__core(b, OP_LOAD, RAX, CORE_SPARE, 2);
	emit__indirect(b, OP_STORE, RAX, RSI);
	emit__give_back(b, RAX);
	emit__give_back(b, RSI);
}

static bool translate_stack(struct block *b, const struct insn *insn)
{
	const ZydisDecodedOperand *op = &insn->operands[0];
	int reg = op->type == ZYDIS_OPERAND_TYPE_REGISTER ? x86_gpr(op->reg.value) : -1;
	bool pushes = insn->info.mnemonic == ZYDIS_MNEMONIC_PUSH;

	if (insn->info.operand_width != 64)
		return end_run(b, MODEL_UNMODELLED);
	if (insn->info.mnemonic == ZYDIS_MNEMONIC_LEAVE) {
		emit__require(b, REGS_GPR(RBP));
		emit__core(b, OP_STORE, RBP, CORE_SP, 0);
		emit__known(b, REGS_GPR(RSP));
		put_stack(b, HELPER_POP, RBP);
	} else if (reg >= 0 && reg != RSP) {
		put_stack(b, pushes ? HELPER_PUSH : HELPER_POP, reg);
	} else if (pushes && op->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		put_push_value(b, &(u64){ op->imm.value.u }, false);
	} else if (pushes && put_fetch(b, insn, op, CORE_SPARE)) {
		put_push_value(b, NULL, false);
	} else {
		return end_run(b, MODEL_UNMODELLED);
	}
	return true;
}

/* The ABI has the x87 stack empty at each call. This is frequent, so it needs no helper. */
static void put_x87_known(struct block *b)
{
	EMIT(b, 0xc6, modrm(1, 0, RSP), 0x24, CORE_UNKNOWN_X87, 0);
}

static bool translate_jump(struct block *b, const struct insn *insn)
{
	bool direct = insn->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;

	if (!direct && !put_fetch(b, insn, &insn->operands[0], CORE_TARGET))
		return end_run(b, MODEL_UNMODELLED);
	if (!direct)
		emit__require_loaded(b);
	if (insn->info.mnemonic == ZYDIS_MNEMONIC_CALL) {
		put_push_value(b, &(u64){ next_addr(insn) }, true);
		put_x87_known(b);
	}
	return direct ? take_direct(b, insn) : take_indirect(b, insn);
}

static bool translate_return(struct block *b, const struct insn *insn)
{
	if (insn->info.operand_count_visible)
		return end_run(b, MODEL_UNMODELLED);
	emit__require(b, REGS_GPR(RSP));
	emit__borrow(b, RSI);
	emit__call(b, HELPER_POP);
	emit__word_flow(b, FLOW_LOADS, REGS_TEMPORARY, RSI);
	emit__indirect(b, OP_LOAD, RSI, RSI);
	emit__core(b, OP_STORE, RSI, CORE_TARGET, 1);
	emit__give_back(b, RSI);
	emit__require_loaded(b);
	return take_indirect(b, insn);
}

static bool translate_conditional(struct block *b, const struct insn *insn)
{
	const ZydisDecodedInstruction *info = &insn->info;
	size_t taken;

	emit__require(b, REGS_FLAGS(info->cpu_flags->tested) |
				 (info->opcode >= 0xe0 ? REGS_GPR(RCX) : 0));
	if (info->opcode >= 0x70 && info->opcode <= 0x8f) {
		EMIT(b, 0x70 | ((info->opcode & 0xf) ^ 1), 0);
	} else if (info->opcode >= 0xe0 && info->opcode <= 0xe3 && !info->raw.prefix_count) {
		/* LOOP and JRCXZ have no opposites. */
		EMIT(b, info->opcode, 2, 0xeb, 0);
	} else {
		return end_run(b, MODEL_UNMODELLED);
	}
	taken = b->size;
	take_direct(b, insn);
	b->bytes[taken - 1] = b->size - taken;
	return fall_through(b, next_addr(insn));
}

static bool translate_string(struct block *b, const struct insn *insn)
{
	const ZydisDecodedInstruction *info = &insn->info;
	unsigned int kind = info->operand_width / 8;

	if (info->address_width != 64 || info->attributes & ZYDIS_ATTRIB_HAS_SEGMENT)
		return end_run(b, MODEL_UNMODELLED);
	switch (info->opcode) {
	case 0xa4 ... 0xa5: /* MOVS */
		kind |= STRING_READS;
		break;
	case 0xaa ... 0xab: /* STOS */
		break;
	case 0xa6: /* CMPSB */
		kind |= STRING_READS | STRING_COMPARES;
		break;
	case 0xae: /* SCASB */
		kind |= STRING_COMPARES;
		break;
	default:
		return end_run(b, MODEL_UNMODELLED);
	}
	if (info->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE))
		kind |= STRING_REPEATS;
	if (info->attributes & ZYDIS_ATTRIB_HAS_REPNE)
		kind |= STRING_REPEATS | STRING_UNTIL_EQUAL;
	emit__require(b, REGS_GPR(RDI) | REGS_GPR(kind & STRING_READS ? RSI : RAX) |
				 (kind & STRING_REPEATS ? REGS_GPR(RCX) : 0));
	emit__call_with(b, HELPER_STRING, kind);
	return true;
}

static bool translate_gather(struct block *b, const struct insn *insn)
{
	struct model *model = b->model;
	struct gather gather;
	struct regmask required, result = {};

	if (!x86_gather__decode(&gather, &required, insn))
		return end_run(b, MODEL_UNMODELLED);
	vec__push(&model->gathers, gather);
	emit__requirement(b, REQUIRE_STRICTLY, required);
	regmask__add_vector(&result, ZYDIS_REGISTER_XMM0 + gather.data, LANES_ALL);
	b->known = regmask__without(b->known, result);
	emit__call_with(b, HELPER_GATHER, model->gathers.nr - 1);
	return true;
}

static bool translate_insn(struct block *b, const struct insn *insn)
{
	const ZydisDecodedInstruction *info = &insn->info;

	if (x86_insn__is_doubtful(insn))
		return end_run(b, MODEL_UNMODELLED);

	switch (info->mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_LEAVE:
		return translate_stack(b, insn);
	case ZYDIS_MNEMONIC_JMP:
	case ZYDIS_MNEMONIC_CALL:
		return translate_jump(b, insn);
	case ZYDIS_MNEMONIC_RET:
		return translate_return(b, insn);
	case ZYDIS_MNEMONIC_SYSCALL:
		return end_run(b, MODEL_SYSCALL);
	case ZYDIS_MNEMONIC_RDTSC:
		emit__call_with(b, HELPER_CLOCK, CLOCK_RDTSC);
		emit__known(b, REGS_GPR(RAX) | REGS_GPR(RDX));
		return true;
	case ZYDIS_MNEMONIC_RDTSCP:
		emit__call_with(b, HELPER_CLOCK, CLOCK_RDTSCP);
		emit__known(b, REGS_GPR(RAX) | REGS_GPR(RDX) | REGS_GPR(RCX));
		return true;
	case ZYDIS_MNEMONIC_PAUSE:
		return end_run(b, MODEL_SPINS);
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_HLT:
		return end_run(b, MODEL_FAULT);
	case ZYDIS_MNEMONIC_NOP:
	case ZYDIS_MNEMONIC_LFENCE:
	case ZYDIS_MNEMONIC_MFENCE:
	case ZYDIS_MNEMONIC_SFENCE:
		return true;
	default:
		break;
	}
	switch (info->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return translate_conditional(b, insn);
	case ZYDIS_CATEGORY_STRINGOP:
		return translate_string(b, insn);
	case ZYDIS_CATEGORY_AVX2GATHER:
	case ZYDIS_CATEGORY_GATHER:
	case ZYDIS_CATEGORY_SCATTER:
		return translate_gather(b, insn);
	case ZYDIS_CATEGORY_PREFETCH:
		return true;
	default:
		return translate_computation(b, insn);
	}
}

static bool is_in_module(const struct block *b, u64 addr)
{
	struct model_memory *memory = b->model->run->memory;

	if (b->module.number)
		return addr - b->module.base - MODEL_PAGE < b->module.size;
	return memory->module(memory, addr).key == b->module.key;
}

u8 *x86_model__translate(struct model *model, struct model_module module, u64 addr)
{
	u8 *start = model->cache->next;
	struct insn insn = { .addr = addr };
	struct block b;

	model->run->end = MODEL_LIMIT;
	if (model->cache->end - start < BLOCK_BYTES)
		return NULL;
	b.model = model;
	b.module = module;
	b.size = b.nr_flag_savers = b.cost.nr = b.cost.size = b.cost.nr_variables = 0;
	b.known = (struct regmask){ .others = model->tracking ? 0 : REGS_SAMPLED };

	for (size_t nr = 0;; nr++) {
		enum model_end why = MODEL_LIMIT;

		if (nr == BLOCK_INSNS || !is_in_module(&b, insn.addr) ||
		    !x86_insn__decode(&insn, model, &why)) {
			/* Code may be mapped there later, so the failure is not kept. */
			model->run->end = why;
			if (!nr)
				return NULL;
			fall_through(&b, insn.addr);
			break;
		}
		b.addr = insn.addr;
		b.loaded = nr ? b.loading : (struct masked_bytes){};
		b.loading = (struct masked_bytes){};
		block_cost__add(&b.cost, &model->costs, &insn);
		/* What follows a module differs between processes. */
		if (module.number && !is_in_module(&b, next_addr(&insn) - 1)) {
			end_run(&b, MODEL_UNMODELLED);
			break;
		}
		if (!translate_insn(&b, &insn))
			break;
		follow_flags(&b, &insn.info);
		insn.addr = next_addr(&insn);
	}
	costs__add_block(&model->costs, module.key, addr - module.base, &b.cost);
	if (!model->cache->write(model->cache, start, b.bytes, b.size))
		return NULL;
	model->cache->next += b.size;
	return start;
}

bool x86_model__link(struct model *model, u8 *site, const u8 *block)
{
	s32 distance = block - (site + 5);
	u8 jump[5] = { 0xe9 };

	memcpy(jump + 1, &distance, sizeof(distance));
	return model->cache->write(model->cache, site, jump, sizeof(jump));
}
