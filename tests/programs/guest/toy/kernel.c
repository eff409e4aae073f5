// SPDX-License-Identifier: GPL-2.0
/* This toy kernel calls its functions a known number of times, for recordings under QEMU. */

#ifndef ROUNDS
#define ROUNDS 1
#endif

#define FUNCTION(name)                            \
	__attribute__((noinline)) void name(void) \
	{                                         \
		sink++;                           \
	}

extern char module_code[] __attribute__((visibility("hidden")));
static volatile unsigned long sink;

FUNCTION(while_booting)
FUNCTION(free_initmem)
FUNCTION(once)
FUNCTION(thrice)
FUNCTION(second_phase)
FUNCTION(late)
FUNCTION(panic)

void start_kernel(void)
{
	/* This address maps the same memory, but lies outside the kernel's image. */
	unsigned long (*in_module)(unsigned long) = (void *)(module_code - 0x40000000);

	for (int i = 0; i < ROUNDS; i++)
		while_booting();
	free_initmem();
	for (int i = 0; i < ROUNDS; i++) {
		once();
		for (int j = 0; j < 3; j++)
			thrice();
		sink = in_module(sink);
	}
	second_phase();
	for (int i = 0; i < ROUNDS; i++)
		late();
#ifdef PANIC
	panic();
#endif
}
