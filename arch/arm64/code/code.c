// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "arch/code.h"

#define INSN_SIZE 4
#define DSB_SY 0xd5033f9f
#define SB 0xd50330ff

/* An instruction matches if its @mask bits equal @value. Its offset has @bits bits from @shift. */
static const struct form {
	u32 mask, value;
	enum insn_flow flow;
	u8 shift, bits;
} forms[] = {
	{ 0xfc000000, 0x14000000, INSN_JUMP, 0, 26 }, /* b */
	{ 0xfc000000, 0x94000000, INSN_CALL, 0, 26 }, /* bl */
	{ 0xff000000, 0x54000000, INSN_BRANCH, 5, 19 }, /* b.cond, bc.cond */
	{ 0x7e000000, 0x34000000, INSN_BRANCH, 5, 19 }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, INSN_BRANCH, 5, 14 }, /* tbz, tbnz */
	/* These three with pointer authentication too. */
	{ 0xfefff000, 0xd61f0000, INSN_JUMP, 0, 0 }, /* br */
	{ 0xfefff000, 0xd63f0000, INSN_CALL, 0, 0 }, /* blr */
	{ 0xfffff000, 0xd65f0000, INSN_RETURN, 0, 0 }, /* ret */
	{ 0xffe0001f, 0xd4200000, INSN_TRAP, 0, 0 }, /* brk */
	{ 0xffff0000, 0x00000000, INSN_TRAP, 0, 0 }, /* udf */
	{ 0xffffffff, 0xd503201f, INSN_PADDING, 0, 0 }, /* nop */
};

static bool decode(const u8 *code, size_t size, u64 addr, struct code_insn *insn)
{
	u32 word;

	if (size < INSN_SIZE || addr % INSN_SIZE)
		return false;
	word = code[0] | code[1] << 8 | code[2] << 16 | (u32)code[3] << 24;
	*insn = (struct code_insn){ .size = INSN_SIZE, .flow = INSN_PLAIN, .cost = 1 };
	insn->stops_speculation = word == DSB_SY || word == SB;

	for (const struct form *form = forms; form < forms + ARRAY_SIZE(forms); form++) {
		if ((word & form->mask) != form->value)
			continue;
		insn->flow = form->flow;
		if (form->bits) {
			s32 offset = (s32)(word << (32 - form->shift - form->bits)) >>
				     (32 - form->bits);

			insn->target = addr + (s64)offset * INSN_SIZE;
		}
		break;
	}
	return true;
}

static bool follows_execution(u64 config, const char *cpu __maybe_unused)
{
	switch (config & 0xffff) {
	case 0x08: /* INST_RETIRED */
	case 0x0c: /* PC_WRITE_RETIRED */
	case 0x11: /* CPU_CYCLES */
	case 0x1b: /* INST_SPEC */
	case 0x1d: /* BUS_CYCLES */
	case 0x21: /* BR_RETIRED */
	case 0x3a: /* OP_RETIRED */
		return true;
	default:
		return false;
	}
}

const struct arch_code_ops arm64_code_ops = {
	.decode = decode,
	.follows_execution = follows_execution,
};
