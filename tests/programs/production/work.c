// SPDX-License-Identifier: GPL-2.0
/* In each loop a compiler guesses the likely branch wrongly, so its code shows where the counts are. */
#include "work.h"

static volatile unsigned int sink;

unsigned int parse(unsigned int state)
{
	for (int i = 0; i < 1500; i++) {
		state = state * 1664525 + 1013904223;
		if (state >> 22 != 0) {
			sink += state;
			sink ^= 3;
		} else {
			sink -= 7;
			sink *= 5;
		}
		if (state >> 23 != 5) {
			sink |= 9;
			continue;
		}
		sink = i;
	}
	return state;
}

unsigned int digest(unsigned int state)
{
	for (int round = 0; round < 500; round++) {
		state = state * 22695477 + 1;
		if (state >> 24 == 0) {
			sink /= 3;
			sink += 11;
		} else {
			sink += 13;
			sink ^= state;
		}
	}
	return state;
}

unsigned int other(unsigned int state)
{
	for (int step = 0; step < 2000; step++) {
		state = state * 214013 + 2531011;
		if (state >> 25 != 1)
			sink += 17;
	}
	return state;
}
