// SPDX-License-Identifier: GPL-2.0
/*
 * paths ROUNDS: in choose(), the branch that is marked as likely is taken once in 16 times, and the
 * last is never taken. Functions that never run lie between those that do.
 */
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))
#define FUNCTION(name, step)     \
	NOINLINE void name(void) \
	{                        \
		sink += step;    \
	}

static volatile unsigned long sink;

FUNCTION(seldom, 1)
FUNCTION(unused_1, 2)
FUNCTION(often, 3)
FUNCTION(unused_2, 4)
FUNCTION(never, 5)

NOINLINE void choose(long round)
{
	if (__builtin_expect(!(round & 15), 1)) {
		seldom();
		sink ^= 1;
	} else if (round > 0) {
		often();
		sink *= 3;
	} else {
		never();
		sink /= 7;
	}
}

int main(int argc, char **argv)
{
	for (long round = argc > 1 ? atol(argv[1]) : 0; round > 0; round--)
		choose(round);
	printf("%lu\n", sink);
	return 0;
}
