// SPDX-License-Identifier: GPL-2.0
/* ThinLTO inlines entry() into main(), and so must promote step(). Its last branch never runs. */
unsigned long entry(unsigned long turns);
const char *const hot_file = __FILE__;

static __attribute__((noinline)) unsigned long step(unsigned long turns)
{
	unsigned long state = 1, sum = 0;

	for (unsigned long turn = 0; turn < turns; turn++) {
		state = state * 6364136223846793005UL + 1;
		if (state >> 62 == 0)
			sum += state % (sum + 3);
		else if (state != 2000)
			sum ^= state >> 7;
		else
			sum /= state + turn;
	}
	return sum;
}

unsigned long entry(unsigned long turns)
{
	return step(turns) + step(turns / 7);
}
