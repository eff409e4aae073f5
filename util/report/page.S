/* SPDX-License-Identifier: GPL-2.0 */
	.section .rodata
	.globl report_page
	.type report_page, %object
report_page:
	.incbin "util/report/page.html"
	.byte 0
	.size report_page, . - report_page

	.section .note.GNU-stack, "", %progbits
