/* SPDX-License-Identifier: GPL-2.0 */
/* The helpers of translated code, and the switch between it and C. See core.h. */
#ifdef __x86_64__
#include "arch/x86/model/core.h"

/* A member of the core, in a helper that has pushed @words itself. */
#define CORE(member, words) (16 + 8 * (words) + (member))

.macro helper number
	.org x86_runtime + (\number) * HELPER_SIZE, 0xcc
.endm

/* POPF is slow, and only the arithmetic flags matter. */
.macro save_flags
	push %rax
	lahf
	seto %al
.endm

.macro restore_flags
	add $127, %al
	sahf
	pop %rax
.endm

/* Have C do the rest of the helper's work. */
.macro request number
	movl $\number, CORE(CORE_REQUEST, 0)(%rsp)
	call .Lleave
.endm

/*
 * Look %rsi up among the @nr slots at @table, of 1 << @log bytes each, and return if it is there.
 * One comparison rejects both another slot and an access that runs over the slot's end.
 */
.macro look_up table, nr, log, size, dead
	mov %esi, %ecx
	shr $\log - 4, %ecx
	and $(\nr - 1) * 16, %ecx
	sub CORE(\table, 2 - \dead)(%rsp,%rcx), %rsi
	cmp $(1 << \log) - \size, %rsi
	ja 1f
	add CORE(\table + 8, 2 - \dead)(%rsp,%rcx), %rsi
	pop %rcx
.if \dead == 0
	restore_flags
.endif
	ret
1:	add CORE(\table, 2 - \dead)(%rsp,%rcx), %rsi
.endm

.macro access number, table, size, dead
.if \dead == 0
	save_flags
.endif
	push %rcx
	look_up \table, TLB_SIZE, 12, \size, \dead
	look_up (\table + 16 * TLB_SIZE), LINES_SIZE, 6, \size, \dead
	pop %rcx
.if \dead == 0
	restore_flags
.endif
	request \number
	ret
.endm

.macro accesses first, table, dead
.irp log, 0, 1, 2, 3, 4, 5, 6
	helper (\first + \log + \dead * HELPER_FLAGS_DEAD)
	access (\first + \log), \table, (1 << \log), \dead
.endr
.endm

/* Leave in %rcx, and test, which of the registers at @offset in the data of call %rdi are unknown. */
.macro unknown_among offset, words
	mov CORE(CORE_UNKNOWN, \words)(%rsp), %rcx
	and CALL_DATA + \offset(%rdi), %rcx
.irp at, 8, 16
	mov CORE(CORE_UNKNOWN + \at, \words)(%rsp), %rdx
	and CALL_DATA + \offset + \at(%rdi), %rdx
	or %rdx, %rcx
.endr
.endm

/* Copy the bits of %rcx that @mask selects to @to. */
.macro merge to, mask
	mov \to, %rdx
	xor %rcx, %rdx
	and \mask, %rdx
	xor %rdx, \to
.endm

/* Add the marks of a loaded operand to %rcx, make it 0 or all ones, and mark a stored operand so. */
.macro flow_memory
	push %rsi
	push %rbx
	add CORE(CORE_MARKS_OFFSET, 6)(%rsp), %rsi
	testb $FLOW_LOADS, CALL_DATA + FLOW_ACCESS(%rdi)
	jz 2f
	mov (%rsi), %rdx
	and CALL_DATA + FLOW_FIRST_BYTES(%rdi), %rdx
	or %rdx, %rcx
	movzbl CALL_DATA + FLOW_SIZE(%rdi), %ebx
1:	sub $8, %ebx
	jle 2f
	or (%rsi,%rbx), %rcx
	jmp 1b
2:	neg %rcx
	sbb %rcx, %rcx
	testb $FLOW_STORES, CALL_DATA + FLOW_ACCESS(%rdi)
	jz 4f
	merge (%rsi), (CALL_DATA + FLOW_FIRST_BYTES)(%rdi)
	movzbl CALL_DATA + FLOW_SIZE(%rdi), %ebx
3:	sub $8, %ebx
	jle 4f
	mov %rcx, (%rsi,%rbx)
	jmp 3b
4:	pop %rbx
	pop %rsi
.endm

.macro flow memory
	save_flags
	push %rcx
	push %rdx
	push %rdi
	mov 32(%rsp), %rdi
	unknown_among FLOW_READS, (3 + \memory)
.if \memory
	flow_memory
.else
	neg %rcx
	sbb %rcx, %rcx
.endif
	.set .Lunknown, CORE(CORE_UNKNOWN, 3 + \memory)
	.set .Lwrites, CALL_DATA + FLOW_WRITES
	merge .Lunknown+16(%rsp), .Lwrites+16(%rdi)
	mov .Lwrites(%rdi), %rdx
	or .Lwrites+8(%rdi), %rdx
	jz 5f
.irp at, 0, 8
	mov .Lunknown+\at(%rsp), %rdx
	and CALL_DATA + FLOW_LANES + \at(%rdi), %rdx
	or %rdx, %rcx
.endr
	/* Spread each unknown lane to the same lane of all registers. */
.irp bits, 4, 8, 16, 32
	mov %rcx, %rdx
	rol $\bits, %rdx
	or %rdx, %rcx
.endr
	merge .Lunknown(%rsp), .Lwrites(%rdi)
	merge .Lunknown+8(%rsp), .Lwrites+8(%rdi)
5:	pop %rdi
	pop %rdx
	pop %rcx
	restore_flags
	ret
.endm

.macro vector_state xsave, fxsave, area
	mov CORE_XSAVE_MASK(%rdi), %eax
	xor %edx, %edx
	test %eax, %eax
	jz 1f
	\xsave \area(%rdi)
	jmp 2f
1:	\fxsave \area(%rdi)
2:
.endm

