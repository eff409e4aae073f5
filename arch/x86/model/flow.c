// SPDX-License-Identifier: GPL-2.0
/*
 * Which results of an instruction depend on which of its inputs. In doubt, all depend on all: that
 * only ends a run sooner. The exceptions here are the idioms without which few runs would get far.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "arch/x86/model/model.h"

#define NAME(name) [ZYDIS_MNEMONIC_##name] = true
#define WITH_VEX(name) NAME(name), NAME(V##name)
#define CLASS(name) [ZYDIS_EXCEPTION_CLASS_##name] = true
#define ALL_ONES_TABLE 0xff

/* clang-format off */
/* With the same register as both sources, these give the same result whatever it holds. */
static const bool cancels[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
	NAME(XOR), NAME(SUB), NAME(SBB), WITH_VEX(PXOR), NAME(VPXORD), NAME(VPXORQ),
	WITH_VEX(XORPS), WITH_VEX(XORPD), WITH_VEX(PCMPEQB), WITH_VEX(PCMPEQW), WITH_VEX(PCMPEQD),
	WITH_VEX(PCMPEQQ), NAME(KXORB), NAME(KXORW), NAME(KXORD), NAME(KXORQ), NAME(KXNORB),
	NAME(KXNORW), NAME(KXNORD), NAME(KXNORQ),
};

/* Compilers use these on whole registers of which only the bottom number matters. */
static const bool keeps_lanes[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
	WITH_VEX(MOVAPS), WITH_VEX(MOVAPD), WITH_VEX(MOVUPS), WITH_VEX(MOVUPD), WITH_VEX(MOVDQA),
	WITH_VEX(MOVDQU), NAME(VMOVDQA32), NAME(VMOVDQA64), WITH_VEX(ANDPS), WITH_VEX(ANDPD),
	WITH_VEX(ANDNPS), WITH_VEX(ANDNPD), WITH_VEX(ORPS), WITH_VEX(ORPD), WITH_VEX(XORPS),
	WITH_VEX(XORPD), WITH_VEX(PAND), WITH_VEX(PANDN), WITH_VEX(POR), WITH_VEX(PXOR),
	NAME(VPTERNLOGD), NAME(VPTERNLOGQ), WITH_VEX(BLENDVPS), WITH_VEX(BLENDVPD),
};

/* A narrow operand of these, and of floating-point arithmetic, is the bottom of its register. */
static const bool moves_scalar[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
	WITH_VEX(MOVSD), WITH_VEX(MOVSS), WITH_VEX(MOVQ), WITH_VEX(MOVD), WITH_VEX(MOVDDUP),
	NAME(VBROADCASTSS), NAME(VBROADCASTSD), NAME(VPBROADCASTB), NAME(VPBROADCASTW),
	NAME(VPBROADCASTD), NAME(VPBROADCASTQ),
};
static const bool is_arithmetic[ZYDIS_EXCEPTION_CLASS_MAX_VALUE + 1] = {
	CLASS(SSE2), CLASS(SSE3), CLASS(AVX2), CLASS(AVX3), CLASS(E3), CLASS(E3NF),
};
/* clang-format on */

static bool is_vector(ZydisRegister reg)
{
	return reg >= ZYDIS_REGISTER_XMM0 && reg <= ZYDIS_REGISTER_ZMM31;
}

static bool is_masked(const struct insn *insn)
{
	return insn->info.avx.mask.mode > ZYDIS_MASK_MODE_DISABLED;
}

/* An operand that may keep its value is an input too. */
static bool is_input(const ZydisDecodedOperand *op)
{
	return op->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE);
}

static bool is_output(const ZydisDecodedOperand *op)
{
	return op->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
}

