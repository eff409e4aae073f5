/* SPDX-License-Identifier: GPL-2.0 */
/* This has each kind of instruction that Linux rewrites, in the forms and tables of x86-64. */

.macro function name
	.type \name, @function
\name:
.endm

.macro end name
	.size \name, . - \name
.endm

/* List the instruction at @label in a table of relative addresses. */
.macro site table, label
	.pushsection \table, "a"
	.long \label - .
	.popsection
.endm

.macro return
9:	jmp __x86_return_thunk
	site .return_sites, 9b
.endm

.macro alternative original, replacement, length
	site .altinstructions, \original
	site .altinstructions, \replacement
	.pushsection .altinstructions, "a"
	.skip 2 + ALT_SIZE / 14 * 2, 0
	.byte 5, \length
	.fill ALT_SIZE % 2
	.popsection
.endm

.macro table_symbol table, name
	.pushsection \table, "a"
\name:
	.popsection
.endm

.macro leaf name
function \name
	add $1, %eax
	return
end \name
.endm

	table_symbol __mcount_loc, __start_mcount_loc
	table_symbol .return_sites, __return_sites
	table_symbol .retpoline_sites, __retpoline_sites
	table_symbol .static_call_sites, __start_static_call_sites
	table_symbol __jump_table, __start___jump_table
	table_symbol .altinstructions, __alt_instructions

	.text
	.globl _text
_text:
function work
1:	call __fentry__
	.pushsection __mcount_loc, "a"
	.quad 1b
	.popsection
1:	call __SCT__hook
	site .static_call_sites, 1b
	site .static_call_sites, 1b
through_thunk:
	call __x86_indirect_thunk_rax
	site .retpoline_sites, through_thunk
after_thunk:
1:	call for_old_cpus
	alternative 1b, 1b, 0
	call always

	/* The key is off in the file, and on in the running kernel. */
1:	.byte 0x0f, 0x1f, 0x44, 0, 0
	site __jump_table, 1b
	site __jump_table, key_is_on
	.pushsection __jump_table, "a"
	.quad 0
	.popsection
	call for_key_off
	.rept 20
	add $1, %eax
	.endr
	jmp 1f
key_is_on:
	call for_key_on

	/* A test of a CPU feature jumps out of the function in the file. This CPU has the feature. */
1:	jmp test_feature
	alternative 1b, lacks_feature, 5
	alternative 1b, 1b, 0
has_feature:
	call for_feature
work_returns:
	return
no_feature:
	call for_no_feature
	.rept 20
	add $1, %eax
	.endr
	return
end work

	leaf __fentry__
	leaf __SCT__hook
	leaf for_old_cpus
	leaf always
	leaf for_key_off
	leaf for_key_on
	leaf for_feature
	leaf for_no_feature

	.globl __x86_indirect_thunk_rax
function __x86_indirect_thunk_rax
1:	call thunk_stores
	alternative 1b, 1b, 0
	int3
thunk_stores:
	mov %rax, (%rsp)
thunk_leaves:
	return
end __x86_indirect_thunk_rax

	.skip 64, 0xcc
function __x86_return_thunk
	ret
end __x86_return_thunk

srso_return_thunk:
	call srso_safe_ret
	ud2
srso_safe_ret:
	lea 8(%rsp), %rsp
srso_returns:
	ret

	.section .altinstr_aux, "ax"
test_feature:
	jnz has_feature
	jmp no_feature
	.section .altinstr_replacement, "ax"
lacks_feature:
	jmp no_feature

	table_symbol __mcount_loc, __stop_mcount_loc
	table_symbol .return_sites, __return_sites_end
	table_symbol .retpoline_sites, __retpoline_sites_end
	table_symbol .static_call_sites, __stop_static_call_sites
	table_symbol __jump_table, __stop___jump_table
	table_symbol .altinstructions, __alt_instructions_end
	.section .note.GNU-stack, "", @progbits