/* Never run in place: each model has a copy within reach of its translations. */
	.section .rodata
	.balign 64
	.globl x86_runtime, x86_runtime_end
x86_runtime:
.irp dead, 0, 1
	accesses HELPER_LOAD, CORE_LOADS, \dead
	accesses HELPER_STORE, CORE_STORES, \dead

	helper (HELPER_PUSH + \dead * HELPER_FLAGS_DEAD)
	mov CORE(CORE_SP, 0)(%rsp), %rsi
	lea -8(%rsi), %rsi
	mov %rsi, CORE(CORE_SP, 0)(%rsp)
	access (HELPER_STORE + 3), CORE_STORES, 8, \dead

	helper (HELPER_POP + \dead * HELPER_FLAGS_DEAD)
	mov CORE(CORE_SP, 0)(%rsp), %rsi
	lea 8(%rsi), %rsi
	mov %rsi, CORE(CORE_SP, 0)(%rsp)
	lea -8(%rsi), %rsi
	access (HELPER_LOAD + 3), CORE_LOADS, 8, \dead
.endr

	helper HELPER_TLS
	push %rcx
	mov CORE(CORE_THREAD_POINTER, 1)(%rsp), %rcx
	jrcxz 1f
	lea (%rsi,%rcx), %rsi
	pop %rcx
	ret
1:	pop %rcx
	request HELPER_TLS
	ret

	helper HELPER_REQUIRE
	save_flags
	push %rcx
	push %rdx
	push %rdi
	mov 32(%rsp), %rdi
	unknown_among 0, 4
	pop %rdi
	pop %rdx
	pop %rcx
	jnz 1f
	restore_flags
	ret $8
1:	restore_flags
	request HELPER_REQUIRE
	ret $8

	helper HELPER_NOTE
	push %rax
	push %rcx
	mov CORE(CORE_LEFT, 2)(%rsp), %rcx
	lea (%rcx,%rcx), %rcx
	mov 24(%rsp), %rax
	mov %rax, CORE(CORE_TRACE, 2)(%rsp,%rcx,8)
	mov CORE(CORE_LEFT, 2)(%rsp), %rcx
	lea -1(%rcx), %rcx
	mov %rcx, CORE(CORE_LEFT, 2)(%rsp)
	jrcxz 1f
	pop %rcx
	pop %rax
	ret $8
1:	pop %rcx
	pop %rax
	request HELPER_NOTE
	ret $8

	helper HELPER_JUMP
	save_flags
	push %rcx
	push %rdx
	mov CORE(CORE_LEFT, 3)(%rsp), %ecx
	shl $4, %ecx
	mov 32(%rsp), %rdx
	mov %rdx, CORE(CORE_TRACE, 3)(%rsp,%rcx)
	mov CORE(CORE_TARGET, 3)(%rsp), %rdx
	mov %rdx, CORE(CORE_TRACE + 8, 3)(%rsp,%rcx)
	decl CORE(CORE_LEFT, 3)(%rsp)
	jz 1f
	/* As jump_slot() in model.c. */
	imul $0x61c88647, %edx, %ecx
	shr $20, %ecx
	shl $4, %ecx
	add CORE(CORE_JUMPS_OFFSET, 3)(%rsp), %ecx
	cmp CORE(CORE_JUMPS, 3)(%rsp,%rcx), %rdx
	jne 1f
	mov CORE(CORE_JUMPS + 8, 3)(%rsp,%rcx), %rdx
	mov %rdx, CORE(CORE_NEXT, 3)(%rsp)
	pop %rdx
	pop %rcx
	restore_flags
	ret $8
1:	pop %rdx
	pop %rcx
	restore_flags
	request HELPER_JUMP
	ret $8

.irp number, HELPER_LINK, HELPER_STRING, HELPER_END, HELPER_FAULT, HELPER_CLOCK, HELPER_GATHER
	helper \number
	request \number
	ret $8
.endr

.irp number, HELPER_BIT, HELPER_LOCK
	helper \number
	request \number
	ret
.endr

	helper HELPER_FLOW
	flow 0
	helper HELPER_MEMORY_FLOW
	flow 1

/* Push a struct frame, and return from x86_core__resume(). */
	helper HELPER_LEAVE
.Lleave:
	pushf
.irp reg, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rax, rbx, rdx, rcx, rax
	push %\reg
.endr
	lea CORE(0, 18)(%rsp), %rdi
	vector_state xsave64, fxsave64, CORE_XSTATE
	/* Put back what C expects of the floating-point units. */
	fninit
	movl $USUAL_MXCSR, -8(%rsp)
	ldmxcsr -8(%rsp)
	testb $XSAVE_AVX, CORE_XSAVE_MASK(%rdi)
	jz 1f
	vzeroupper
1:	mov %rsp, %rax
	mov CORE_OTHER_STACK(%rdi), %rsp
	mov %rax, CORE_OTHER_STACK(%rdi)
.irp reg, r15, r14, r13, r12, rbp, rbx
	pop %\reg
.endr
	ret
x86_runtime_end:

/* void x86_core__resume(struct core *core): run from core->frame until the next request. */
	.text
	.globl x86_core__resume
	.type x86_core__resume, @function
x86_core__resume:
.irp reg, rbx, rbp, r12, r13, r14, r15
	push %\reg
.endr
	vector_state xrstor64, fxrstor64, CORE_XSTATE
	mov CORE_OTHER_STACK(%rdi), %rax
	mov %rsp, CORE_OTHER_STACK(%rdi)
	mov %rax, %rsp
.irp reg, rax, rcx, rdx, rbx, rbp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
	pop %\reg
.endr
	popf
	ret
	.size x86_core__resume, . - x86_core__resume
#endif

	.section .note.GNU-stack, "", %progbits
