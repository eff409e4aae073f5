/* SPDX-License-Identifier: GPL-2.0 */
	.section .rodata
	.globl preload_start, preload_end, audit_start, audit_end
preload_start:
	.incbin PRELOAD_PATH
preload_end:
audit_start:
	.incbin AUDIT_PATH
audit_end:

	.section .note.GNU-stack, "", %progbits
