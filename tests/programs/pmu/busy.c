// SPDX-License-Identifier: GPL-2.0
/*
 * busy STEP...: a workload for simulated machines. It takes these steps in turn:
 *
 *	first=MS, second=MS	spin in that function for so much CPU time
 *	stepped=N		spin in first() until it has been stopped N times
 *	cpu=N			move to that CPU
 *	thread, child		take the remaining steps in a new thread or process
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TURNS 200000
#define GIVE_UP_MS 20000

static volatile unsigned long sink;

static __attribute__((noinline)) void rare(unsigned long turn)
{
	sink ^= turn;
}

static __attribute__((noinline)) void often(unsigned long turn)
{
	sink += turn;
}

static __attribute__((noinline)) void first(void)
{
	for (unsigned long turn = 0; turn < TURNS; turn++) {
		if (turn % 4)
			often(turn);
		else
			rare(turn);
		sink++;
	}
}

static __attribute__((noinline)) void second(void)
{
	for (unsigned long turn = 0; turn < TURNS; turn++)
		sink *= turn;
}

static long cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static long stops(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

static void move_to(long cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set)) {
		perror("cpu");
		exit(1);
	}
}

static void *take_steps(void *steps)
{
	for (char **step = steps; *step; step++) {
		long value = strchr(*step, '=') ? atol(strchr(*step, '=') + 1) : 0;
		long start = cpu_ms(), stopped = stops();
		pthread_t thread;

		if (!strcmp(*step, "thread")) {
			pthread_create(&thread, NULL, take_steps, step + 1);
			pthread_join(thread, NULL);
			break;
		}
		if (!strcmp(*step, "child") && fork()) {
			wait(NULL);
			break;
		}
		if (!strncmp(*step, "cpu=", 4))
			move_to(value);
		while (!strncmp(*step, "first=", 6) && cpu_ms() < start + value)
			first();
		while (!strncmp(*step, "second=", 7) && cpu_ms() < start + value)
			second();
		while (!strncmp(*step, "stepped=", 8) && stops() < stopped + value &&
		       cpu_ms() < start + GIVE_UP_MS)
			first();
	}
	return NULL;
}

int main(int argc, char **argv)
{
	take_steps(argv + (argc > 0));
	return 0;
}
