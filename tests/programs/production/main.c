// SPDX-License-Identifier: GPL-2.0
/* app MILLISECONDS [other]: works for that much CPU time, in parse() and digest() or else in other(). */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include "work.h"

int main(int argc, char **argv)
{
	clock_t end = argc > 1 ? atol(argv[1]) * (CLOCKS_PER_SEC / 1000) : 0;
	unsigned int state = digest(parse(1));

	printf("%u\n", state);
	while (clock() < end)
		for (int i = 0; i < 200; i++)
			state = argc > 2 ? other(state) : digest(parse(state));
	return !state;
}
