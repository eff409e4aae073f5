// SPDX-License-Identifier: GPL-2.0
/* Two indirect calls, which Clang makes one. 80 of them come by the first, and 20 by the second. */
#include <signal.h>

volatile int left, right;

__attribute__((noinline)) static int callee(int value)
{
	return value + left;
}

int (*volatile pointer)(int) = callee;

__attribute__((noinline)) int choose(int (*call)(int), int i)
{
	int result;

	if (i % 5) {
		left = i;
		result = call(i * 3);
	} else {
		right = i;
		result = call(right * 7);
	}
	return result * result;
}

int main(void)
{
	raise(SIGURG);
	for (int i = 0; i < 100; i++)
		choose(pointer, i);
	return 0;
}
