// SPDX-License-Identifier: GPL-2.0
/* Every count here is known: main() makes 100 rounds. The tests find statements by their sinks. */
#include <signal.h>

#define NOINLINE __attribute__((noipa))
#ifdef __clang__
#undef NOINLINE
#define NOINLINE __attribute__((noinline))
#endif

#ifndef ROUNDS
#define ROUNDS 100
#endif

volatile int rounds = ROUNDS, steps = 4, often, seldom, never, inner, outer, left, right, sink;
int other(int i);

NOINLINE void branchy(int i)
{
	if (i % 10)
		often = i;
	else
		seldom = i;
	if (i < 0)
		never = i;
}

/* Too big for GCC's early inliner: only its late one, or a profile, inlines it. */
static void big(int i)
{
	for (int j = 0; j < steps; j++)
		inner = j;
	sink = sink * 3 + i, sink = sink * 5 + i, sink = sink * 7 + i, sink = sink * 9 + i;
	outer = i;
}

/* clang-format off */
NOINLINE void guarded(int i)
{
	if (i % 4 == 0) big(i);
}

static inline __attribute__((always_inline)) void mark(volatile int *where)
{
	*where = sink;
}

NOINLINE void twice(int i)
{
	if (i % 5 == 0) mark(&left); else { sink = 1; mark(&right); sink = 2; }
}
/* clang-format on */

int common(int i)
{
	return i + sink;
}

int rare(int i)
{
	return i - sink;
}

int (*volatile table[])(int) = { rare, common };

NOINLINE int dispatch(int i)
{
	return table[i % 20 != 0](i) + 1;
}

/* other.c has a function of this name too, which runs three times as often. */
static NOINLINE void work(int i)
{
	left = i;
}

int main(void)
{
	raise(SIGURG);
	for (int i = 0; i < rounds; i++) {
		branchy(i);
		guarded(i);
		twice(i);
		work(i);
		sink = dispatch(i) + other(i);
	}
	return 0;
}
