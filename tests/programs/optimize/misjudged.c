// SPDX-License-Identifier: GPL-2.0
/*
 * app ROUNDS: a program that a profile makes much faster. Without one, the compiler calls step()
 * with a divisor that it does not know. With one, it inlines the hot call, and the constant turns
 * each division into a shift.
 */
#include <stdio.h>
#include <stdlib.h>

#define DIVIDE(state) (((state) + ~0UL / 3) / divisor + (state) % divisor)

unsigned long step(unsigned long state, unsigned long divisor);

unsigned long step(unsigned long state, unsigned long divisor)
{
	state = DIVIDE(state);
	state = DIVIDE(state);
	state = DIVIDE(state);
	state = DIVIDE(state);
	state = DIVIDE(state);
	state = DIVIDE(state);
	state = DIVIDE(state);
	return DIVIDE(state);
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? atol(argv[1]) : 0;
	unsigned long state = 1;

	for (long i = 0; i < 100 * rounds; i++)
		state = step(state + i, 8);
	printf("%lu\n", state);
	return 0;
}
