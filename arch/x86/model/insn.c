// SPDX-License-Identifier: GPL-2.0
/*
 * Decoding: which instructions the host may run for a thread.
 * The code is untrusted, so all is refused but what is listed.
 */
#include <linux/kernel.h>
#include "arch/x86/model/model.h"

#define CATEGORY(name) [ZYDIS_CATEGORY_##name] = true

/* clang-format off */
static const bool computes[ZYDIS_CATEGORY_MAX_VALUE + 1] = {
	CATEGORY(ADOX_ADCX), CATEGORY(AES), CATEGORY(AVX), CATEGORY(AVX2), CATEGORY(AVX512),
	CATEGORY(AVX512_BITALG), CATEGORY(AVX512_VBMI), CATEGORY(BINARY), CATEGORY(BITBYTE),
	CATEGORY(BLEND), CATEGORY(BMI1), CATEGORY(BMI2), CATEGORY(BROADCAST), CATEGORY(CMOV),
	CATEGORY(COMPRESS), CATEGORY(CONFLICT), CATEGORY(CONVERT), CATEGORY(DATAXFER),
	CATEGORY(EXPAND), CATEGORY(FCMOV), CATEGORY(FLAGOP), CATEGORY(FMA4), CATEGORY(FP16),
	CATEGORY(GFNI), CATEGORY(IFMA), CATEGORY(KMASK), CATEGORY(LOGICAL), CATEGORY(LOGICAL_FP),
	CATEGORY(LZCNT), CATEGORY(MMX), CATEGORY(PCLMULQDQ), CATEGORY(ROTATE), CATEGORY(SEMAPHORE),
	CATEGORY(SETCC), CATEGORY(SHA), CATEGORY(SHIFT), CATEGORY(SSE), CATEGORY(STTNI),
	CATEGORY(VAES), CATEGORY(VBMI2), CATEGORY(VEX), CATEGORY(VFMA), CATEGORY(VPCLMULQDQ),
	CATEGORY(X87_ALU),
};
/* clang-format on */

/* The next page is asked for only if the instruction runs into it. */
bool x86_insn__decode(struct insn *insn, struct model *model, enum model_end *why)
{
	struct model_memory *memory = model->run->memory;
	ZydisDecoderContext context;
	ZyanStatus status;
	size_t have = 0;

	do {
		u64 addr = insn->addr + have;
		const u8 *page = memory->code(memory, model__page_of(addr));
		size_t size = min(sizeof(insn->bytes) - have,
				  (size_t)(MODEL_PAGE - addr % MODEL_PAGE));

		if (!page) {
			*why = memory->failure;
			return false;
		}
		memcpy(insn->bytes + have, page + addr % MODEL_PAGE, size);
		have += size;
		status = ZydisDecoderDecodeInstruction(&model->decoder, &context, insn->bytes, have,
						       &insn->info);
	} while (status == ZYDIS_STATUS_NO_MORE_DATA && have < sizeof(insn->bytes));
	*why = MODEL_UNMODELLED;
	if (!ZYAN_SUCCESS(status))
		return false;
	insn->operands[0].type = ZYDIS_OPERAND_TYPE_UNUSED;
	return !insn->info.operand_count ||
	       ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&model->decoder, &context, &insn->info,
						       insn->operands, insn->info.operand_count));
}

int x86_gpr(ZydisRegister reg)
{
	if (reg >= ZYDIS_REGISTER_AX && reg <= ZYDIS_REGISTER_R15)
		return (reg - ZYDIS_REGISTER_AX) % NR_GPRS;
	if (reg >= ZYDIS_REGISTER_AL && reg <= ZYDIS_REGISTER_BH)
		return (reg - ZYDIS_REGISTER_AL) % 4;
	if (reg >= ZYDIS_REGISTER_SPL && reg <= ZYDIS_REGISTER_R15B)
		return reg - ZYDIS_REGISTER_SPL + RSP;
	return -1;
}

static bool is_legacy(const struct insn *insn)
{
	return insn->info.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
}

bool x86_insn__is_doubtful(const struct insn *insn)
{
	const ZydisDecodedInstruction *info = &insn->info;
	bool has_sib = info->attributes & ZYDIS_ATTRIB_HAS_SIB;

	/* Zydis 4.0 takes this form, which has no base register, to have one. */
	if (info->address_width == 32 && has_sib && !info->raw.modrm.mod &&
	    info->raw.sib.base == RBP)
		return true;
	/* Vendors differ on an operand-size prefix here, unless REX.W overrides it. */
	if (info->meta.branch_type)
		return !is_legacy(insn) || info->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
		       (info->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE && !info->raw.rex.W);
	/* And on whether a prefetch of a register is a no-op. */
	if (info->mnemonic == ZYDIS_MNEMONIC_NOP)
		return info->opcode == 0x0d;
	/* The decoder also knows the Xeon Phi's branches and prefetches. */
	return !is_legacy(insn) && (info->meta.category == ZYDIS_CATEGORY_COND_BR ||
				    info->meta.category == ZYDIS_CATEGORY_PREFETCH);
}

