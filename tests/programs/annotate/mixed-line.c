// SPDX-License-Identifier: GPL-2.0
/* The one line of check() has a test that runs 100 times, and a large branch that never does. */
#include <signal.h>

#define COMPLAIN_IF(wrong)                                                     \
	do {                                                                   \
		if (wrong)                                                     \
			sink = sink * 3, sink = sink * 5, sink = sink * 7 + 1; \
	} while (0)

volatile int sink;

__attribute__((noinline)) void check(int i)
{
	COMPLAIN_IF(i < 0);
}

/* All of this function is on one such line. */
#define DEFINE_TERSE(name)                         \
	__attribute__((noinline)) void name(int i) \
	{                                          \
		COMPLAIN_IF(i < -1);               \
	}
DEFINE_TERSE(terse)

int main(void)
{
	raise(SIGURG);
	for (int i = 0; i < 100; i++) {
		check(i);
		terse(i);
	}
	return 0;
}
