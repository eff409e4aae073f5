// SPDX-License-Identifier: GPL-2.0
/* short [trap|fork|read]: this ends within microseconds, after a known number of calls. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) void before(void)
{
	sink++;
}

__attribute__((noinline)) void after(void)
{
	sink++;
}

static void on_trap(int sig)
{
	sink += sig;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	for (int i = 0; i < 300; i++)
		before();
	signal(SIGTRAP, on_trap);
	if (!strcmp(mode, "trap"))
		__asm__ volatile("int3");
	if (!strcmp(mode, "fork") && !fork())
		return 0;
	if (!strcmp(mode, "read"))
		sink += getchar();
	printf("%d\n", sink);
	fflush(stdout);
	for (int i = 0; i < 7; i++)
		after();
	return 5;
}
