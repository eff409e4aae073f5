// SPDX-License-Identifier: GPL-2.0
/* All the time is spent in one call, with a constant argument that invites a clone. */
#include <stdlib.h>

volatile unsigned long sink;

static __attribute__((noinline)) void work(long turns, int mode)
{
	for (long i = 0; i < turns; i++) {
		if (mode == 1)
			sink = sink * 3 + 1;
		else if (mode == 2)
			sink = sink / 7 + i;
		else
			sink = sink % mode + sink / (mode + 1);
	}
}

int main(int argc, char **argv)
{
	if (argc > 2)
		work(atol(argv[1]), atoi(argv[2]));
	else
		work(argc > 1 ? atol(argv[1]) : 1000, 1);
	return 0;
}
