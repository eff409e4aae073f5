/* SPDX-License-Identifier: GPL-2.0 */
	.section .rodata
	.globl qemu_plugin_start, qemu_plugin_end
qemu_plugin_start:
	.incbin PLUGIN_PATH
qemu_plugin_end:

	.section .note.GNU-stack, "", %progbits
