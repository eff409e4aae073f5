// SPDX-License-Identifier: GPL-2.0
/* A loop that compilers unroll and vectorize. Its body runs 1024 times. */
#include <signal.h>

int first[256], second[256];
volatile int length = 256;

__attribute__((noinline)) void add(int n)
{
	for (int i = 0; i < n; i++)
		first[i] += second[i];
}

__attribute__((noinline)) void drain(void)
{
	while (--length)
		;
}

int main(void)
{
	raise(SIGURG);
	for (int round = 0; round < 4; round++)
		add(length);
	drain();
	return 0;
}
