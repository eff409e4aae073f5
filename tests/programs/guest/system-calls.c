// SPDX-License-Identifier: GPL-2.0
/*
 * As a guest's first process: load /brd.ko, make a known mix of system calls on each CPU, and
 * power off. The only argument is the number of rounds for each CPU.
 */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char buffer[512] __attribute__((aligned(512)));

static void check(long result, const char *what)
{
	if (result >= 0)
		return;
	perror(what);
	reboot(RB_POWER_OFF);
}

static void work(long rounds)
{
	int zero = open("/dev/zero", O_RDONLY), disk = open("/dev/ram0", O_RDONLY | O_DIRECT);

	for (long round = 0; round < rounds; round++) {
		syscall(SYS_getppid);
		for (int i = 0; i < 2; i++)
			check(read(zero, buffer, 8), "/dev/zero");
		for (int i = 0; i < 4; i++)
			umask(i);
		if (round % 4 == 0)
			check(pread(disk, buffer, sizeof(buffer), 0), "/dev/ram0");
	}
}

int main(int argc, char **argv)
{
	struct timespec start, end;
	cpu_set_t cpus;

	mkdir("/dev", 0755);
	check(mount("dev", "/dev", "devtmpfs", 0, NULL), "/dev");
	check(syscall(SYS_finit_module, open("/brd.ko", O_RDONLY), "", 0), "/brd.ko");
	sched_getaffinity(0, sizeof(cpus), &cpus);
	sync();
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (int cpu = CPU_COUNT(&cpus); cpu--;) {
		if (fork())
			continue;
		CPU_ZERO(&cpus);
		CPU_SET(cpu, &cpus);
		sched_setaffinity(0, sizeof(cpus), &cpus);
		work(atol(argv[argc - 1]));
		return 0;
	}
	while (wait(NULL) > 0)
		;
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("done in %.2f s\n", end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9);
	fflush(stdout);
	reboot(RB_POWER_OFF);
}
