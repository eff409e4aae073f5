/* SPDX-License-Identifier: GPL-2.0 */
/*
 * This starts a toy kernel, which is linked in the last gigabyte but one. Both of the last two map
 * its memory, and it runs in the last, as if KASLR had moved it there.
 */
#define SLIDE 0x40000000

	.section .head, "ax"
	.globl _text, power_off, module_code
_text:

#ifdef __x86_64__
#define PHYSICAL(label) (label - _text + 0x100000)
	.code32
	/* This is a Multiboot header that gives the addresses to load the file at. */
	.long 0x1badb002, 0x10000, -0x1badb002 - 0x10000
	.long PHYSICAL(_text), PHYSICAL(_text), 0, 0, PHYSICAL(entry)
entry:
	mov $PHYSICAL(level4), %eax
	mov %eax, %cr3
	mov $0x20, %eax /* PAE */
	mov %eax, %cr4
	mov $0xc0000080, %ecx
	rdmsr
	or $0x100, %eax /* long mode */
	wrmsr
	mov $0x80000001, %eax /* paging */
	mov %eax, %cr0
	lgdt PHYSICAL(gdt)
	ljmp $8, $PHYSICAL(1f)
	.code64
1:	mov $stack + SLIDE, %rsp
	mov $start_kernel + SLIDE, %rax
	call *%rax
power_off:
	ud2 /* There are no handlers, so the machine resets. */

gdt:	.word 15, PHYSICAL(gdt) & 0xffff, PHYSICAL(gdt) >> 16, 0
	.quad 0x00af9b000000ffff
	.balign 4096
level4:	.rept 512
	.quad PHYSICAL(level3) + 3
	.endr
level3:	.rept 512
	.quad PHYSICAL(level2) + 3
	.endr
level2:	.quad 0x83
#else
	adr x0, level1
	msr ttbr0_el1, x0
	msr ttbr1_el1, x0
	mov x0, 0xff
	msr mair_el1, x0
	ldr x0, =0x80190019 /* addresses of 39 bits, and pages of 4 KB */
	msr tcr_el1, x0
	mrs x0, sctlr_el1
	orr x0, x0, 1
	msr sctlr_el1, x0
	isb
	ldr x0, =stack + SLIDE
	mov sp, x0
	ldr x0, =start_kernel + SLIDE
	blr x0
power_off:
	ldr x0, =0x84000008 /* PSCI's SYSTEM_OFF */
	hvc 0

	.ltorg
	.balign 4096
level1:	.fill 512, 8, 0x40000401
#endif

	.balign 4096
module_code:
	.incbin "module.bin"
	.balign 4096
	.skip 4096
stack:
	.section .note.GNU-stack, "", %progbits
