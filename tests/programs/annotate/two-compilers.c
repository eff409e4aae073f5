// SPDX-License-Identifier: GPL-2.0
/* With -DHOTTEST this has the hottest function. Without, it has twelve that run more in all. */
#include <signal.h>

#define SPIN(name, rounds)                                  \
	__attribute__((noinline)) void name(void)           \
	{                                                   \
		for (volatile int i = 0; i < (rounds); i++) \
			;                                   \
	}
#define FOUR(each, name) each(name##0) each(name##1) each(name##2) each(name##3)
#define TWELVE(each) FOUR(each, a) FOUR(each, b) FOUR(each, c)
#define DEFINE(name) SPIN(name, 100)
#define CALL(name) name();

#ifdef HOTTEST
SPIN(hottest, 300)
#else
void hottest(void);
TWELVE(DEFINE)

int main(void)
{
	raise(SIGURG);
	hottest();
	TWELVE(CALL)
	return 0;
}
#endif
