// SPDX-License-Identifier: GPL-2.0
/* Built with several values of STEP: libraries of one shape whose branches differ. */
#ifndef STEP
#define STEP 1
#endif

unsigned int work(unsigned int turns);

unsigned int work(unsigned int turns)
{
	volatile unsigned int sum = 0;

	for (unsigned int i = 0; i < turns; i++)
		if (i & STEP)
			sum += i;
	return sum;
}
