// SPDX-License-Identifier: GPL-2.0
/* This has a function with the name of one in paths.c, which never runs. */
#include <stdlib.h>

static __attribute__((noinline)) int choose(int number)
{
	if (number < 0)
		abort();
	return number > 9 ? rand() : number;
}

int choose_elsewhere(int number)
{
	return choose(number) + 1;
}
