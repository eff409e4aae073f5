// SPDX-License-Identifier: GPL-2.0
/* Code with a label on each instruction of interest, for forged recordings. It is never run. */
#ifdef __aarch64__
#define BRANCH "b.ne "
#define JUMP "b "
#define CALL "bl "
#else
#define BRANCH "jne "
#define JUMP "jmp "
#define CALL "call "
#endif

void leaf(void);
void work(void);

void leaf(void)
{
	asm volatile("in_leaf: nop");
	asm volatile("leaf_return: ret");
}

void work(void)
{
	asm volatile("nop");
	asm volatile("before: nop");
	asm volatile("top: nop");
	asm volatile("calls: " CALL "leaf");
	asm volatile("returned: nop");
	asm volatile("loops: " BRANCH "top");
	asm volatile("leaves: " JUMP "out");
	asm volatile("skipped: nop");
	asm volatile("out: nop");
	asm volatile("again: " BRANCH "before");
}
