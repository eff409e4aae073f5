// SPDX-License-Identifier: GPL-2.0
/* These are a caller and a callee with debug information, for linking with patched.S. */

void callee(void)
{
	asm volatile("callee_returns:");
}

void caller(void)
{
	asm volatile("calls: call __x86_indirect_thunk_rax\nreturned:\n"
		     ".pushsection .retpoline_sites, \"a\"\n.long calls - .\n.popsection");
}
