// SPDX-License-Identifier: GPL-2.0
/* A loop with known counts: rare() runs on one turn in eight, and common() on the others. */
#include <stdlib.h>

#define MIX(x) ((x) = ((x) ^ (x) >> 13) * 0x9e3779b97f4a7c15ULL)
#define MIX4(x) (MIX(x), MIX(x), MIX(x), MIX(x))

static __attribute__((noinline)) unsigned long long rare(unsigned long long x)
{
	return MIX4(x), MIX4(x), MIX4(x), MIX4(x), MIX4(x), MIX4(x), MIX4(x), MIX4(x);
}

static __attribute__((noinline)) unsigned long long common(unsigned long long x)
{
	return MIX4(x), MIX4(x);
}

int main(int argc, char **argv)
{
	long turns = argc > 1 ? atol(argv[1]) : 1000;
	unsigned long long x = argc;

	for (long i = 0; i < turns; i++) {
		if (i % 8)
			x = common(x);
		else
			x = rare(x);
	}
	return !x;
}
