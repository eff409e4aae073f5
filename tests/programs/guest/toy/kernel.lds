/* SPDX-License-Identifier: GPL-2.0 */
SECTIONS {
	. = 0xffffffff80000000 + LOAD_OFFSET;
	.text : { *(.head) *(.text*) }
	.notes : { *(.note.gnu.build-id) }
	. = ALIGN(4096);
	.data : { *(.data*) *(.bss*) }
	_end = .;
}
