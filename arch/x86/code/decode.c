// SPDX-License-Identifier: GPL-2.0
#include <Zydis/Decoder.h>
#include "arch/x86/code/code.h"

static enum insn_flow flow_of(const ZydisDecodedInstruction *insn)
{
	switch (insn->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return INSN_PADDING;
	case ZYDIS_MNEMONIC_JMP:
		return INSN_JUMP;
	case ZYDIS_MNEMONIC_CALL:
		return INSN_CALL;
	case ZYDIS_MNEMONIC_RET:
		return INSN_RETURN;
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
		return INSN_TRAP;
	default:
		return insn->meta.category == ZYDIS_CATEGORY_COND_BR &&
				       insn->raw.imm[0].is_relative ?
			       INSN_BRANCH :
			       INSN_PLAIN;
	}
}

static u8 cost_of(const ZydisDecodedInstruction *insn)
{
	switch (insn->mnemonic) {
	case ZYDIS_MNEMONIC_DIV:
	case ZYDIS_MNEMONIC_IDIV:
	case ZYDIS_MNEMONIC_DIVSD:
	case ZYDIS_MNEMONIC_DIVSS:
	case ZYDIS_MNEMONIC_SQRTSD:
	case ZYDIS_MNEMONIC_SQRTSS:
		return 30;
	default:
		return insn->attributes & (ZYDIS_ATTRIB_HAS_LOCK | ZYDIS_ATTRIB_HAS_REP) ? 60 : 1;
	}
}

/* A long constant, or a memory operand with no base register but the instruction pointer. */
static u64 data_of(const ZydisDecodedInstruction *insn, u64 next)
{
	if (insn->raw.imm[0].size >= 32 && !insn->raw.imm[0].is_relative)
		return insn->raw.imm[0].value.u;
	if (!(insn->attributes & ZYDIS_ATTRIB_HAS_MODRM) || insn->raw.modrm.mod ||
	    !insn->raw.disp.size)
		return 0;
	return insn->raw.disp.value + (insn->attributes & ZYDIS_ATTRIB_HAS_SIB ? 0 : next);
}

bool x86__decode(const u8 *code, size_t size, u64 addr, struct code_insn *insn)
{
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, &decoded)))
		return false;

	*insn = (struct code_insn){
		.size = decoded.length,
		.flow = flow_of(&decoded),
		.data = data_of(&decoded, addr + decoded.length),
		.stops_speculation = decoded.mnemonic == ZYDIS_MNEMONIC_INT3,
		.cost = cost_of(&decoded),
	};
	if (insn->flow != INSN_PLAIN && decoded.raw.imm[0].is_relative)
		insn->target = addr + decoded.length + decoded.raw.imm[0].value.s;
	return true;
}
