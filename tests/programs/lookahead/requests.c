// SPDX-License-Identifier: GPL-2.0
/*
 * requests plain|hog MS: serves four kinds of request in the ratio 8:4:2:1, each after a system
 * call, for MS of CPU time. With "hog" it first takes all the debug registers for itself, and checks
 * at the end that they counted every request. It exits with 77 if it cannot have them.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/syscall.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>

#define NR_KINDS 4

static volatile unsigned long sink;
/* A request takes about as long as a hit of a breakpoint, or the error in that would be most of a rate. */
static char buffer[2 << 20];

#define HANDLER(name, step)                              \
	static __attribute__((noinline)) void name(void) \
	{                                                \
		for (int i = 0; i < 20; i++)             \
			sink += step;                    \
	}
HANDLER(get, 1)
HANDLER(set, 2)
HANDLER(incr, 3)
HANDLER(touch, 4)

static void (*const handlers[NR_KINDS])(void) = { get, set, incr, touch };

static __attribute__((noinline)) void parse(void)
{
	for (int i = 0; i < 2400; i++)
		sink = sink * 3 + 1;
}

static int count_calls(void (*function)(void))
{
	struct perf_event_attr attr = { .type = PERF_TYPE_BREAKPOINT,
					.size = sizeof(attr),
					.bp_type = HW_BREAKPOINT_X,
					.bp_addr = (unsigned long)function,
					.bp_len = sizeof(long),
					.exclude_kernel = 1,
					.exclude_hv = 1 };

	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

int main(int argc, char **argv)
{
	static const int mix[] = { 0, 1, 0, 2, 0, 1, 0, 3, 0, 1, 0, 2, 0, 1, 0 };
	int hog = argc == 3 && !strcmp(argv[1], "hog"), zero = open("/dev/zero", O_RDONLY);
	int counters[NR_KINDS];
	unsigned long long served[NR_KINDS] = {}, counted;

	if (argc != 3)
		return 129;
	for (int kind = 0; hog && kind < NR_KINDS; kind++) {
		counters[kind] = count_calls(handlers[kind]);
		if (counters[kind] < 0)
			return 77;
	}
	do {
		for (int i = 0; i < 300; i++) {
			if (read(zero, buffer, sizeof(buffer)) != sizeof(buffer))
				return 1;
			parse();
			handlers[mix[i % 15]]();
			served[mix[i % 15]]++;
		}
	} while (clock() < atol(argv[2]) * (CLOCKS_PER_SEC / 1000));
	for (int kind = 0; hog && kind < NR_KINDS; kind++)
		if (read(counters[kind], &counted, sizeof(counted)) < 0 || counted != served[kind])
			return 1;
	puts("ok");
	return 0;
}