/* Whether the result is the same whatever the source registers hold, as in XOR of one and itself. */
static bool ignores_sources(const struct insn *insn)
{
	const ZydisDecodedOperand *last = &insn->operands[insn->info.operand_count_visible];

	if (is_masked(insn))
		return false;
	if (insn->info.mnemonic == ZYDIS_MNEMONIC_VPTERNLOGD)
		return (u8)last[-1].imm.value.u == ALL_ONES_TABLE;
	return cancels[insn->info.mnemonic] && last[-1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       last[-2].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       last[-1].reg.value == last[-2].reg.value;
}

/* The lanes of a number of the type that @name, such as "addsd", ends with; else 0. */
static unsigned int lanes_by_suffix(const char *name)
{
	const char *suffix = name + strlen(name) - 2;

	if (!strcmp(suffix, "sd"))
		return LANES_DOUBLE;
	return strcmp(suffix, "ss") ? 0 : LANE_FLOAT;
}

/* The lanes of @op if it is only the number at the bottom of a register, as in ADDSD; else 0. */
static unsigned int scalar_lanes(const struct insn *insn, const ZydisDecodedOperand *op)
{
	const char *name = ZydisMnemonicGetString(insn->info.mnemonic);

	if (!moves_scalar[insn->info.mnemonic] && !is_arithmetic[insn->info.meta.exception_class])
		return 0;
	if (op->size <= 64 && op->element_count == 1)
		return op->size == 64 ? LANES_DOUBLE : LANE_FLOAT;
	/* The decoder gives some scalar sources as whole registers. */
	if (is_output(op))
		return 0;
	return strstr(name, "sd2") ? LANES_DOUBLE : lanes_by_suffix(name);
}

/*
 * An instruction such as VADDSD computes one number, and copies the rest of its result from one of
 * its operands. Returns the lanes of that number if @op is that operand, and else 0.
 */
static unsigned int replaced_lanes(const struct insn *insn, const ZydisDecodedOperand *op)
{
	const char *name = ZydisMnemonicGetString(insn->info.mnemonic);
	ZydisInstructionCategory category = insn->info.meta.category;

	if (name[0] != 'v' || name[1] == 'p' || category == ZYDIS_CATEGORY_FMA4)
		return 0;
	if (category == ZYDIS_CATEGORY_VFMA ? op->id :
					      op->encoding != ZYDIS_OPERAND_ENCODING_NDSNDD)
		return 0;
	return lanes_by_suffix(name);
}

/* Whether such an instruction computes its number from its last operand alone. */
static bool is_unary(const struct insn *insn)
{
	const char *name = ZydisMnemonicGetString(insn->info.mnemonic);

	return strstarts(name, "vcvt") || strstarts(name, "vsqrt") || strstarts(name, "vround") ||
	       strstarts(name, "vrndscale") || strstarts(name, "vmov");
}

static void read_vector(const struct insn *insn, const ZydisDecodedOperand *op, struct flow *flow)
{
	ZydisMnemonic mnemonic = insn->info.mnemonic;
	ZydisRegister reg = op->reg.value;
	unsigned int whole = reg > ZYDIS_REGISTER_XMM31 ? LANES_ALL : LANES_XMM;
	unsigned int replaced = replaced_lanes(insn, op);

	/* The decoder takes these to read the number that they replace. */
	if (mnemonic == ZYDIS_MNEMONIC_CVTSI2SD || mnemonic == ZYDIS_MNEMONIC_CVTSI2SS)
		return;
	if (replaced) {
		regmask__add_vector(&flow->lanes, reg, LANES_XMM & ~replaced);
		regmask__add_vector(&flow->reads, reg, is_unary(insn) ? 0 : replaced);
	} else if (keeps_lanes[mnemonic] && !(flow->access & FLOW_STORES)) {
		regmask__add_vector(&flow->lanes, reg, whole);
		/* The top bit of a double chooses all of it. */
		if (mnemonic == ZYDIS_MNEMONIC_BLENDVPD || mnemonic == ZYDIS_MNEMONIC_VBLENDVPD)
			regmask__add_vector(&flow->reads, reg, LANES_DOUBLE);
	} else {
		regmask__add_vector(&flow->reads, reg, scalar_lanes(insn, op) ?: whole);
	}
}

static void write_vector(const struct insn *insn, const ZydisDecodedOperand *op, struct flow *flow)
{
	unsigned int scalar = scalar_lanes(insn, op);

	if (insn->info.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY) {
		regmask__add_vector(&flow->writes, op->reg.value, LANES_ALL);
		return;
	}
	regmask__add_vector(&flow->writes, op->reg.value, scalar ?: LANES_XMM);
	/* Some part of the register is kept. */
	if (!scalar && op->size < 128)
		regmask__add_vector(&flow->lanes, op->reg.value, LANES_XMM);
}

/*
 * The C library compares short strings by a masked load and a masked comparison, on a register that
 * holds anything. REGS_TEMPORARY stands for the loaded bytes between the two.
 */
static bool is_masked_load(const struct insn *insn)
{
	return insn->info.mnemonic == ZYDIS_MNEMONIC_VMOVDQU8 &&
	       insn->info.avx.mask.mode == ZYDIS_MASK_MODE_MERGING &&
	       insn->operands[2].type == ZYDIS_OPERAND_TYPE_MEMORY;
}

static bool compares_loaded(const struct insn *insn, ZydisRegister reg, struct masked_bytes loaded)
{
	ZydisMnemonic mnemonic = insn->info.mnemonic;

	return loaded.vector == reg && loaded.mask == insn->info.avx.mask.reg &&
	       (mnemonic == ZYDIS_MNEMONIC_VPCMPB || mnemonic == ZYDIS_MNEMONIC_VPCMPUB ||
		mnemonic == ZYDIS_MNEMONIC_VPCMPEQB);
}

static void use_register(const struct insn *insn, const ZydisDecodedOperand *op,
			 struct masked_bytes loaded, struct flow *flow)
{
	ZydisRegister reg = op->reg.value;
	bool reads = is_input(op) && !ignores_sources(insn);
	int gpr = x86_gpr(reg);
	u64 bit = 0;

	if (is_vector(reg)) {
		if (compares_loaded(insn, reg, loaded))
			flow->reads.others |= REGS_TEMPORARY;
		else if (reads)
			read_vector(insn, op, flow);
		if (is_output(op))
			write_vector(insn, op, flow);
		return;
	}
	if (gpr >= 0) {
		bit = REGS_GPR(gpr);
		/* A write of 8 or 16 bits keeps the others. */
		reads |= is_output(op) && op->size < 32 && reg < ZYDIS_REGISTER_EAX;
	} else if (reg >= ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7) {
		bit = REGS_MASK(reg - ZYDIS_REGISTER_K0);
		reads &= op->encoding != ZYDIS_OPERAND_ENCODING_MASK || is_masked(insn);
		/* A masked comparison clears the other bits. */
		reads &= !!(op->actions & ZYDIS_OPERAND_ACTION_MASK_READ);
	} else if (reg >= ZYDIS_REGISTER_MM0 && reg <= ZYDIS_REGISTER_MM7) {
		bit = REGS_X87;
		reads = true;
	}
	flow->reads.others |= reads ? bit : 0;
	flow->writes.others |= is_output(op) ? bit : 0;
}

static void use_memory(const struct insn *insn, const ZydisDecodedOperand *op, struct flow *flow)
{
	int base = x86_gpr(op->mem.base), index = x86_gpr(op->mem.index);

	if (op->mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
		flow->reads.others |= (base < 0 ? 0 : REGS_GPR(base)) |
				      (index < 0 ? 0 : REGS_GPR(index));
		return;
	}
	flow->size = op->size / 8;
	if (is_input(op) || x86_insn__masking(insn, op).element_size)
		flow->access |= FLOW_LOADS;
	if (is_output(op))
		flow->access |= FLOW_STORES;
}

/* A shift by 0 leaves the flags as they are. */
static bool may_shift_by_zero(const struct insn *insn)
{
	const ZydisDecodedOperand *count;

	if (insn->info.meta.category != ZYDIS_CATEGORY_SHIFT &&
	    insn->info.meta.category != ZYDIS_CATEGORY_ROTATE)
		return false;
	count = &insn->operands[insn->info.operand_count_visible - 1];
	return count->type != ZYDIS_OPERAND_TYPE_IMMEDIATE ||
	       !(count->imm.value.u % (insn->info.operand_width == 64 ? 64 : 32));
}

static void use_flags(const struct insn *insn, struct flow *flow)
{
	const ZydisAccessedFlags *flags = insn->info.cpu_flags;
	u64 written;

	if (!flags)
		return;
	written = REGS_FLAGS(flags->modified | flags->set_0 | flags->set_1 | flags->undefined);
	flow->reads.others |= REGS_FLAGS(flags->tested) | (may_shift_by_zero(insn) ? written : 0);
	flow->writes.others |= written;
}

/* The state that no operand names. */
static void use_implied(const struct insn *insn, struct usage *usage)
{
	struct flow *flow = &usage->flow;

	switch (insn->info.mnemonic) {
	case ZYDIS_MNEMONIC_VZEROUPPER:
		for (int nr = 0; nr < 16; nr++)
			regmask__add_vector(&flow->writes, ZYDIS_REGISTER_XMM0 + nr, LANE_UPPER);
		break;
	case ZYDIS_MNEMONIC_VZEROALL:
		flow->writes.vectors[0] = -1;
		break;
	/* If the source is 0, these keep their destination. */
	case ZYDIS_MNEMONIC_BSF:
	case ZYDIS_MNEMONIC_BSR:
		flow->reads.others |= REGS_GPR(x86_gpr(insn->operands[0].reg.value));
		break;
	/* These decide whether there is a fault, or how all later results are rounded. */
	case ZYDIS_MNEMONIC_DIV:
	case ZYDIS_MNEMONIC_IDIV:
	case ZYDIS_MNEMONIC_LDMXCSR:
	case ZYDIS_MNEMONIC_VLDMXCSR:
	case ZYDIS_MNEMONIC_FLDCW:
	case ZYDIS_MNEMONIC_FLDENV:
		usage->needs_inputs = true;
		break;
	case ZYDIS_MNEMONIC_FNSTCW:
		break;
	default:
		if (insn->info.meta.category == ZYDIS_CATEGORY_X87_ALU ||
		    insn->info.meta.category == ZYDIS_CATEGORY_FCMOV ||
		    insn->info.meta.category == ZYDIS_CATEGORY_MMX ||
		    insn->info.meta.isa_ext == ZYDIS_ISA_EXT_X87 ||
		    insn->info.mnemonic == ZYDIS_MNEMONIC_FISTTP) {
			flow->reads.others |= REGS_X87;
			flow->writes.others |= REGS_X87;
		}
	}
}

void x86_insn__flow(const struct insn *insn, struct masked_bytes loaded, struct usage *usage)
{
	if (usage->memory)
		use_memory(insn, usage->memory, &usage->flow);
	for (size_t i = 0; i < insn->info.operand_count; i++)
		if (insn->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
			use_register(insn, &insn->operands[i], loaded, &usage->flow);
	use_flags(insn, &usage->flow);
	use_implied(insn, usage);
	if (is_masked_load(insn))
		usage->loaded = (struct masked_bytes){ insn->operands[0].reg.value,
						       insn->info.avx.mask.reg };
}