static bool is_allowed(const struct insn *insn)
{
	const ZydisDecodedInstruction *info = &insn->info;

	if (info->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED)
		return false;
	if (!is_legacy(insn) && info->encoding != ZYDIS_INSTRUCTION_ENCODING_VEX &&
	    info->encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX)
		return false;
	switch (info->mnemonic) {
	case ZYDIS_MNEMONIC_LEA:
		return true;
	case ZYDIS_MNEMONIC_STD:
	case ZYDIS_MNEMONIC_CLI:
	case ZYDIS_MNEMONIC_STI:
		return false;
	default:
		return computes[info->meta.category];
	}
}

static bool use_register(const ZydisDecodedOperand *op, struct usage *usage)
{
	ZydisRegister reg = op->reg.value;
	int gpr = x86_gpr(reg);

	if (gpr >= 0) {
		usage->gprs |= 1U << gpr;
		/* The translator can rename %rsp only there. */
		return gpr != RSP || op->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG ||
		       op->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM;
	}
	return (reg >= ZYDIS_REGISTER_FLAGS && reg <= ZYDIS_REGISTER_RFLAGS) ||
	       (reg >= ZYDIS_REGISTER_XMM0 && reg <= ZYDIS_REGISTER_ZMM31) ||
	       (reg >= ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7) ||
	       (reg >= ZYDIS_REGISTER_ST0 && reg <= ZYDIS_REGISTER_MM7) ||
	       reg == ZYDIS_REGISTER_MXCSR;
}

static bool use_memory(const struct insn *insn, const ZydisDecodedOperand *op, struct usage *usage)
{
	if (usage->memory || op->encoding != ZYDIS_OPERAND_ENCODING_MODRM_RM ||
	    !(insn->info.attributes & ZYDIS_ATTRIB_HAS_MODRM))
		return false;
	usage->memory = op;
	if (op->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
		return insn->info.mnemonic == ZYDIS_MNEMONIC_LEA;
	return op->mem.type == ZYDIS_MEMOP_TYPE_MEM && op->mem.segment != ZYDIS_REGISTER_GS &&
	       op->size >= 8 && op->size <= 512;
}

static bool use_operand(const struct insn *insn, const ZydisDecodedOperand *op, struct usage *usage)
{
	if (op->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return use_memory(insn, op, usage);
	if (op->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return use_register(op, usage) || insn->info.mnemonic == ZYDIS_MNEMONIC_FNSTCW;
	return op->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

bool x86_insn__usage(const struct insn *insn, struct usage *usage)
{
	*usage = (struct usage){};
	if (!is_allowed(insn))
		return false;
	for (size_t i = 0; i < insn->info.operand_count; i++)
		if (!use_operand(insn, &insn->operands[i], usage))
			return false;
	return true;
}

struct masking x86_insn__masking(const struct insn *insn, const ZydisDecodedOperand *memory)
{
	const ZydisDecodedInstruction *info = &insn->info;
	const ZydisDecodedOperand *result = &insn->operands[0];
	struct masking masking = { memory->element_size / 8, memory->element_count, 0, false };

	switch (info->mnemonic) {
	case ZYDIS_MNEMONIC_VMASKMOVPS:
	case ZYDIS_MNEMONIC_VMASKMOVPD:
	case ZYDIS_MNEMONIC_VPMASKMOVD:
	case ZYDIS_MNEMONIC_VPMASKMOVQ:
		masking.element_size =
			info->mnemonic == ZYDIS_MNEMONIC_VMASKMOVPD || info->raw.vex.W ? 8 : 4;
		masking.nr_elements = memory->size / 8 / masking.element_size;
		masking.reg = ZydisRegisterGetId(insn->operands[1].reg.value);
		return masking;
	default:
		break;
	}
	/* These classes touch only the selected elements. Each must have a bit of the mask to itself. */
	if (info->avx.mask.mode <= ZYDIS_MASK_MODE_DISABLED || info->avx.broadcast.mode ||
	    (info->meta.exception_class != ZYDIS_EXCEPTION_CLASS_E1 &&
	     info->meta.exception_class != ZYDIS_EXCEPTION_CLASS_E2 &&
	     info->meta.exception_class != ZYDIS_EXCEPTION_CLASS_E4) ||
	    info->meta.category == ZYDIS_CATEGORY_COMPRESS ||
	    info->meta.category == ZYDIS_CATEGORY_EXPAND || memory->element_count > 64 ||
	    (result->size > 64 && result->element_count != memory->element_count))
		return (struct masking){};
	masking.reg = ZydisRegisterGetId(info->avx.mask.reg);
	masking.evex = true;
	return masking;
}
