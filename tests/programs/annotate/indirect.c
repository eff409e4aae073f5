// SPDX-License-Identifier: GPL-2.0
/* Two indirect calls with different targets, and a function that has a twin which never runs. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

volatile long sink;

KEPT void add(long i)
{
	sink += i;
}

KEPT void flip(long i)
{
	sink ^= i;
}

KEPT void scale(long i)
{
	sink *= i;
}

KEPT void idle_twin(long i)
{
	sink = i + 5;
}

KEPT void busy_twin(long i)
{
	sink = i + 5;
}

void (*volatile table[])(long) = { add, flip, scale, busy_twin, idle_twin };

KEPT void mostly_add(long i)
{
	table[i % 8 == 0](i);
	sink++;
}

KEPT void tail_call(long i)
{
	table[2](i);
}

KEPT void twin_by_pointer(long i)
{
	table[3](i);
	sink++;
}

KEPT void twin_by_name(long i)
{
	busy_twin(i);
	sink++;
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? atol(argv[1]) : 80;

	raise(SIGURG);
	for (long i = 0; i < rounds; i++) {
		mostly_add(i);
		tail_call(i);
		twin_by_pointer(i);
		twin_by_name(i);
	}
	_exit(0);
}
