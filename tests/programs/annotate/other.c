// SPDX-License-Identifier: GPL-2.0
extern volatile int right, sink;
int other(int i);

static __attribute__((noinline)) void work(int i)
{
	right = i;
}

int other(int i)
{
	work(i);
	work(i + 1);
	work(i + 2);
	return sink;
}
